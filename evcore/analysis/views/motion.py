"""Views that play in the browser: a parameter swept through its range, or a method at work."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from evcore._parallel import run_each
from evcore._progress import report
from evcore.analysis.case import ask_case
from evcore.analysis.evaluation import Trial, ask_trial
from evcore.analysis.plane import Plane
from evcore.analysis.result import Result, ask_titles, fit
from evcore.analysis.settings import Choice, Form
from evcore.analysis.verdicts import Decision, statuses
from evcore.analysis.views.base import MAX_POINTS_ON_MAPS, Picture, plane_of, prototypes, sample, status_dots
from evcore.analysis.views.maps import add_decisions, data_dots
from evcore.analysis.views.partition import add_partition
from evcore.belief.combination import combine
from evcore.belief.weights import Interval
from evcore.cluster._partners import conflict_target
from evcore.cluster.comparison import pair_conflict
from evcore.viz import charts, maps
from evcore.viz.figure import Panels, Spec, animated
from evcore.viz.style import CONFLICT, IGNORANCE, INK

_SWEEP_GRID, _MAX_STEPS = 60, 40


def _beside(plane: Plane, titles: list[str]) -> Panels:
    """The plane on the left, and a free panel on the right."""
    panels = Panels(titles)
    for axis, title, ends in zip("xy", plane.titles, plane.extent, strict=True):
        panels.axis(axis, title, 0, range=ends.tolist(), showgrid=False)
    panels.layout["legend"] |= {"orientation": "h", "y": -0.2, "yref": "paper"}
    panels.layout["margin"]["b"] = 110
    return panels


def _measured(
    result: Result, trial: Trial | None, parameter: str, value: float
) -> tuple[Any, dict[str, float]]:
    changes = {parameter: value} | ({"outlier_share": None} if parameter == "delta" else {})
    model = fit(clone(result.model).set_params(**changes), result.data)
    if trial is None:
        sizes = statuses(ask_titles(Form(), model, result.data)).sizes
        return model, {
            "outliers": (sizes == 0).mean(),
            "rows between clusters": (sizes > 1).mean(),
            "nonspecificity": model.masses_.nonspecificity().mean(),
        }
    held = trial.run(model)
    assert held.interval is not None
    return model, {
        "held-out error": held.error,
        "mean conflict": held.interval.conflict.mean(),
        "mean ignorance": held.interval.ignorance.mean(),
    }


def sweep(form: Form, result: Result) -> Picture:
    options = {key: each.label for key, each in result.method.sweeps.items()}
    chosen = result.method.sweeps[
        form.ask(
            Choice(
                "sweep",
                "Sweep",
                "The setting to play through; the others stay as they are.",
                next(iter(options)),
                options,
            )
        )
    ]
    plane, values = plane_of(form, result), list(chosen.values(result.model, result.data))
    trial = None if result.is_clustering else ask_trial(form, result.data, folded=True)
    fits = run_each(
        partial(_measured, result, trial, chosen.parameter),
        values,
        getattr(result.model, "n_jobs", None),
        "Sweeping",
    )
    measures, steps = list(fits[0][1]), list[Spec]()
    tints = (CONFLICT, INK, IGNORANCE) if result.is_clustering else (INK, CONFLICT, IGNORANCE)
    for value, (model, _) in zip(values, fits, strict=True):
        report("Drawing the sweep", len(steps) / len(values))
        same = not result.is_clustering or len(model.masses_.classes) == len(result.titles)
        step = replace(result, model=model) if same else ask_titles(Form(), model, result.data)
        panels = _beside(
            plane,
            ["Rows by status" if result.is_clustering else "Classes not ruled out", "Over the whole range"],
        )
        if result.is_clustering:
            add_partition(panels, 0, plane, step, statuses(step), MAX_POINTS_ON_MAPS)
        else:
            add_decisions(panels, 0, step, plane, Decision(), _SWEEP_GRID)
            panels.add(data_dots(plane, step)[0])
        panels.add(
            [
                charts.curve(values, [found[name] for _, found in fits], name, k, tints[k])
                for k, name in enumerate(measures)
            ],
            1,
        )
        panels.axis("x", chosen.label, 1, type="log" if chosen.log else "linear").axis(
            "y", "", 1, rangemode="tozero"
        ).rule("x", value, 1)
        steps.append(panels.spec())
    figure = animated(steps, [f"{chosen.label} = {value:g}" for value in values], len(values) // 2)
    return Picture(
        figure,
        f"Drag the slider under the picture, or press Play, to see what “{chosen.label}” does.",
        (plane.statement,),
    )


def _some_steps(count: int) -> list[int]:
    """All the early steps, where most happens, then ever fewer."""
    return (
        list(range(count))
        if count <= _MAX_STEPS
        else np.unique(np.geomspace(1, count, _MAX_STEPS).round().astype(int) - 1).tolist()
    )


def watch_ecm(form: Form, result: Result) -> Picture:
    model, plane = result.model, plane_of(form, result)
    shown, numbers, steps = sample(len(plane.xy), MAX_POINTS_ON_MAPS), _some_steps(len(model.history_)), []
    drawn = replace(plane, xy=plane.xy[shown], data=replace(result.data, names=result.data.names[shown]))
    for number in numbers:
        panels = _beside(plane, ["Prototypes, and rows by status", "The objective falls"])
        verdicts = statuses(result, masses=model.masses_at_step(result.data.X[shown], number))
        panels.add(status_dots(drawn, verdicts, np.arange(len(shown))))
        for k in range(min(len(result.titles), maps.MAX_LEGEND)):
            panels.add(maps.trail(plane.project(model.center_path_[: number + 1, k])))
        panels.add(prototypes(plane, result, model.center_path_[number]))
        panels.add(charts.curve(np.arange(len(model.history_)), model.history_), 1).rule("x", number, 1).axis(
            "x", "step", 1
        )
        steps.append(panels.spec())
    sentence = (
        "ECM repeats two moves: "
        "rows share out their mass among the prototypes, then the prototypes follow the mass."
    )
    return Picture(animated(steps, [f"Step {number}" for number in numbers]), sentence, (plane.statement,))


def watch_evclus(form: Form, result: Result) -> Picture:
    model, steps = result.model, []
    first, second = np.triu_indices(len(model.replay_rows_), 1)
    wanted = conflict_target(
        model._space.between(model.replay_rows_[first], model.replay_rows_[second]), model.gamma_
    )
    for number, masses in enumerate(model.replay_):
        panels = Panels(["Shepard diagram", "The stress falls"])
        charts.add_shepard(panels, wanted, pair_conflict(masses, first, second))
        panels.add(charts.curve(np.arange(len(model.history_)), model.history_), 1).rule("x", number, 1).axis(
            "x", "sweep", 1
        )
        steps.append(panels.axis("y", "", 1, type="log" if model.stress_ > 0 else "linear").spec())
    sentence = (
        "EVCLUS starts from a hard partition, where conflict is 0 or 1. "
        "Each sweep pulls the pairs towards the diagonal."
    )
    note = f"The pairs among {len(model.replay_rows_)} of the rows are drawn." * (
        len(model.replay_rows_) < len(model.labels_)
    )
    return Picture(animated(steps, [f"Sweep {number}" for number in range(len(steps))]), sentence, (note,))


def watch_neighbors(form: Form, result: Result) -> Picture:
    case, plane, data = ask_case(form, result.data), plane_of(form, result), result.data
    evidence, dots, spot = result.model.explain(case.X), data_dots(plane, result)[0], plane.project(case.X)
    neighbors, pieces = np.flatnonzero(data.labelled)[evidence.sources], list(evidence.masses)
    pooled, kept, steps, labels = pieces[0].discount(1), 1.0, [], []
    for heard in range(min(len(pieces), _MAX_STEPS) + 1):
        if heard:
            joint = combine([pooled, pieces[heard - 1]], "conjunctive")
            pooled, kept = joint.normalize(), kept * (1 - joint.mass(())[0])
        panels, found = (
            _beside(plane, [f"{case.title} and its neighbours", "Belief (solid) to plausibility (pale)"]),
            Interval.of(pooled, np.array([1 - kept])),
        )
        panels.add([*dots, maps.rings(spot, "the case")])
        panels.add([maps.trail(np.vstack([spot, plane.xy[[j]]])) for j in neighbors[:heard]])
        listed = np.sort(
            np.argsort(-result.predict(case.X).interval.plausibility[0], kind="stable")[:8]
        ).tolist()
        charts.add_intervals(
            panels,
            1,
            listed,
            result.titles,
            found.belief[0],
            found.plausibility[0],
            found.ignorance[0],
            found.conflict[0],
        )
        panels.layout["grid"]["xgap"] = 0.3
        steps.append(panels.spec())
        labels.append(
            f"Neighbour {heard}: row {data.names[neighbors[heard - 1]]}" if heard else "No neighbour yet"
        )
    sentence = (
        "Before any neighbour speaks, all is ignorance. "
        "Each one turns some of it into belief, or into conflict if it disagrees."
    )
    return Picture(animated(steps, labels), sentence, (plane.statement,), plane=plane)
