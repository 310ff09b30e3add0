"""One case, and why the model says what it says of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.methods import method_of
from evcore.analysis.plane import Plane, position_of
from evcore.analysis.result import Prediction, Result
from evcore.analysis.settings import Choice, Form, Given, Number, encode, rounded
from evcore.analysis.verdicts import NO_EVIDENCE, statuses
from evcore.belief.combination import combine
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses, stack
from evcore.classify.base import Evidence
from evcore.classify.bayes import GeneralizedBayes
from evcore.classify.logistic import EvidentialLogistic
from evcore.data.preparation import Prepared
from evcore.viz import charts
from evcore.viz.figure import Panels, Spec

_NEARLY_TOTAL = 0.99
_MAX_LISTED_ROWS, _MAX_TYPED_FEATURES, _MAX_PIECES, _MAX_CLASSES = 10_000, 40, 12, 8


@dataclass(frozen=True)
class Case:
    """X: (1, p). position: its place among the usable rows, if it is one of them unchanged."""

    title: str
    X: Array
    values: dict[str, float | str]
    position: int | None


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


def ask_case(form: Form, data: Prepared) -> Case:
    """A row of the data, or a case of the user's own; its values can then be changed."""
    first, own = int(data.rows[0]) + 1, {} if data.is_matrix else {"0": "A case of your own"}
    if (data.name_column or data.is_matrix) and len(data.rows) <= _MAX_LISTED_ROWS:
        options = own | {str(row + 1): name for row, name in zip(data.rows, data.names, strict=True)}
        row = int(
            form.ask(
                Choice(
                    "row",
                    "Case",
                    "Pick a row by its name, or start from a typical case.",
                    str(first),
                    options,
                )
            )
        )
    else:
        help_ = "A row's number, counted from the first below the column names. 0 starts from a typical case."
        row = form.ask(
            Number(
                "row", "Case (row number)", help_, first, 0 if own else 1, len(data.table.frame), typed=True
            )
        )
    position = position_of(data, row) if row else None
    title = "Your case" if position is None else f"Row {data.names[position]}"
    if data.is_matrix:
        return Case(title, data.X[[position or 0]], {}, position)

    encoder = data.encoder
    start = encoder.fill if position is None else data.frame.iloc[position].fillna(encoder.fill).to_dict()
    values = dict(start)
    for number, name in enumerate(start, 1):
        if number <= _MAX_TYPED_FEATURES or f"v{row}_{number}" in form.given:
            values[name] = _ask_value(form, f"v{row}_{number}", name, start[name], data)
    changed = values != start
    X = encoder.encode(pd.DataFrame([values]))
    return Case(title + ", changed" * (changed and row > 0), X, values, None if changed else position)


def _ask_value(form: Form, key: str, name: str, start: float | str, data: Prepared) -> float | str:
    help_ = "Change it to see how the evidence shifts."
    if levels := data.encoder.categories.get(name):
        options = {str(number): level for number, level in enumerate(levels)}
        default = str(levels.index(start)) if start in levels else "0"
        return options[form.ask(Choice(key, name, help_, default, options, private=True, follows_data=True))]
    step = 10.0 ** np.floor(np.log10(float(data.frame[name].std() or 1) / 3)) if len(data.frame) > 1 else 1.0
    return form.ask(
        Number(
            key,
            name,
            help_,
            float(start),
            -1e100,
            1e100,
            float(step),
            typed=True,
            private=True,
            follows_data=True,
        )
    )


def settings_for_click(plane: Plane, x: float, y: float, position: int | None) -> Given:
    """The settings that select a clicked row, or the case at a clicked spot."""
    data = plane.data
    if position is not None:
        return {"row": encode(int(data.rows[position]) + 1)}
    if data.is_matrix:
        return {}
    # A pixel is about a thousandth of an axis: more digits than that would be noise.
    digits = 3 - np.floor(np.log10(np.ptp(plane.extent, axis=1))).astype(int)
    spot = np.array([[round(x, digits[0]), round(y, digits[1])]])
    chosen = {"row": ["0"]}
    for number, (name, value) in enumerate(data.encoder.decode(plane.cases(spot)).iloc[0].items(), 1):
        levels = data.encoder.categories.get(name)
        chosen[f"v0_{number}"] = encode(levels.index(value) if levels else rounded(value, 12))
    return chosen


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
        _cluster_sentence(result, case, prediction)
        if result.is_clustering
        else _class_sentence(result, prediction) + _strongest(result, prediction, names, parts)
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
        _warnings(result, case),
        _remarks(result, case),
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


def percent(share: float) -> str:
    """Rounding never turns a doubt into a certainty."""
    return "over 99%" if 0.995 <= share < 1 else "under 1%" if 1e-12 < share < 0.005 else f"{share:.0%}"


def _listed(result: Result, members: Array) -> str:
    *most, last = (result.titles[k] for k in np.flatnonzero(members).tolist())
    return (
        f"{', '.join(most)} and {last}"
        if len(most) < 4
        else f"{len(most) + 1} {'clusters' if result.is_clustering else 'classes'}"
    )


