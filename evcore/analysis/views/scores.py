"""Views that measure a classifier on held-out rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from evcore.analysis.evaluation import HeldOut, Trial, ask_trial
from evcore.analysis.methods.classifiers import CLASSIFIERS
from evcore.analysis.result import Result
from evcore.analysis.settings import Form
from evcore.analysis.views.base import Picture
from evcore.errors import InputError
from evcore.viz import charts
from evcore.viz.figure import Panels
from evcore.viz.style import IGNORANCE, colour

VOTING = "Voting K-NN"
_PERCENT: dict[str, Any] = {"tickformat": ".0%", "rangemode": "tozero"}


def confusion(form: Form, result: Result) -> Picture:
    trial, count = ask_trial(form, result.data), len(result.titles)
    held = trial.run(result.model)
    blank = held.blank
    columns, counts = (
        [*result.titles, *["no evidence"] * bool(blank.any())],
        np.zeros((count, count + 1), dtype=int),
    )
    np.add.at(counts, (held.truth, np.where(blank, count, held.predicted)), 1)
    panels = Panels()
    charts.add_counts(panels, counts[:, : len(columns)], result.titles, columns)
    panels.axis("x", "most plausible class").axis("y", "recorded class")
    right = int(np.trace(counts))
    sentence = (
        f"On {len(held.truth):,} held-out rows, the most plausible class is right for {right:,} "
        f"({right / len(held.truth):.1%})."
    )
    sizes = counts.sum(axis=1)
    sentence += f" Always guessing the commonest class would be right for {sizes.max() / sizes.sum():.1%}."
    if count == 2 and sizes.all():
        found = (f"{counts[k, k] / sizes[k]:.0%} of “{title}”" for k, title in enumerate(result.titles))
        sentence += f" It finds {' and '.join(found)}."
    sentence += f" For {blank.sum():,} there was no evidence." * bool(blank.any())
    return Picture(panels.spec(), sentence, (trial.statement,))


def usable_ks(trial: Trial) -> list[int]:
    most = max(1, trial.fewest_rows - 1)
    return [k for k in (*range(1, 16), 20, 25) if k <= most]


def error_curves(ks: list[int], errors: dict[str, list[float]]) -> Panels:
    panels = Panels().add(
        [charts.curve(ks, values, name, k) for k, (name, values) in enumerate(errors.items())]
    )
    return panels.axis("x", "neighbours (K)").axis("y", "error on held-out rows", tickformat=".1~%")


def error_by_k(form: Form, result: Result) -> Picture:
    trial = ask_trial(form, result.data)
    ks = usable_ks(trial)
    own = [trial.run(clone(result.model).set_params(n_neighbors=k)).error for k in ks]
    voting = [trial.run(KNeighborsClassifier(k), hard=True).error for k in ks]
    sentence = (
        f"The error is lowest at K = {ks[int(np.argmin(own))]} ({min(own):.1%}); "
        f"a plain vote does best at K = {ks[int(np.argmin(voting))]} ({min(voting):.1%})."
    )
    return Picture(
        error_curves(ks, {result.method.label: own, VOTING: voting}).spec(), sentence, (trial.statement,)
    )


def rejection(form: Form, result: Result) -> Picture:
    trial = ask_trial(form, result.data)
    held, panels = trial.run(result.model), Panels()
    assert held.interval is not None
    plausibility, n_rows = held.interval.plausibility, len(held.truth)
    confidences = {
        "closest calls first": plausibility.max(axis=1) / plausibility.sum(axis=1),
        "most ignorant first": -held.interval.ignorance,
    }
    rejected, curves = np.linspace(0, 0.8, 41), []
    for k, (name, confidence) in enumerate(confidences.items()):
        errors = np.cumsum(held.wrong[np.argsort(-confidence, kind="stable")]) / np.arange(1, n_rows + 1)
        curves.append(errors[np.maximum(np.round((1 - rejected) * n_rows).astype(int), 1) - 1])
        panels.add(charts.curve(rejected, curves[-1], name, k))
    panels.axis("x", "share of rows passed to a person", **_PERCENT).axis(
        "y", "error on the rest", **_PERCENT
    )
    sentence = (
        f"Passing the closest 20% of calls to a person takes the error on the rest from {held.error:.1%} to "
        f"{curves[0][10]:.1%}."
    )
    return Picture(panels.spec(), sentence, (trial.statement,))


def coverage(form: Form, result: Result) -> Picture:
    trial = ask_trial(form, result.data)
    held = trial.run(result.model)
    sizes, covered = held.sets.sum(axis=1), held.covered
    present, panels = np.unique(sizes), Panels()
    for name, tint, rows in (
        ("holds the recorded class", colour(2), covered),
        ("misses it", colour(5), ~covered),
    ):
        counts = [(rows & (sizes == size)).sum() for size in present]
        panels.add(charts.bars(counts, tint, name, ",d"))
    panels.categories("y", [f"{size} class{'es' * int(size > 1)} kept" for size in present]).axis(
        "x", "held-out rows"
    )
    sentence = (
        f"Keeping every class that is not ruled out covers the recorded class for {covered.mean():.1%} of "
        f"held-out rows, with {sizes.mean():.2f} classes on average."
    )
    return Picture(panels.spec(barmode="group"), sentence, (trial.statement,))


def _scores(held: HeldOut) -> dict[str, float]:
    return {
        "error": held.error,
        "coverage of the sets": held.covered.mean(),
        "mean set size": held.sets.sum(axis=1).mean(),
    }


def comparison(form: Form, result: Result) -> Picture:
    trial, scores, notes = ask_trial(form, result.data), {}, []
    for method in CLASSIFIERS.values():
        try:
            estimator = result.model if method is result.method else method.build(Form(), result.data)
            scores[method.label] = _scores(trial.run(estimator))
        except InputError as error:
            notes.append(f"{method.label} is left out. {error}")
    k = min(getattr(result.model, "n_neighbors_", 9), usable_ks(trial)[-1])
    scores[f"{VOTING} (K = {k})"] = _scores(trial.run(KNeighborsClassifier(k), hard=True))
    table = pd.DataFrame(scores).T.sort_values("error", kind="stable").rename_axis("method")
    tints = [colour(0) if name == result.method.label else IGNORANCE for name in table.index]
    panels = (
        Panels(height=340)
        .add(charts.bars(table["error"], tints, digits=".1%"))
        .categories("y", list(table.index))
    )
    panels.axis("x", "error on held-out rows", range=[0, 1.15 * table["error"].max() or 0.1], **_PERCENT)
    sentence = (
        f"{table.index[0]} makes the fewest errors here ({table['error'].iloc[0]:.1%}). "
        "Gaps of a few rows are within chance."
    )
    return Picture(
        panels.spec(),
        sentence,
        (
            trial.statement,
            "The chosen method, in blue, uses your settings; the others use their usual ones.",
            *notes,
        ),
        table,
    )
