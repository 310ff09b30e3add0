"""Pictures that stay true when the classes, or the features, are too many for a map each."""

from contextlib import suppress

import numpy as np

from credal_lab.analysis.analysis import Analysis, analyse
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, always, never
from credal_lab.charts import maps
from credal_lab.charts.style import CONFLICT, IGNORANCE, colour, faded
from credal_lab.phrases import first_few
from credal_lab.views.drawing import clickable, data_dots, has_features, sample, thinning_note
from credal_lab.views.maps import OVERVIEW_CLASSES, agreement, agreement_note
from evcore.errors import InputError

_FAITHFUL = 0.8
_STRONG_CONFLICT = 0.5
_MARKS_A_SIDE = 25
_MAX_OWN_ROWS = 2000
_PALEST = 0.08


def _all_classes(result: Analysis) -> Picture:
    plane = plane_of(result)
    xs, ys, cases = plane.grid()
    interval = result.fit.predict(cases).interval
    is_shown = ~plane.blank(xs, ys)
    best = is_shown * interval.plausibility.argmax(axis=1)
    conflict = is_shown * interval.conflict
    evidence = is_shown * (1 - interval.ignorance - (0 if result.task.supervised else conflict))
    panels = plane.panels([""]).add(maps.tinted_classes(xs, ys, best, evidence, len(result.titles)))
    named = np.where(evidence > 0.5, best, -1)
    maps.name_regions(panels, xs, ys, named, result.titles)

    step = max(1, len(xs) // _MARKS_A_SIDE)
    up, across = np.nonzero(conflict.reshape(len(ys), -1)[::step, ::step] >= _STRONG_CONFLICT)
    mark = "strong conflict" if result.task.supervised else "fits no cluster"
    panels.add(maps.marks(xs[across * step], ys[up * step], mark))
    dots, thinned = data_dots(plane, result)
    absent = [title for k, title in enumerate(result.titles) if k not in named]
    missing = f"No region of this plane is clearly that of {first_few(absent, 8)}." if absent else ""
    sentence = (
        f"Colour gives the most plausible {result.task.noun}, and it pales as evidence runs out. "
        "Small crosses mark "
        f"{'strong conflict' if result.task.supervised else 'where a row would be an outlier'}."
    )
    return clickable(result, plane, panels.add(dots), sentence, agreement_note(result), missing, thinned)


def _own_results(result: Analysis) -> Picture:
    plane = plane_of(result)
    shown = sample(len(plane.xy), _MAX_OWN_ROWS)
    interval = result.fit.of_rows(shown).interval
    best = interval.plausibility.argmax(axis=1)
    kinds = {
        f"Belief in its best {result.task.noun}": (
            interval.belief[np.arange(len(shown)), best],
            list(map(colour, best)),
        ),
        "Ignorance": (interval.ignorance, [IGNORANCE] * len(shown)),
        result.task.conflict_name.capitalize(): (interval.conflict, [CONFLICT] * len(shown)),
    }
    panels = plane.panels(list(kinds))
    panels.lead_with_the_first()
    for panel, (title, (values, tints)) in enumerate(kinds.items()):
        order = np.argsort(values, kind="stable")
        style = {
            "color": [faded(tints[i], round(_PALEST + (1 - _PALEST) * values[i], 2)) for i in order],
            "line": {"width": 0},
        }
        names = [f"{result.data.names[shown[i]]} ({result.titles[best[i]]}), {values[i]:.2f}" for i in order]
        dots = maps.dots(
            plane.xy[shown[order]], np.array(names), shown[order], title.lower(), style, len(shown)
        )
        panels.add(dots | {"showlegend": False, "mode": "markers"}, panel)
    if len(result.titles) <= maps.MAX_LEGEND:
        panels.add([maps.legend_entry(title, colour(k)) for k, title in enumerate(result.titles)])
    sentence = "Each dot is a row, coloured by its own result from all its features."
    unfaithful = ""
    if agreement(result) < _FAITHFUL:
        sentence += " A map behind them would mislead."
        unfaithful = agreement_note(result)
    held_out = "A row with a label is judged by a model fitted without it." if result.task.supervised else ""
    return clickable(
        result, plane, panels, sentence, unfaithful, held_out, thinning_note(shown, len(plane.xy))
    )


def opening_view(result: Analysis) -> str:
    """For a classifier. It goes by the usual settings, so that moving a slider never changes the view."""
    usual = result.without(*result.method.controls, *PLANE_CONTROLS)
    if result.data.X.shape[1] > 2:
        is_moved = any(control.claims(key) for control in result.method.controls for key in result.given)
        with suppress(InputError):
            if agreement(analyse(result.task, usual.setup) if is_moved else usual) < _FAITHFUL:
                return "own"
    return "all" if len(result.titles) > OVERVIEW_CLASSES else "overview"


ALL_CLASSES = View(
    group="Maps",
    label="All in one",
    guide="Pale means ignorance. Markers stand for the rows of the data.",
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
