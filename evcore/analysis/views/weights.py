"""The weights of evidence inside a logistic model."""

import numpy as np
import pandas as pd

from evcore._types import Array
from evcore.analysis.explanation import feature_origins
from evcore.analysis.result import Result
from evcore.analysis.settings import Choice, Choices, Form
from evcore.analysis.views.base import Picture, plane_of
from evcore.analysis.views.maps import MAX_MAPS, data_dots, finish
from evcore.belief.weights import pooled_interval
from evcore.errors import InputError
from evcore.viz import charts, maps
from evcore.viz.figure import Panels
from evcore.viz.style import CONFLICT, IGNORANCE, INK

_STEPS = 200


def weights(form: Form, result: Result) -> Picture:
    """One feature or hidden unit of a logistic model: its output, and its weight for each class."""
    kind, owners = feature_origins(result)
    if owners is not None:
        return _by_feature(form, result, owners)
    options = {str(j): f"{kind.capitalize()} {j}" for j in range(1, result.model.coef_.shape[1] + 1)}
    # Start with the unit that says most.
    strongest = (
        np.abs(result.model.weights_of_evidence(result.data.X[:1000])[1]).std(axis=0).sum(axis=1).argmax()
    )
    unit = (
        int(form.ask(Choice("unit", "Witness", f"The {kind} to look at.", str(strongest + 1), options))) - 1
    )
    plane = plane_of(form, result)
    xs, ys, cases = plane.grid()
    features, weight = result.model.weights_of_evidence(cases)
    titles = result.titles[-weight.shape[2] :][: MAX_MAPS - 1]
    panels, (dots, note) = (
        plane.panels([f"Output of {kind} {unit + 1}", *(f"Its weight for {title}" for title in titles)]),
        data_dots(plane, result),
    )
    panels.add(
        [
            maps.signed(
                xs, ys, features[:, unit], np.abs(features[:, unit]).max(), "output", (CONFLICT, IGNORANCE)
            ),
            *dots,
        ]
    )
    for k, title in enumerate(titles):
        panels.add(
            [
                maps.signed(
                    xs,
                    ys,
                    weight[:, unit, k],
                    np.abs(weight[:, unit]).max(),
                    f"weight for {title}",
                    key=k == 0,
                ),
                *dots,
            ],
            k + 1,
        )
    sentence = (
        f"{kind.capitalize()} {unit + 1} is one witness: "
        "blue where it speaks for a class, red where it speaks against."
    )
    return finish(form, result, plane, panels, sentence, note)


def _along(result: Result, name: str, owners: list[str]) -> tuple[Array, Array]:
    """A feature's values across its range, and the weights (values, its columns, classes) that they carry."""
    encoder, column = result.data.encoder, result.data.frame[name]
    values = np.array(encoder.categories.get(name) or np.linspace(column.min(), column.max(), _STEPS))
    cases = encoder.encode(pd.DataFrame(encoder.fill | {name: values}))
    return values, result.model.weights_of_evidence(cases)[1][:, np.array(owners) == name]


def _by_feature(form: Form, result: Result, owners: list[str]) -> Picture:
    options = {str(j): name for j, name in enumerate(result.data.frame, 1)}
    chosen = form.ask(
        Choices(
            "witnesses",
            "Features to show",
            "Each feature is one witness.",
            list(options)[:2],
            options,
            3,
            follows_data=True,
        )
    )
    if not chosen:
        raise InputError("No feature is chosen. Pick one or more under “Features to show”.")
    names, binary, silent = [options[key] for key in chosen], len(result.titles) == 2, []
    panels = Panels(
        [f"{kind} {name}" for kind in ("Weight of", "Masses from") for name in names], len(names), height=470
    )
    for panel, name in enumerate(names):
        values, weight = _along(result, name, owners)
        x, total = np.arange(len(values)) if values.dtype.kind == "U" else values, weight.sum(axis=1)
        if binary:
            panels.add(charts.curve(x, total[:, 0], f"weight for {result.titles[1]}", tint=INK), panel)
            weight = np.concatenate([-weight, weight], axis=2) / 2
        if (
            binary
            and values.dtype.kind == "f"
            and len(flips := np.flatnonzero(np.diff(np.sign(total[:, 0])))) == 1
        ):
            ends = total[flips[0] : flips[0] + 2, 0]
            zero = x[flips[0]] + (x[1] - x[0]) * ends[0] / (ends[0] - ends[1])
            silent.append(f"{name} {zero:.3g}")
            panels.rule("x", zero, panel, f"{zero:.3g}")
        found = pooled_interval(np.maximum(weight, 0).sum(axis=1), np.maximum(-weight, 0).sum(axis=1))
        for k, title in enumerate(result.titles[: maps.MAX_LEGEND]):
            panels.add([] if binary else charts.curve(x, total[:, k], title, k), panel)
            panels.add(charts.curve(x, found.belief[:, k], title, k), panel + len(names))
        panels.add(charts.curve(x, found.ignorance, "ignorance", 2, IGNORANCE), panel + len(names))
        panels.rule("y", 0, panel).axis("y", "", panel + len(names), range=[-0.03, 1.03])
        for each in (panel, panel + len(names)):
            panels.categories("x", values.tolist(), each) if values.dtype.kind == "U" else panels.axis(
                "x", name, each
            )
    sentence = "Each feature speaks for a class where its weight is above 0, and against it below."
    return Picture(
        panels.spec(),
        sentence + f" At {' and at '.join(silent)}, it says nothing: ignorance is total." * bool(silent),
    )
