"""The card for one case: what the model says, and the pieces of evidence behind it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.case import Case
from evcore.analysis.methods import method_of
from evcore.analysis.result import Prediction, Result
from evcore.analysis.sentences import (
    class_sentence,
    cluster_sentence,
    range_warnings,
    remarks_on,
    strongest_pieces,
)
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, stack
from evcore.classify.base import Evidence
from evcore.viz import charts
from evcore.viz.figure import Panels, Spec

_MAX_PIECES, _MAX_CLASSES = 12, 8


@dataclass(frozen=True)
class Card:
    """masses: the case's mass function in words. parts: each piece of evidence with its own masses."""

    case: Case
    sentence: str
    masses: str
    warnings: tuple[str, ...]
    remarks: str
    figure: Spec
    parts: pd.DataFrame | None


def explain(result: Result, case: Case, name_rows: bool = True) -> Card:
    """Without `name_rows`, neighbours are numbered, so that no other row of the data is named."""
    prediction = (
        result.predict(case.X) if case.position is None else result.of_rows(np.array([case.position]))
    )
    interval, masses = prediction.interval, prediction.masses
    listed = np.sort(np.argsort(-interval.plausibility[0], kind="stable")[:_MAX_CLASSES]).tolist()
    names, parts = ([], None) if result.is_clustering or masses is None else _pieces(result, case, name_rows)
    bounds = "Belief (solid) to plausibility (pale)"
    panels = Panels(
        [bounds, "The pieces of evidence" if parts else "Its masses"] if masses else [bounds],
        height=330 if not parts or len(parts) < 8 else 400,
    )
    charts.add_intervals(
        panels,
        0,
        listed,
        result.titles,
        interval.belief[0],
        interval.plausibility[0],
        interval.ignorance[0],
        interval.conflict[0],
        "outlier" if result.is_clustering else "conflict",
    )
    table = None
    if parts is not None:
        _add_pieces(panels, result, names, parts)
        table = pd.DataFrame(
            parts.values, names, [result.set_title(members) for members in parts.focal]
        ).rename_axis("evidence")
    elif masses is not None:
        heavy = _heaviest(masses, _MAX_PIECES)
        panels.add(charts.set_bars(masses.values[0, heavy], masses.focal[heavy]), 1)
        panels.categories("y", [result.set_title(members) for members in masses.focal[heavy]], 1).axis(
            "x", "mass", 1, range=[0, 1.15]
        )
    sentence = (
        cluster_sentence(result, case, prediction)
        if result.is_clustering
        else class_sentence(result, prediction) + strongest_pieces(result, prediction, names, parts)
    )
    figure = panels.spec(
        legend={
            "orientation": "h",
            "y": -0.16,
            "yanchor": "top",
            "x": 1,
            "xanchor": "right",
            "traceorder": "normal",
        }
    )
    figure["layout"]["grid"]["xgap"] = 0.42
    return Card(
        case,
        sentence,
        _mass_line(result, prediction),
        range_warnings(result, case),
        remarks_on(result, case),
        figure,
        table,
    )


def _heaviest(masses: Masses, count: int) -> Array:
    order = np.argsort(-masses.values[0], kind="stable")[:count]
    return order[masses.values[0, order] >= 5e-4]


def _mass_line(result: Result, prediction: Prediction) -> str:
    if (masses := prediction.masses) is None:
        return "There are too many classes to list every mass"
    return " · ".join(
        f"{result.set_title(masses.focal[j])} = {masses.values[0, j]:.3f}" for j in _heaviest(masses, 6)
    )


def _add_pieces(panels: Panels, result: Result, names: list[str], parts: Masses) -> None:
    shown = np.argsort(parts.mass(parts.classes), kind="stable")[:_MAX_PIECES]
    labels, titles = [names[i] for i in shown], [result.set_title(members) for members in parts.focal]
    panels.add(charts.stacked_masses(parts.values[shown], parts.focal, titles, labels), 1)
    cut = f"the {len(shown)} strongest of {len(parts)}" if len(shown) < len(parts) else ""
    panels.categories("y", labels, 1).axis("x", cut, 1, range=[0, 1])


def _pieces(result: Result, case: Case, name_rows: bool) -> tuple[list[str], Masses]:
    """The evidence, with the pieces that come from one of the user's columns pooled into one."""
    evidence = result.model.explain(case.X)
    names = _source_names(result, case, evidence)
    if evidence.kind == "neighbour" and not name_rows:
        names = [f"neighbour {rank + 1}" for rank in range(len(names))]
    if evidence.kind != "feature":
        return names, evidence.masses
    distinct = list(dict.fromkeys(names))
    return distinct, stack([combine(list(evidence.masses[np.array(names) == name])) for name in distinct])


def _source_names(result: Result, case: Case, evidence: Evidence) -> list[str]:
    data, model, sources = result.data, result.model, evidence.sources
    if evidence.kind == "neighbour":
        return [f"row {name}" for name in data.names[data.labelled][sources]]
    if evidence.kind == "class":
        return [f"fit to {title}" for title in result.titles]
    if evidence.kind == "factor":
        return ["how common each class is", "how well the case fits"]
    if evidence.kind == "classifier":
        return [
            method_of(member).label if hasattr(member, "predict_mass") else type(member).__name__
            for member in model.estimators_
        ]
    if evidence.kind == "prototype":
        return [f"prototype {i + 1}" for i in sources]
    kind, owners = feature_origins(result)
    if owners is None:
        return [f"{kind} {j + 1}" for j in sources]
    return [f"{name} = {_shown(case.values[name])}" for name in owners]


def feature_origins(result: Result) -> tuple[str, list[str] | None]:
    """What a logistic model's features φ are, and the user's column behind each when it has just one."""
    owners, count = [name for name, _ in result.data.encoder.columns], result.model.coef_.shape[1]
    steps = {
        type(step).__name__
        for _, step in getattr(result.model.estimator_, "steps", [("", result.model.estimator_)])
    }
    if steps <= {"NoneType", "StandardScaler", "LogisticRegression", "SplineTransformer"}:
        return "feature", np.repeat(owners, count // len(owners)).tolist()
    return "hidden unit" if "MLPClassifier" in steps else "basis function", None


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.5g}"
