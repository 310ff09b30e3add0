"""Views that measure the user's decisions on held-out rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import TEST_CONTROLS, scores_of
from credal_lab.analysis.decisions import DECIDE, uses_a_loss
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels
from credal_lab.charts.style import INK, colour
from credal_lab.phrases import joined, sentences
from credal_lab.settings.context import Declared
from credal_lab.wording.trust import how_it_was_tested, scored_rows
from evcore.evaluation.scores import Scores

PERCENT: dict[str, Any] = {"tickformat": ".0%", "rangemode": "tozero"}
_MOST_PASSED_ON = 0.8
_QUOTED_STEP = 10


def evaluation_view(label: str, guide: str, draw: Callable[[Any], Picture], *controls: Declared) -> View:
    return View(
        group="Evaluate",
        label=label,
        guide=guide,
        draw=draw,
        reveals_rows=never,
        controls=(*controls, *TEST_CONTROLS),
    )


def trial_notes(result: Classification, *others: str) -> Sequence[str]:
    """What every view of held-out rows says under its picture."""
    scores = scores_of(result)
    figures = (
        f"Mean loss is {scores.mean_loss.as_number()}, with {scores.rejected.value:.1%} rejected; "
        f"log loss is {scores.log_loss.as_number()}. Ranges are 95% intervals."
    )
    return (result.task.rule_note(result), figures, *others, how_it_was_tested(result))


def badness(result: Classification) -> tuple[str, str]:
    """The figure by which the rule ranks models, and its format."""
    return ("mean loss", ".3f") if uses_a_loss(result) else ("error", ".1%")


def _confusion(result: Classification) -> Picture:
    scores = scores_of(result)
    table = scores.confusion
    counts = table.to_numpy()
    panels = Panels()
    charts.add_counts(panels, counts, result.titles, list(table.columns))
    panels.axis("x", "decision").axis("y", "recorded class")

    n_classes = len(result.titles)
    right = int(np.trace(counts))
    others = zip(table.columns[n_classes:], counts.sum(axis=0)[n_classes:], strict=True)
    outcomes = [f"{right:,} the right class", f"{counts[:, :n_classes].sum() - right:,} a wrong one"]
    outcomes += [f"{count:,} “{name}”" for name, count in others]
    sentence = (
        f"Of {counts.sum():,} {scored_rows(result)}, the rule gives {joined(outcomes)}. "
        f"Always guessing the commonest class would be right for {1 - scores.error_of_guessing:.1%}."
    )
    return Picture(panels.spec(), sentence, trial_notes(result))


def _errors_on_the_rest(scores: Scores, confidence: Any, passed_on: Any) -> Any:
    """The rule's own rejections come first."""
    order = np.lexsort((-confidence, scores.acts.rejected))
    n_kept = np.maximum(np.round((1 - passed_on) * len(order)).astype(int), 1)
    return np.cumsum(scores.wrong[order])[n_kept - 1] / n_kept


def _rejection(result: Classification) -> Picture:
    scores = scores_of(result)
    held = scores.held
    start = scores.rejected.value
    passed_on = np.linspace(start, max(_MOST_PASSED_ON, start), 41)
    confidences = {"closest calls first": held.confidence, "most ignorant first": -held.interval.ignorance}
    errors = {name: _errors_on_the_rest(scores, each, passed_on) for name, each in confidences.items()}
    closest = errors["closest calls first"]
    panels = Panels().add([charts.curve(passed_on, errors[name], name, k) for k, name in enumerate(errors)])
    panels.add(charts.curve([start], closest[:1], "your rule", tint=INK, mode="markers"))
    panels.axis("x", "share of rows passed to a person", **PERCENT)
    panels.axis("y", "error on the rest", **PERCENT)
    sentence = (
        f"Your rule passes {start:.0%} of rows to a person, and is wrong for {closest[0]:.1%} of the rest."
    )
    if start == 1:
        sentence = "Your rule passes every row to a person. Raise the cost of rejecting."
    elif start < _MOST_PASSED_ON:
        sentence += (
            f" Passing on the closest calls, up to {passed_on[_QUOTED_STEP]:.0%} of rows, "
            f"takes that to {closest[_QUOTED_STEP]:.1%}."
        )
    return Picture(panels.spec(), sentence, trial_notes(result))


def _coverage(result: Classification) -> Picture:
    scores = scores_of(result)
    sizes = scores.set_sizes
    covered = scores.covered
    present = np.unique(sizes)
    panels = Panels()
    kinds = (("holds the recorded class", colour(2), covered), ("misses it", colour(5), ~covered))
    for name, tint, rows in kinds:
        panels.add(charts.bars([(rows & (sizes == size)).sum() for size in present], tint, name, ",d"))
    panels.categories("y", ["1 class kept" if size == 1 else f"{size} classes kept" for size in present])
    panels.axis("x", scored_rows(result))
    sentence = (
        f"The classes that the rule keeps hold the recorded one for {scores.figures['coverage'].as_share()} "
        f"of {scored_rows(result)}, with {sizes.mean():.2f} classes on average."
    )
    truth = scores.held.truth
    by_class = {k: covered[truth == k].mean() for k in np.unique(truth)}
    worst = min(by_class, key=by_class.__getitem__)
    is_silent = scores.acts.blank | scores.acts.rejected
    notes = sentences(
        f"Coverage is lowest for “{result.titles[worst]}”: {by_class[worst]:.1%}."
        if by_class[worst] < 1
        else "",
        "A row that is rejected, or has no evidence, keeps every class." if is_silent.any() else "",
        ""
        if result[DECIDE] == "coverage"
        else "The combined method can give sets of a coverage that you choose.",
    )
    return Picture(panels.spec(barmode="group"), sentence, trial_notes(result, notes))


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
