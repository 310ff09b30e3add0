"""Rows, prototypes and the chosen case, drawn in the plane."""

import numpy as np

from credal_lab.analysis.analysis import Analysis, Clustering, is_clustering
from credal_lab.analysis.answers import KINDS, answered, usable_positions
from credal_lab.analysis.case import ROW, Case, case_of
from credal_lab.analysis.method import Prototypes
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.selection import SELECTED
from credal_lab.analysis.view import Picture
from credal_lab.analysis.witnesses import witnesses
from credal_lab.charts import maps
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import CONFLICT, INK, colour
from credal_lab.phrases import sentences
from credal_lab.views.card import explain
from credal_lab.views.dots import class_dots, status_dots
from credal_lab.views.ring import opening_case, widened
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.cluster.constraints import Pairs
from evcore.errors import InputError

MAX_POINTS = 20_000
MAX_POINTS_ON_MAPS = 1000
MAX_STEPS = 40
_MAX_RINGS = 3000


def has_features(result: Analysis) -> bool:
    return not result.data.is_matrix


def thinning_note(shown: Array, n_rows: int) -> str:
    if len(shown) == n_rows:
        return ""
    return f"{len(shown):,} of the {n_rows:,} rows are drawn, with some of every kind. Results use them all."


def stars(
    plane: Plane, result: Analysis, prototypes: Prototypes | None, places: Array | None = None
) -> list[Spec]:
    """places: whose colour each class or cluster takes, if not its own."""
    if prototypes is None:
        return []
    names = [f"Prototype {number}, for {result.titles[k]}" for number, k in enumerate(prototypes.labels, 1)]
    tints = [colour(k if places is None else places[k]) for k in prototypes.labels]
    return [maps.landmarks(plane.project(prototypes.X), "prototypes", names, tints)]


def pair_lines(plane: Plane, result: Clustering) -> list[Spec]:
    """Those of the expert's own answers."""
    lines = []
    for kind in ("same", "apart") if result.fit.is_steered else ():
        rows = answered(result.setup, kind)
        broken = Pairs(rows, np.full(len(rows), kind == "same")).broken_by(result.model.labels_)
        for chosen, remark, tint in ((~broken, "", INK), (broken, ", not honoured", CONFLICT)):
            if chosen.any():
                lines.append(
                    maps.ties(plane.spots[rows[chosen]], KINDS[kind] + remark, tint, kind == "apart")
                )
    return lines


def data_dots(plane: Plane, result: Analysis, at_most: int = MAX_POINTS_ON_MAPS) -> tuple[list[Spec], str]:
    """The rows, by status or by class, with any prototypes; and a note if they are piled or thinned."""
    if is_clustering(result):
        shown = plane.drawn_rows(result.statuses.codes, at_most)
        dots = pair_lines(plane, result) + status_dots(plane, result.statuses, shown)
    else:
        shown = plane.drawn_rows(result.data.codes, at_most)
        dots = class_dots(plane, result.data.codes, result.titles, shown)
    prototypes = stars(plane, result, result.method.prototypes(result.model))
    has_piles = plane.shows_rows and plane.piles.max() + 1 < len(plane.xy)
    piled = "A larger marker stands for several rows; any number by it counts them." if has_piles else ""
    return dots + prototypes, sentences(piled, thinning_note(shown, len(plane.xy)))


def clickable(result: Analysis, plane: Plane, panels: Panels, sentence: str, *notes: str) -> Picture:
    """A picture in which a click selects a case, with that case marked and explained."""
    notes = (plane.statement, *notes)
    card = None
    try:
        card = explain(result, case_of(result.setup)) if result.is_set(ROW) else None
    except InputError as error:  # The row is left out, or cannot be held out; the picture still stands.
        notes = (*notes, str(error))
    ring = card.case if card else opening_case(plane) if result.has_a_ring else None
    if ring:
        _add_case(result, plane, panels, ring)
    selected = usable_positions(result.data, result[SELECTED])
    selected = selected[np.unique(plane.piles[selected], return_index=True)[1]] if len(selected) else selected
    ringed = selected[sample_positions(len(selected), _MAX_RINGS)]
    for panel in range(panels.count if len(ringed) else 0):
        panels.add(maps.rings(plane.spots[ringed], "selected", size=11), panel)
    figure = widened(panels.spec()) if result.has_a_ring else panels.spec()
    return Picture(figure, sentence, notes, plane=plane, card=card, ring=ring)


def _add_case(result: Analysis, plane: Plane, panels: Panels, case: Case) -> None:
    """follow.js finds the case by the layout's "meta", and hides these traces by their "uid" as it drags."""
    spot = plane.project(case.X) if case.position is None else plane.spots[[case.position]]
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
