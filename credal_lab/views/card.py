"""The card for one case: what the model says, and the pieces of evidence behind it."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, Classification, is_classification
from credal_lab.analysis.case import CLICKED, Case, require_values
from credal_lab.analysis.case_context import Pieces
from credal_lab.analysis.features import known_ranges
from credal_lab.analysis.reasons import Reasons, reasons_for
from credal_lab.analysis.view import Card
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.waterfall import add_waterfall
from credal_lab.phrases import cut_note, first_few, number, sentences
from credal_lab.wording.cases import case_remarks, has_evidence
from credal_lab.wording.reasons import reasons_sentence
from evcore._utils.types import Array
from evcore.belief.combination import combine
from evcore.belief.masses import Masses, on_more_classes, stack
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction

BOUNDS_TITLE = "Belief (solid) to plausibility (pale)"
_MAX_PIECES = 12
_MAX_CLASSES = 8
_MAX_MASSES_IN_WORDS = 6
_VISIBLE_MASS = 5e-4
_LEGEND_BELOW = {
    "orientation": "h",
    "y": -0.16,
    "yanchor": "top",
    "x": 1,
    "xanchor": "right",
    "traceorder": "normal",
}


def explain(result: Analysis, case: Case) -> Card:
    require_values(case)
    prediction = result.fit.of_case(case)
    sentence, reasons = in_words(result, case, prediction)
    warning = _range_warning(result, case)
    pieces = pieces_of(result, case) if is_classification(result) else None
    return Card(
        case,
        sentence,
        masses_in_words(result, prediction.masses),
        warning,
        sentences(
            _gap_remark(result, case),
            *(case_remarks(result, case) if is_classification(result) else ()),
            cut_note(_MAX_CLASSES, len(result.titles), "answers, the most plausible,"),
        ),
        _figure(result, prediction.interval, prediction.masses, pieces),
        _table(result, pieces.names, pieces.masses) if pieces and pieces.masses is not None else None,
        reasons,
    )


def in_words(result: Analysis, case: Case, prediction: Prediction) -> tuple[str, Reasons | None]:
    """The card's sentence, and the reasons that it gives."""
    # Reasons take hundreds of predictions, which a moving slider cannot wait for.
    has_reasons = not result.is_draft and has_evidence(result, prediction)
    reasons = reasons_for(result, case, prediction.interval) if has_reasons else None
    verdict = result.task.case_sentence(result, case, prediction)
    return sentences(verdict, reasons_sentence(result, case, reasons)), reasons


def pieces_of(result: Classification, case: Case) -> Pieces | None:
    """The evidence behind the case's masses."""
    context = result.fit.case_context(case)
    if context is None:
        return None
    waterfalls = result.method.waterfalls(context)
    finalists = np.flatnonzero(context.fold.known)[context.finalists()]
    if not result.fit.lists_subsets:
        return Pieces([], None, finalists, waterfalls) if waterfalls else None
    evidence = context.fold.model.explain(context.X)
    masses = on_more_classes(evidence.masses, result.data.classes)
    if evidence.kind == "neighbour":
        # Two rows may share a name, and are still two witnesses.
        return Pieces(context.neighbour_names(evidence), masses, finalists)
    names = result.method.piece_names(context, evidence, result.titles)
    distinct = list(dict.fromkeys(names))
    if len(distinct) < len(names):
        masses = stack([combine(list(masses[np.array(names) == name])) for name in distinct])
    return Pieces(distinct, masses, finalists, waterfalls)


def _gap_remark(result: Analysis, case: Case) -> str:
    taken = "no evidence" if result.data.gaps_are_unknown else "taken to be typical"
    return f"Not known, and so {taken}: {first_few(case.unknown, 6)}." if case.unknown else ""


def most_plausible_few(interval: Interval) -> list[int]:
    order = np.argsort(-interval.plausibility[0], kind="stable")
    return sorted(order[:_MAX_CLASSES].tolist())


