"""Pictures that stay true when the classes, or the features, are too many for a map each."""

from contextlib import suppress

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, analyse
from credal_lab.analysis.crowds import fair_sample
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, always, never
from credal_lab.charts import maps
from credal_lab.charts.figure import Spec
from credal_lab.charts.style import CONFLICT, IGNORANCE, PAPER
from credal_lab.phrases import first_few
from credal_lab.views.dots import pile_labels
from credal_lab.views.drawing import clickable, data_dots, has_features, thinning_note
from credal_lab.views.maps import DECISIONS, agreement, agreement_note
from evcore._utils.types import Array
from evcore.errors import InputError

_FAITHFUL = 0.8
_STRONG_CONFLICT = 0.5
_MARKS_A_SIDE = 25
_MAX_OWN_ROWS = 2000
_PALEST = 0.12


def _all_classes(result: Analysis) -> Picture:
    plane = plane_of(result)
    xs, ys, cases = plane.grid()
    interval = result.fit.evidence_at(cases).interval
    is_shown = ~plane.blank(xs, ys)
    conflict = is_shown * interval.conflict
    is_shown &= result.task.supervised or conflict < _STRONG_CONFLICT
    best = np.where(is_shown, interval.plausibility.argmax(axis=1), -1)
    evidence = is_shown * (1 - interval.ignorance)
    panels = plane.panels([""]).add(maps.tinted_classes(xs, ys, best, evidence, len(result.titles)))
    named = np.where(evidence > 0.5, best, -1)

    step = max(1, len(xs) // _MARKS_A_SIDE)
    up, across = np.nonzero(conflict.reshape(len(ys), -1)[::step, ::step] >= _STRONG_CONFLICT)
    mark = "strong conflict" if result.task.supervised else "fits no cluster"
    panels.add(maps.marks(xs[across * step], ys[up * step], mark))
    dots, thinned = data_dots(plane, result)
    maps.name_regions(panels.add(dots), xs, ys, named, result.titles)
    absent = [title for k, title in enumerate(result.titles) if k not in named]
    missing = f"No region of this plane is clearly that of {first_few(absent, 8)}." if absent else ""
    sentence = f"Colour gives the most plausible {result.task.noun}, and it turns grey as evidence runs out."
    if len(up):
        marked = "strong conflict" if result.task.supervised else "where a row would be an outlier"
        sentence += f" Small crosses mark {marked}."
    return clickable(result, plane, panels, sentence, agreement_note(result), missing, thinned)


def _shaded_dots(plane: Plane, rows: Array, values: Array, label: str, style: Spec, total: int) -> list[Spec]:
    """Opaque, with the strongest on top: pale ones that showed through each other would add up."""
    order = np.argsort(values, kind="stable")
    scale = {
        "colorscale": [[0, PAPER], [1, style["color"]]],
        "cmin": -_PALEST,
        "cmax": 1,
        "line": {"width": 0},
    }
    is_far = plane.is_far[rows[order]]
    traces = []
    for chosen in filter(np.any, (~is_far, is_far)):
        drawn, shades = rows[order[chosen]], values[order[chosen]]
        names = [f"{name}, {value:.2f}" for name, value in zip(plane.data.names[drawn], shades, strict=True)]
        dots = maps.dots(plane.spots[drawn], names, drawn, label, style | scale | {"color": shades}, total)
        traces.append((maps.at_the_edge(dots) if chosen is is_far else dots) | {"showlegend": False})
    return traces


def _own_results(result: Analysis) -> Picture:
    plane = plane_of(result)
    shown = fair_sample(result.fit.labels, _MAX_OWN_ROWS)
    interval = result.fit.of_rows(shown).interval
    best = interval.plausibility.argmax(axis=1)
    conflict_name = result.task.conflict_name
    panels = plane.panels([f"Belief in its best {result.task.noun}", "Ignorance", conflict_name.capitalize()])
    panels.lead_with_the_first()
    for k in pd.Series(best).value_counts().index:
        label = f"belief in {result.titles[k]}"
        belief = interval.belief[best == k, k]
        panels.add(_shaded_dots(plane, shown[best == k], belief, label, maps.class_style(k), len(shown)))
    panels.add(pile_labels(plane, [(np.arange(len(plane.xy)), "")], len(shown)))
    doubts = [(interval.ignorance, "ignorance", IGNORANCE), (interval.conflict, conflict_name, CONFLICT)]
    for panel, (values, label, tint) in enumerate(doubts, 1):
        panels.add(_shaded_dots(plane, shown, values, label, {"color": tint}, len(shown)), panel)
    if len(result.titles) <= maps.MAX_LEGEND:
        panels.add([maps.legend_entry(title, k) for k, title in enumerate(result.titles)])
    sentence = "Each dot is a row, coloured by its own result from all its features."
    unfaithful = ""
    if agreement(result) < _FAITHFUL:
        sentence += " A map behind them would mislead."
        unfaithful = agreement_note(result)
    held_out = "A row with a label is judged by a model fitted without it." if result.task.supervised else ""
    return clickable(
        result, plane, panels, sentence, unfaithful, held_out, thinning_note(shown, len(plane.xy))
    )


def misleading_map_note(result: Analysis) -> str:
    """Blank unless the view is a map that often differs from the results of the rows on it."""
    is_a_map = result.view is DECISIONS or (result.view.group == "Maps" and result.view is not OWN_RESULTS)
    may_differ = is_a_map and result.data.X.shape[1] > 2
    return agreement_note(result) if may_differ and agreement(result) < _FAITHFUL else ""


def opening_view(result: Analysis) -> str:
    """For a classifier. It goes by the usual settings, so that moving a slider never changes the view."""
    usual = result.without(*result.method.controls, *PLANE_CONTROLS)
    if result.data.X.shape[1] > 2:
        is_moved = any(control.claims(key) for control in result.method.controls for key in result.given)
        with suppress(InputError):
            if agreement(analyse(result.task, usual.setup) if is_moved else usual) < _FAITHFUL:
                return "own"
    return "all"


ALL_CLASSES = View(
    group="Maps",
    label="All in one",
    guide="Grey means ignorance. Markers stand for the rows of the data.",
    draw=_all_classes,
    reveals_rows=never,
    controls=PLANE_CONTROLS,
    suits=has_features,
)
OWN_RESULTS = View(
    group="Maps",
    label="Each row's own",
    guide="The stronger the colour, the nearer to 1. Belief is the support that a row's best answer "
    "surely has, and ignorance what is left open.",
    draw=_own_results,
    reveals_rows=always,
    controls=PLANE_CONTROLS,
    suits=has_features,
)
