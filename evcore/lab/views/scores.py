"""Views that measure a classifier on held-out rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from evcore.errors import InputError
from evcore.lab.charts import charts
from evcore.lab.charts.figure import Panels
from evcore.lab.charts.style import IGNORANCE, colour
from evcore.lab.results.classification import Classification
from evcore.lab.results.evaluation import TRIAL_CONTROLS, HeldOut, Trial
from evcore.lab.results.view import Picture, View
from evcore.lab.results.wording import joined

VOTING = "Voting K-NN"
_PERCENT: dict[str, Any] = {"tickformat": ".0%", "rangemode": "tozero"}


def held_out(result: Classification[Any]) -> HeldOut:
    return Trial(result).run(result.model, method=result.method)


def evaluation_view(label: str, guide: str, draw: Callable[[Any], Picture]) -> View:
    return View(
        group="Evaluate", label=label, guide=guide, draw=draw, reveals_rows=False, controls=TRIAL_CONTROLS
    )


def _confusion(result: Classification[Any]) -> Picture:
    held = held_out(result)
    n_classes = len(result.titles)
    counts = np.zeros((n_classes, n_classes + 1), dtype=int)
    np.add.at(counts, (held.truth, np.where(held.blank, n_classes, held.predicted)), 1)
    columns = [*result.titles, "no evidence"] if held.blank.any() else list(result.titles)
    panels = Panels()
    charts.add_counts(panels, counts[:, : len(columns)], result.titles, columns)
    panels.axis("x", "most plausible class").axis("y", "recorded class")

    right = int(np.trace(counts))
    sizes = counts.sum(axis=1)
    sentence = (
        f"On {sizes.sum():,} held-out rows, the most plausible class is right for {right:,} "
        f"({right / sizes.sum():.1%}). "
        f"Always guessing the commonest class would be right for {sizes.max() / sizes.sum():.1%}."
    )
    if n_classes == 2 and sizes.all():
        found = [f"{counts[k, k] / sizes[k]:.0%} of “{title}”" for k, title in enumerate(result.titles)]
        sentence += f" It finds {joined(found)}."
    if held.blank.any():
        sentence += f" For {held.blank.sum():,} there was no evidence."
    return Picture(panels.spec(), sentence, (Trial(result).statement,))


def _rejection(result: Classification[Any]) -> Picture:
    held = held_out(result)
    assert held.interval is not None
    plausibility = held.interval.plausibility
    n_rows = len(held.truth)
    rejected = np.linspace(0, 0.8, 41)
    n_kept = np.maximum(np.round((1 - rejected) * n_rows).astype(int), 1)
    confidences = {
        "closest calls first": plausibility.max(axis=1) / plausibility.sum(axis=1),
        "most ignorant first": -held.interval.ignorance,
    }
    errors = {
        name: np.cumsum(held.wrong[np.argsort(-confidence, kind="stable")])[n_kept - 1] / n_kept
        for name, confidence in confidences.items()
    }
    panels = Panels().add([charts.curve(rejected, errors[name], name, k) for k, name in enumerate(errors)])
    panels.axis("x", "share of rows passed to a person", **_PERCENT)
    panels.axis("y", "error on the rest", **_PERCENT)
    sentence = (
        f"Passing the closest {rejected[10]:.0%} of calls to a person takes the error on the rest from "
        f"{held.error:.1%} to {errors['closest calls first'][10]:.1%}."
    )
    return Picture(panels.spec(), sentence, (Trial(result).statement,))


def _coverage(result: Classification[Any]) -> Picture:
    held = held_out(result)
    sizes = held.sets.sum(axis=1)
    present = np.unique(sizes)
    panels = Panels()
    kinds = (("holds the recorded class", colour(2), held.covered), ("misses it", colour(5), ~held.covered))
    for name, tint, rows in kinds:
        panels.add(charts.bars([(rows & (sizes == size)).sum() for size in present], tint, name, ",d"))
    panels.categories("y", ["1 class kept" if size == 1 else f"{size} classes kept" for size in present])
    panels.axis("x", "held-out rows")
    sentence = (
        f"Keeping every class that is not ruled out covers the recorded class for {held.covered.mean():.1%} "
        f"of held-out rows, with {sizes.mean():.2f} classes on average."
    )
    return Picture(panels.spec(barmode="group"), sentence, (Trial(result).statement,))


def _scores(held: HeldOut) -> dict[str, float]:
    set_size = held.sets.sum(axis=1).mean()
    return {"error": held.error, "coverage of the sets": held.covered.mean(), "mean set size": set_size}


def _scores_of_all(result: Classification[Any]) -> tuple[pd.DataFrame, list[str]]:
    """Each method's scores, best first, and why any method is missing."""
    trial = Trial(result)
    scores = {}
    refusals = []
    for method in result.task.methods.values():
        try:
            estimator = result.model if method is result.method else method.build(result.at_defaults())
            scores[method.label] = _scores(trial.run(estimator, method=method))
        except InputError as error:
            refusals.append(f"{method.label} is left out. {error}")
    k = min(getattr(result.model, "n_neighbors_", 9), max(1, trial.fewest_rows - 1))
    scores[f"{VOTING} (K = {k})"] = _scores(trial.run(KNeighborsClassifier(k), hard=True))
    return pd.DataFrame(scores).T.sort_values("error", kind="stable").rename_axis("method"), refusals


def _all_methods(result: Classification[Any]) -> Picture:
    table, refusals = _scores_of_all(result)
    errors = table["error"]
    tints = [colour(0) if name == result.method.label else IGNORANCE for name in table.index]
    panels = Panels(height=340).add(charts.bars(errors, tints, digits=".1%"))
    panels.categories("y", list(table.index))
    panels.axis("x", "error on held-out rows", range=[0, 1.15 * errors.max() or 0.1], **_PERCENT)
    best = list(errors.index[errors == errors.min()])
    verb = "makes" if len(best) == 1 else "tie for"
    sentence = (
        f"{joined(best)} {verb} the fewest errors here ({errors.min():.1%}). "
        "Gaps of a few rows are within chance."
    )
    whose = "The chosen method, in blue, uses your settings; the others use their usual ones."
    return Picture(panels.spec(), sentence, (Trial(result).statement, whose, *refusals), table)


CONFUSION = evaluation_view(
    "Confusion matrix", "Each cell counts rows. Those on the diagonal were classified correctly.", _confusion
)
REJECTION = evaluation_view(
    "Rejection", "A curve that falls fast means that the model knows when it may be wrong.", _rejection
)
COVERAGE = evaluation_view(
    "Predicted sets",
    "A cautious model keeps several classes when it is unsure, and so misses the true one less often.",
    _coverage,
)
ALL_METHODS = evaluation_view("All methods", "Shorter bars are better.", _all_methods)
