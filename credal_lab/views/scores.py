"""Views that measure the user's decisions on held-out rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import TEST_CONTROLS, internal_scores, scores_of
from credal_lab.analysis.decisions import DECIDE, uses_a_loss
from credal_lab.analysis.view import Picture, View, never
from credal_lab.charts import charts
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import IGNORANCE, INK, colour
from credal_lab.phrases import joined, sentences
from credal_lab.settings.context import Declared
from credal_lab.wording.outside import INTERNAL, internal_line
from credal_lab.wording.trust import how_it_was_tested, scored_rows
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.errors import InputError
from evcore.evaluation.scores import Scores

PERCENT: dict[str, Any] = {"tickformat": ".0%", "rangemode": "tozero"}
_LEAST_KEPT = 0.2
_CURVE_POINTS = 41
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


def held_out_notes(result: Classification, *others: str) -> Sequence[str]:
    """What every view of held-out rows says under its picture."""
    log_loss = scores_of(result).log_loss.as_number()
    figures = f"Log loss, which grows with misplaced confidence, is {log_loss}. Ranges are 95% intervals."
    return (result.task.rule_note(result), figures, *others, how_it_was_tested(result))


def both_tests(result: Classification) -> dict[str, Scores]:
    """By the title of a panel: the chosen test, and the internal one if that was outside."""
    internal = internal_scores(result)
    return {"Outside": scores_of(result), "Internal": internal} if internal else {"": scores_of(result)}


def evaluated(
    result: Classification, figure: Spec, sentence: str, *notes: str, table: pd.DataFrame | None = None
) -> Picture:
    """The picture of an Evaluate view, with the internal figures beside those of an outside test."""
    line = internal_line(result)
    return Picture(figure, sentence, held_out_notes(result, *notes), table, lines=[line] if line else [])


def internal_curve(x: ArrayLike, y: ArrayLike, **more: Any) -> Spec:
    return charts.curve(x, y, INTERNAL, 3, IGNORANCE, **more)


def badness(result: Classification) -> tuple[str, str]:
    """The figure by which the rule ranks models, and its format."""
    return ("mean loss", ".3f") if uses_a_loss(result) else ("error", ".1%")


def _confusion(result: Classification) -> Picture:
    scores = scores_of(result)
    table = scores.confusion
    counts = table.to_numpy()
    tests = both_tests(result)
    panels = Panels(list(tests))
    for panel, each in enumerate(tests.values()):
        charts.add_counts(panels, each.confusion.to_numpy(), result.titles, list(each.confusion), panel)
    panels.axis("x", "decision").axis("y", "recorded class", 0)

    n_classes = len(result.titles)
    right = int(np.trace(counts))
    others = zip(table.columns[n_classes:], counts.sum(axis=0)[n_classes:], strict=True)
    outcomes = [f"{right:,} the right class", f"{counts[:, :n_classes].sum() - right:,} a wrong one"]
    outcomes += [f"{count:,} “{name}”" for name, count in others]
    sentence = (
        f"Of {counts.sum():,} {scored_rows(result)}, the rule gives {joined(outcomes)}. "
        f"Always guessing the commonest class would be right for {1 - scores.error_of_guessing:.1%}."
    )
    return evaluated(result, panels.spec(), sentence)


def _errors_on_the_rest(scores: Scores, confidence: Array, unanswered: Array) -> Array:
    """For each share of rows that goes unanswered. Those that the rule itself leaves so go first."""
    order = np.lexsort((-confidence, ~scores.acts.decided))
    n_answered = np.maximum(np.round((1 - unanswered) * len(order)).astype(int), 1)
    return np.cumsum(scores.wrong[order])[n_answered - 1] / n_answered


def _rejection(result: Classification) -> Picture:
    scores = scores_of(result)
    held = scores.held
    share_answered = float(scores.acts.decided.mean())
    if not share_answered:
        raise InputError("Your rule answers no row, so there is no curve. Choose a bolder rule under Decide.")
    shares = share_answered * np.linspace(1, _LEAST_KEPT, _CURVE_POINTS)
    confidences = {"closest calls first": held.confidence, "most ignorant first": -held.interval.ignorance}
    errors = {name: _errors_on_the_rest(scores, each, 1 - shares) for name, each in confidences.items()}
    closest = errors["closest calls first"]
    panels = Panels().add([charts.curve(1 - shares, errors[name], name, k) for k, name in enumerate(errors)])
    panels.add(charts.curve([1 - share_answered], closest[:1], "the rule", tint=INK, mode="markers"))
    if (internal := internal_scores(result)) and internal.acts.decided.any():
        left = 1 - internal.acts.decided.mean() * np.linspace(1, _LEAST_KEPT, _CURVE_POINTS)
        panels.add(internal_curve(left, _errors_on_the_rest(internal, internal.held.confidence, left)))
    panels.axis("x", "share of rows left to a person", **PERCENT)
    panels.axis("y", "error on the answered rows", **PERCENT)
    sentence = (
        f"The rule answers {percent(share_answered)} of {scored_rows(result)}, and is wrong for "
        f"{closest[0]:.1%} of those. Leaving the closest calls too, so that {percent(shares[_QUOTED_STEP])} "
        f"are answered, gives {closest[_QUOTED_STEP]:.1%}."
    )
    return evaluated(result, panels.spec(), sentence)


def _coverage(result: Classification) -> Picture:
    scores = scores_of(result)
    sizes = scores.set_sizes
    covered = scores.covered
    tests = both_tests(result)
    present = np.unique(np.concatenate([each.set_sizes for each in tests.values()]))
    panels = Panels(list(tests))
    for panel, each in enumerate(tests.values()):
        kinds = (
            ("holds the recorded class", colour(2), each.covered),
            ("misses it", colour(5), ~each.covered),
        )
        for name, tint, rows in kinds:
            counts = [(rows & (each.set_sizes == size)).sum() for size in present]
            panels.add(charts.bars(counts, tint, name, ",d"), panel)
    panels.categories("y", ["1 class kept" if size == 1 else f"{size} classes kept" for size in present])
    panels.axis("x", "held-out rows" if len(tests) > 1 else scored_rows(result))
    sentence = (
        f"The classes that the rule keeps hold the recorded one for {scores.figures['coverage'].as_share()} "
        f"of {scored_rows(result)}, with {sizes.mean():.2f} classes on average."
    )
    if "Internal" in tests:
        sentence += f" Internally, that is {tests['Internal'].coverage.as_share()}."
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
    return evaluated(result, panels.spec(barmode="group"), sentence, notes)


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