def _figure(result: Analysis, interval: Interval, masses: Masses | None, pieces: Pieces | None) -> Spec:
    if pieces and pieces.waterfalls:
        panels = _waterfalls(result, pieces)
    elif pieces and pieces.masses is not None:
        panels = Panels(
            [BOUNDS_TITLE, "The pieces of evidence"], height=400 if len(pieces.names) >= 8 else 330
        )
        _add_pieces(panels, result, pieces.names, pieces.masses)
    elif masses is not None:
        panels = Panels([BOUNDS_TITLE, "Its masses"], height=330)
        _add_masses(panels, result, masses)
    else:
        panels = Panels([BOUNDS_TITLE], height=330)
    panels.layout["grid"]["xgap"] = 0.42
    charts.add_intervals(
        panels, 0, most_plausible_few(interval), result.titles, interval, result.task.conflict_name
    )
    return panels.spec(legend=_LEGEND_BELOW)


def _waterfalls(result: Analysis, pieces: Pieces) -> Panels:
    titles = [BOUNDS_TITLE, *(each.title for each in pieces.waterfalls)]
    panels = Panels(titles, columns=2, height=360 if len(titles) == 2 else 600)
    panels.layout["grid"]["ygap"] = 0.28
    for panel, each in enumerate(pieces.waterfalls, 1):
        add_waterfall(panels, panel, each.names, each.weights, pieces.finalists, result.titles)
    return panels


def _add_pieces(panels: Panels, result: Analysis, names: list[str], masses: Masses) -> None:
    shown = np.argsort(masses.mass(masses.classes), kind="stable")[:_MAX_PIECES]
    labels = [names[i] for i in shown]
    titles = [result.set_title(members) for members in masses.focal]
    panels.add(charts.stacked_masses(masses.values[shown], masses.focal, titles, labels), 1)
    cut = f"the {len(shown)} strongest of {len(masses)}" if len(shown) < len(masses) else ""
    panels.categories("y", labels, 1).axis("x", cut, 1, range=[0, 1])


def _add_masses(panels: Panels, result: Analysis, masses: Masses) -> None:
    visible = _heaviest(masses)
    shown = visible[:_MAX_PIECES]
    panels.add(charts.set_bars(masses.values[0, shown], masses.focal[shown]), 1)
    panels.categories("y", [result.set_title(members) for members in masses.focal[shown]], 1)
    title = f"mass: the {len(shown)} greatest of {len(visible)}" if len(shown) < len(visible) else "mass"
    panels.axis("x", title, 1, range=[0, 1.15])


def _table(result: Analysis, names: list[str], masses: Masses) -> pd.DataFrame:
    titles = [result.set_title(members) for members in masses.focal]
    return pd.DataFrame(masses.values, names, titles).rename_axis("evidence")


def _heaviest(masses: Masses) -> Array:
    order = np.argsort(-masses.values[0], kind="stable")
    return order[masses.values[0, order] >= _VISIBLE_MASS]


def masses_in_words(result: Analysis, masses: Masses | None) -> str:
    if masses is None:
        return "There are too many classes to list every mass"
    visible = _heaviest(masses)
    shown = visible[:_MAX_MASSES_IN_WORDS]
    parts = [
        f"{result.set_title(masses.focal[j], masses.contour()[0])} = {masses.values[0, j]:.3f}" for j in shown
    ]
    if len(shown) < len(visible):
        parts.append(f"other sets = {1 - masses.values[0, shown].sum():.3f}")
    return " · ".join(parts)


def _range_warning(result: Analysis, case: Case) -> str:
    if result.data.is_matrix:
        return ""
    clicked = result[CLICKED] if case.position is None else ()
    found = []
    for name, low, high in known_ranges(result).itertuples():
        value = float(case.values[name])
        if (value < low or value > high) and value not in clicked:
            told = f"{name} = {number(value, 5)} lies outside the data"
            ends = f"which runs from {number(low, 5)} to {number(high, 5)}"
            found.append(f"{told}, {ends}.")
    if len(found) > 3:
        found[3:] = [f"So do {len(found) - 3} more."]
    return (
        sentences(*found, "Check the value and its unit: the model has seen nothing like it.")
        if found
        else ""
    )
