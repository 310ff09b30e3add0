"""A setting swept through its range, to be played in the browser."""

from collections.abc import Callable
from functools import partial
from typing import Any

from credal_lab.analysis.analysis import Analysis, Classification, Clustering
from credal_lab.analysis.classification import TEST_CONTROLS, scores_of
from credal_lab.analysis.method import Sweep
from credal_lab.analysis.plane import Plane
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, plane_of
from credal_lab.analysis.view import Picture, View, always
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec, animated
from credal_lab.charts.style import CONFLICT, IGNORANCE, INK
from credal_lab.phrases import number
from credal_lab.settings.context import Declared
from credal_lab.settings.controls import Choice
from credal_lab.views.drawing import data_dots, plane_and_panel
from credal_lab.views.maps import add_decisions
from credal_lab.views.scores import badness
from evcore._utils.parallel import run_each
from evcore._utils.progress import report

_GRID_SIDE = 60
_TINTS = (INK, CONFLICT, IGNORANCE)
Measure = Callable[[Any], dict[str, float]]
DrawStep = Callable[[Any, Plane], Panels]

SWEPT = Choice(
    "sweep",
    "Sweep",
    "The setting to play through; the others stay as they are.",
    reads=Analysis,
    default=lambda result: next(iter(result.method.sweeps)),
    options=lambda result: {key: sweep.label for key, sweep in result.method.sweeps.items()},
)


def _measure_classifier(result: Classification) -> dict[str, float]:
    measure, _ = badness(result)
    held = scores_of(result).held
    return {
        f"held-out {measure}": scores_of(result).figures[measure].value,
        "mean conflict": held.interval.conflict.mean(),
        "mean ignorance": held.interval.ignorance.mean(),
    }


def _measure_clusterer(result: Clustering) -> dict[str, float]:
    sizes = result.statuses.sizes
    return {
        "rows between clusters": (sizes > 1).mean(),
        "rows in no cluster": (sizes == 0).mean(),
        "nonspecificity": result.model.masses_.nonspecificity().mean(),
    }


def _draw_decisions(result: Classification, plane: Plane) -> Panels:
    panels = plane_and_panel(plane, ["Decisions", "Over the whole range"])
    add_decisions(panels, 0, result, plane, _GRID_SIDE)
    return panels


def _draw_statuses(result: Clustering, plane: Plane) -> Panels:
    return plane_and_panel(plane, ["Rows by status", "Over the whole range"])


def _fit_step(result: Analysis, sweep: Sweep, measure: Measure, value: float) -> tuple[Analysis, Any]:
    fixed = sweep.fixed(result.model) if callable(sweep.fixed) else sweep.fixed
    step = result.refitted(**{sweep.parameter: value}, **fixed)
    return step, measure(step)


def _sweep(measure: Measure, draw_step: DrawStep, result: Analysis) -> Picture:
    sweep = result.method.sweeps[result[SWEPT]]
    values = list(sweep.values(result.setup, result.model))
    n_jobs = result.model.get_params().get("n_jobs")
    fits = run_each(partial(_fit_step, result, sweep, measure), values, n_jobs, "Sweeping")
    curves = [
        charts.curve(values, [measures[name] for _, measures in fits], name, k, _TINTS[k])
        for k, name in enumerate(fits[0][1])
    ]
    plane = plane_of(result)
    frames: list[Spec] = []
    for value, (step, _) in zip(values, fits, strict=True):
        report("Drawing the sweep", len(frames) / len(values))
        dots, thinned = data_dots(plane, step)
        panels = draw_step(step, plane).add(dots).add(curves, 1).rule("x", value, 1)
        panels.axis("x", sweep.label, 1, type="log" if sweep.log else "linear")
        panels.axis("y", "", 1, rangemode="tozero")
        frames.append(panels.spec())
    figure = animated(frames, [f"{sweep.label} = {number(value)}" for value in values], len(values) // 2)
    sentence = f"Drag the slider under the picture, or press Play, to see what “{sweep.label}” does."
    return Picture(figure, sentence, (plane.statement, result.task.rule_note(result), thinned))


def _view(measure: Measure, draw_step: DrawStep, *controls: Declared) -> View:
    return View(
        group="Play",
        label="Sweep a setting",
        guide="The dotted line marks the value shown on the left.",
        draw=partial(_sweep, measure, draw_step),
        reveals_rows=always,
        controls=(SWEPT, *PLANE_CONTROLS, *controls),
        suits=lambda result: bool(result.method.sweeps),
    )


CLASSIFIER_SWEEP = _view(_measure_classifier, _draw_decisions, *TEST_CONTROLS)
CLUSTERER_SWEEP = _view(_measure_clusterer, _draw_statuses)