def _class_sentence(result: Result, prediction: Prediction) -> str:
    interval = prediction.interval
    belief, plausibility, ignorance, conflict = (part[0] for part in vars(interval).values())
    if ignorance >= NO_EVIDENCE:
        return "There is no evidence about this case, so no class is named."
    if conflict >= _NEARLY_TOTAL and isinstance(result.model, GeneralizedBayes):
        return "The case fits none of the known classes: it may be of a new kind."
    kept, best = undominated(interval.belief, interval.plausibility)[0], int(plausibility.argmax())
    name = result.titles[best]
    opening = (
        f"The evidence points to {name}."
        if kept.sum() == 1
        else f"The evidence cannot decide between {_listed(result, kept)}."
    )
    extent = f" The chance of {name} is at least {belief[best]:.0%} and at most {plausibility[best]:.0%}."
    if f"{belief[best]:.0%}" == f"{plausibility[best]:.0%}":
        extent = f" The chance of {name} is {percent(belief[best])}."
    elif isinstance(result.model, EvidentialLogistic):
        extent += f" The ordinary probability is {percent(plausibility[best] / plausibility.sum())}."
    doubts = [f"much is simply unknown (ignorance {percent(ignorance)})"] * bool(ignorance >= 0.3)
    doubts += [f"the pieces of evidence disagree (conflict {percent(conflict)})"] * bool(conflict >= 0.15)
    return opening + extent + (f" Note that {', and '.join(doubts)}." if doubts else "")


def _strongest(result: Result, prediction: Prediction, names: list[str], parts: Masses | None) -> str:
    if (
        parts is None
        or prediction.interval.ignorance[0] >= NO_EVIDENCE
        or isinstance(result.model, GeneralizedBayes)
    ):
        return ""
    best, contour = int(prediction.interval.plausibility[0].argmax()), parts.contour()
    lead = contour[:, best] - np.delete(contour, best, axis=1).max(axis=1)
    text = (
        f" Most in favour of {result.titles[best]}: {names[int(lead.argmax())]}." if lead.max() > 0.01 else ""
    )
    return text + (f" Most against: {names[int(lead.argmin())]}." if lead.min() < -0.01 else "")


def _oddest(result: Result, case: Case, prediction: Prediction) -> str:
    """The features in which a case is furthest from the usual values of its most plausible cluster."""
    data, k = result.data, int(prediction.interval.plausibility[0].argmax())
    if data.is_matrix or not (peers := result.model.labels_ == k).any():
        return ""
    usual = np.median(data.X[peers], axis=0)
    gaps = np.abs(case.X[0] - usual) * data.encoder.numeric
    own, theirs = data.encoder.to_units(np.vstack([case.X[0], usual]))
    odd = [j for j in np.argsort(-gaps)[:3] if gaps[j] > gaps.max() / 2]
    listed = "; ".join(f"{data.encoder.titles[j]} {own[j]:.4g} against {theirs[j]:.4g}" for j in odd)
    return f" It differs most from {result.titles[k]}, the nearest, in {listed}." if odd else ""


def _cluster_sentence(result: Result, case: Case, prediction: Prediction) -> str:
    verdict, interval = statuses(result, masses=prediction.masses), prediction.interval
    members = verdict.members[0]
    if not members.any():
        return (
            f"It is an outlier. Its largest mass, {interval.conflict[0]:.2f}, says that it fits no "
            f"cluster.{_oddest(result, case, prediction)}"
        )
    if members.sum() > 1:
        return f"It lies between {_listed(result, members)}, and the data cannot say which."
    belief, plausibility = interval.belief[0, members][0], interval.plausibility[0, members][0]
    return f"It best fits {verdict.names[0]}, with belief {belief:.2f} and plausibility {plausibility:.2f}."


def _remarks(result: Result, case: Case) -> str:
    data, remarks = result.data, []
    if not result.is_clustering and case.position is not None and data.codes[case.position] >= 0:
        remarks.append(
            f"Its recorded class is {result.titles[data.codes[case.position]]}, and the model learnt "
            "from this row."
        )
    if isinstance(result.model, EvidentialLogistic):
        remarks.append(
            "Each piece also carries an equal share of how common the classes are, so a feature that says "
            "nothing itself still leans a little towards the commoner class."
        )
    return " ".join(remarks)


def _warnings(result: Result, case: Case) -> tuple[str, ...]:
    data, found = result.data, []
    known = data.frame if result.is_clustering else data.frame[data.labelled]
    for name, value in case.values.items():
        if not isinstance(value, str) and not (low := known[name].min()) <= value <= (
            high := known[name].max()
        ):
            found.append(
                f"{name} = {value:.5g} lies outside the data, which runs from {low:.5g} to {high:.5g}."
            )
    if found:
        found = [" ".join(found[:3]) + " Check the value and its unit: the model has seen nothing like it."]
    return tuple(found)
