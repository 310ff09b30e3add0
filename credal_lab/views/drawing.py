"""Rows, prototypes and the chosen case, drawn in the plane."""

import numpy as np

from credal_lab.analysis.analysis import Analysis, Clustering, is_clustering
from credal_lab.analysis.answers import KINDS, answered, usable_positions
from credal_lab.analysis.case import ROW, Case, case_of
from credal_lab.analysis.method import Prototypes
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.privacy import FEWEST_DESCRIBED, microaggregate
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import Picture
from credal_lab.analysis.witnesses import witnesses
from credal_lab.charts import maps
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import CONFLICT, INK, LEANING_OPACITY, SEVERAL, colour, short
from credal_lab.views.card import explain
from evcore._utils.types import Array
from evcore.cluster.constraints import Pairs
from evcore.errors import InputError

MAX_POINTS = 20_000
MAX_POINTS_ON_MAPS = 1000
MAX_STEPS = 40
_LEANING_STYLE = {"opacity": LEANING_OPACITY}
_BETWEEN_STYLE = {"color": SEVERAL, "symbol": "diamond-open", "line": {"width": 1.2}}


def has_features(result: Analysis) -> bool:
    return not result.data.is_matrix


def sample(n_rows: int, at_most: int, sizes: Array | None = None) -> Array:
    """Positions of the rows to draw.

    Given each row's number of clusters, outliers and then ambiguous rows may fill up to three quarters.
    """
    if n_rows <= at_most:
        return np.arange(n_rows)
    order = np.random.default_rng(0).permutation(n_rows)
    if sizes is not None:
        unusual = np.concatenate([order[sizes[order] == 0], order[sizes[order] > 1]])
        kept = 3 * at_most // 4
        order = np.concatenate([unusual[:kept], order[sizes[order] == 1], unusual[kept:]])
    return np.sort(order[:at_most])


def thinning_note(shown: Array, n_rows: int, favoured: bool = False) -> str:
    if len(shown) == n_rows:
        return ""
    first = ", outliers and ambiguous rows first" if favoured else ""
    return f"{len(shown):,} of the {n_rows:,} rows are drawn{first}. Results use them all."


