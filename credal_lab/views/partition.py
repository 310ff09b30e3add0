"""Views of a credal partition."""

import numpy as np

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.crowds import fair_sample
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.privacy import microaggregate
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.analysis.view import Picture, View, always, never
from credal_lab.charts import charts, maps
from credal_lab.charts.figure import ROWS, Panels
from credal_lab.phrases import cut_note
from credal_lab.views.drawing import MAX_POINTS, clickable, data_dots, thinning_note
from credal_lab.wording.clusters import status_line

MARKERS = (
    "Filled markers are sure of one cluster, pale ones lean to it, hollow ones lie between clusters, "
    "and crosses are in none."
)
_MAX_BARS = 400
_MAX_CORNERS = 60
_MAX_NAMED_BARS = 40
_MAX_SETS = 40
_MAX_OUTCOMES = 20
_MAX_SIZES_IN_WORDS = 6


def _add_hulls(panels: Panels, panel: int, plane: Plane, verdicts: Verdicts, lower: bool) -> None:
    for k, holds in enumerate(verdicts.members.T):
        chosen = holds & verdicts.sure_outcomes if lower else holds
        xy = plane.xy[chosen[verdicts.codes]]
        corners = xy if plane.shows_rows else microaggregate(xy, _MAX_CORNERS)[0]
        panels.add(maps.hull(corners, k, lower, plane.shows_rows), panel)


def _partition(result: Clustering) -> Picture:
    plane = plane_of(result)
    panels = plane.panels([""])
    _add_hulls(panels, 0, plane, result.statuses, lower=False)
    _add_hulls(panels, 0, plane, result.statuses, lower=True)
    dots, thinned = data_dots(plane, result, MAX_POINTS)
    sentence = status_line(result, result.statuses)
    return clickable(result, plane, panels.add(dots), sentence, result.task.rule_note(result), thinned)


def _approximations(result: Clustering) -> Picture:
    plane = plane_of(result)
    panels = plane.panels(["Surely in (lower)", "Possibly in (upper)"])
    dots, thinned = data_dots(plane, result, MAX_POINTS // 2)
    for panel in (0, 1):
        _add_hulls(panels, panel, plane, result.statuses, lower=panel == 0)
        panels.add(dots, panel)
    sizes = zip(result.titles, result.statuses.approximation_sizes(), strict=True)
    listed = [f"{title}: {surely:,} to {possibly:,}" for title, (surely, possibly) in sizes]
    if len(listed) > _MAX_SIZES_IN_WORDS:
        listed[_MAX_SIZES_IN_WORDS:] = [f"and {len(listed) - _MAX_SIZES_IN_WORDS} more"]
    opening = "Each cluster has rows that are surely in it and rows that possibly are."
    if result.fit.is_chance:
        opening = "No row is called sure, so each cluster has only rows that possibly are in it."
    sentence = f"{opening} {'; '.join(listed)}."
    return clickable(result, plane, panels, sentence, result.task.rule_note(result), thinned)


def _sizes(result: Clustering) -> Picture:
    verdicts = result.statuses
    counts = np.bincount(verdicts.codes)
    common = np.sort(np.argsort(-counts, kind="stable")[:_MAX_OUTCOMES])
    panels = Panels().add(charts.bars(counts[common], [verdicts.tints[j] for j in common], digits=",d"))
    panels.categories("y", [verdicts.names[j] for j in common])
    panels.axis("x", "rows", range=[0, 1.12 * counts.max()])
    notes = (result.task.rule_note(result), cut_note(len(common), len(counts), "outcomes, the commonest,"))
    return Picture(panels.spec(), status_line(result, verdicts), notes)


def _masses_by_row(result: Clustering) -> Picture:
    verdicts = result.statuses
    masses = result.model.masses_
    shown = fair_sample(verdicts.codes, _MAX_BARS)
    are_named = len(masses) <= _MAX_NAMED_BARS
    if not are_named:
        shown = shown[np.lexsort((-masses.values[shown].max(axis=1), verdicts.codes[shown]))]
    heavy = np.sort(np.argsort(-masses.values[shown].sum(axis=0), kind="stable")[:_MAX_SETS])
    names = list(result.data.names[shown])
    titles = [result.set_title(members) for members in masses.focal[heavy]]
    traces = charts.stacked_masses(
        masses.values[shown][:, heavy], masses.focal[heavy], titles, names, across=False
    )

    panels = Panels().add([trace | {"meta": ROWS} for trace in traces])
    panels.axis("y", "mass", range=[0, 1])
    if are_named:
        panels.categories("x", names, title="row")
    else:
        panels.axis("x", "rows, grouped by status", showticklabels=False, showgrid=False)
    sentence = f"Each bar is one row's mass, shared out. {status_line(result, verdicts)}"
    notes = (
        result.task.rule_note(result),
        thinning_note(shown, len(masses)),
        cut_note(len(heavy), len(masses.focal), "sets, the heaviest,"),
    )
    return Picture(panels.spec(bargap=0.15 if are_named else 0), sentence, notes)


PARTITION = View(
    group="Clusters",
    label="Partition",
    guide=f"{MARKERS} A solid outline holds a cluster's sure rows, a dashed one all its possible rows.",
    draw=_partition,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
)
APPROXIMATIONS = View(
    group="Clusters",
    label="Approximations",
    guide="Outlines overlap where rows could belong to either cluster.",
    draw=_approximations,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
)
SIZES = View(
    group="Clusters",
    label="Sizes",
    guide="Each bar counts the rows with that outcome.",
    draw=_sizes,
    reveals_rows=never,
)
MASSES_BY_ROW = View(
    group="Explain",
    label="Masses by row",
    guide="Plain colours are single clusters, stripes are sets of them, grey is ignorance and red is "
    "“fits no cluster”.",
    draw=_masses_by_row,
    reveals_rows=always,
)