def _dots(
    plane: Plane, rows: Array, label: str, style: Spec, total: int, is_scattered: bool = False
) -> list[Spec]:
    """is_scattered: the rows lie far apart, so that no average would show where."""
    if plane.shows_rows:
        return [maps.dots(plane.xy[rows], plane.data.names[rows], rows, label, style, total)]
    largest = max(total // 8, 2 * FEWEST_DESCRIBED)
    if isinstance(style["color"], list):
        tints = np.array(style["color"])
        groups = {tint: microaggregate(plane.xy[rows[tints == tint]]) for tint in np.unique(tints).tolist()}
        drawn = [
            maps.circles(*each, label, style | {"color": tint}, largest) for tint, each in groups.items()
        ]
        return [trace | {"showlegend": False} for trace in drawn]
    centres, counts = microaggregate(plane.xy[rows[:0] if is_scattered else rows])
    legend = f"{short(label)} ({len(rows):,}{'' if len(counts) else ', not drawn'})"
    return [maps.circles(centres, counts, legend, style, largest)]


def _coloured(codes: Array) -> Spec:
    return {"color": [colour(k) for k in codes]}


def class_dots(plane: Plane, codes: Array, titles: tuple[str, ...], shown: Array) -> list[Spec]:
    """Rows by class; those without one are hollow."""
    present = np.unique(codes[shown])
    if len(present) > maps.MAX_LEGEND:
        return _dots(plane, shown, "coloured by class", _coloured(codes[shown]), len(shown))
    labels = (*titles, "no class")
    order = sorted(present, key=lambda k: k < 0)
    drawn = [
        _dots(plane, shown[codes[shown] == k], labels[k], maps.class_style(k), len(shown)) for k in order
    ]
    return [trace for traces in drawn for trace in traces]


def status_dots(plane: Plane, verdicts: Verdicts, shown: Array) -> list[Spec]:
    """Rows by their set of clusters. When the sets are many, they are grouped by kind."""
    codes = verdicts.codes[shown]
    sizes = verdicts.members.sum(axis=1)
    leaning = (sizes == 1) & ~verdicts.sure_outcomes
    groups_sure = verdicts.members[sizes == 1].any(axis=0).sum() > maps.MAX_LEGEND
    groups_leaning = groups_sure or (sizes == 1).sum() > maps.MAX_LEGEND - 5
    groups_between = (sizes > 1).sum() > maps.MAX_LEGEND - 5
    grouped = np.select(
        [leaning, sizes == 1, sizes > 1], [groups_leaning, groups_sure, groups_between], False
    )
    clusters = verdicts.members.argmax(axis=1)[codes]
    kinds = []
    if groups_sure:
        sure = verdicts.sure_outcomes[codes]
        kinds.append((sure, "in one cluster", _coloured(clusters[sure])))
    for code in np.unique(codes[~grouped[codes]]):
        style = maps.set_style(verdicts.members[code]) | (_LEANING_STYLE if leaning[code] else {})
        kinds.append((codes == code, verdicts.names[code], style))
    if groups_leaning and leaning.any():
        leans = leaning[codes]
        kinds.append((leans, "leans to one cluster", _coloured(clusters[leans]) | _LEANING_STYLE))
    if groups_between:
        kinds.append((sizes[codes] > 1, "between clusters", _BETWEEN_STYLE))
    traces = []
    for chosen, label, style in kinds:
        traces += _dots(plane, shown[chosen], label, style, len(shown), not sizes[codes[chosen]].any())
    return traces


def stars(plane: Plane, result: Analysis, prototypes: Prototypes | None) -> list[Spec]:
    if prototypes is None:
        return []
    names = [f"Prototype {number}, for {result.titles[k]}" for number, k in enumerate(prototypes.labels, 1)]
    tints = [colour(k) for k in prototypes.labels]
    return [maps.landmarks(plane.project(prototypes.X), "prototypes", names, tints)]


def _pair_lines(plane: Plane, result: Clustering) -> list[Spec]:
    """Those of the expert's own answers."""
    lines = []
    for kind in ("same", "apart") if result.fit.is_steered else ():
        rows = answered(result.setup, kind)
        broken = Pairs(rows, np.full(len(rows), kind == "same")).broken_by(result.model.labels_)
        for chosen, remark, tint in ((~broken, "", INK), (broken, ", not honoured", CONFLICT)):
            if chosen.any():
                lines.append(maps.ties(plane.xy[rows[chosen]], KINDS[kind] + remark, tint, kind == "apart"))
    return lines


def data_dots(plane: Plane, result: Analysis, at_most: int = MAX_POINTS_ON_MAPS) -> tuple[list[Spec], str]:
    """The rows, by status or by class, with any prototypes; and a note if the rows are thinned."""
    n_rows = len(plane.xy)
    at_most = at_most if plane.shows_rows else n_rows
    prototypes = stars(plane, result, result.method.prototypes(result.model))
    if is_clustering(result):
        shown = sample(n_rows, at_most, result.statuses.sizes)
        dots = _pair_lines(plane, result) + status_dots(plane, result.statuses, shown) + prototypes
        return dots, thinning_note(shown, n_rows, True)
    shown = sample(n_rows, at_most)
    return class_dots(plane, result.data.codes, result.titles, shown) + prototypes, thinning_note(
        shown, n_rows
    )


def clickable(result: Analysis, plane: Plane, panels: Panels, sentence: str, *notes: str) -> Picture:
    """A picture in which a click selects a case, with that case marked and explained."""
    notes = (plane.statement, *notes)
    card = None
    try:
        card = explain(result, case_of(result.setup)) if result.is_set(ROW) else None
    except InputError as error:  # The row is left out, or cannot be held out; the picture still stands.
        notes = (*notes, str(error))
    if card:
        _add_case(result, plane, panels, card.case)
    selected = usable_positions(result.data, result[SELECTED])
    for panel in range(panels.count if len(selected) else 0):
        panels.add(maps.rings(plane.xy[selected], "selected", size=11), panel)
    return Picture(panels.spec(), sentence, notes, plane=plane, card=card)


def _add_case(result: Analysis, plane: Plane, panels: Panels, case: Case) -> None:
    """follow.js finds the case by the layout's "meta", and hides these traces by their "uid" as it drags."""
    spot = plane.project(case.X) if case.position is None else plane.xy[[case.position]]
    traces = [
        maps.trail(np.vstack([spot, [each.x, each.y]]))
        | {"line": {"color": each.tint, "width": 0.5 + 4 * each.weight}, "meta": maps.ROWS}
        for each in witnesses(result, case, plane)
    ]
    traces.append(maps.rings(spot, "chosen case"))
    for panel in range(panels.count):
        panels.add([trace | {"uid": f"case{panel}n{number}"} for number, trace in enumerate(traces)], panel)
    if result.method.needs_a_fit and not result.data.is_matrix:
        panels.layout["meta"] = {"case": spot[0].tolist()}


def plane_and_panel(plane: Plane, titles: list[str]) -> Panels:
    """The plane on the left, and a free panel on the right."""
    panels = Panels(titles)
    plane.set_axes(panels, 0)
    panels.layout["legend"] |= {"orientation": "h", "y": -0.2, "yref": "paper"}
    panels.layout["margin"]["b"] = 110
    return panels
