"""Sentences on how far a classifier can be trusted, all from held-out rows."""

from typing import Any

from sklearn.base import clone

from credal_lab.analysis.classification import Classification
from credal_lab.analysis.decisions import COVERAGE, DECIDE, uses_a_loss
from credal_lab.analysis.estimates import is_above_zero, share_among
from credal_lab.analysis.evaluation import UNTESTED, Trial
from credal_lab.analysis.folds import GROUP, Design, likely_group
from credal_lab.analysis.result import Result
from credal_lab.analysis.scores import Scores
from credal_lab.phrases import percent, sentences
from evcore._utils.cache import digest
from evcore.errors import InputError

# A gap between stated and real accuracy must pass this, as well as the interval, to be worth a warning.
_SLIGHT = 0.03
_CLEAR_GAP_IN_A_BAND = 0.1
_FEWEST_IN_A_BAND = 20
# The share of the log loss that another method must save to be worth offering.
_WORTH_OFFERING = 0.1


def can_be_tested(result: Result[Any]) -> bool:
    try:
        return isinstance(result, Classification) and bool(result.scores)
    except InputError:
        return False


def trust_line(result: Classification[Any]) -> str:
    """What is predicted, how often wrongly, and whether the stated confidence matches that."""
    target = result.recipe.roles.get("target")
    subject = f"Predicting “{result.data.title(target)}”" if target else "Predicting the labels' class"
    try:
        scores = result.scores
    except InputError as error:
        return f"{subject}. It could not be tested on held-out rows, so do not rely on it. {error}"
    n_rows = len(scores.wrong)
    which = " that it did not learn from." if result.holds_rows_out else f". {UNTESTED}"
    return sentences(
        f"{subject}: wrong for {scores.error.as_share()} of {n_rows:,} rows{which}",
        _against_guessing(result, scores),
        calibration(scores),
        outcomes(result, scores),
        Trial(result).truth_note,
        _unnoticed_groups(result),
    )


def repeated_subject(result: Classification[Any]) -> str | None:
    """A column that looks like a patient's name, if the test does not keep its rows together."""
    is_ungrouped = result.holds_rows_out and result.in_force([GROUP]) and not Design.of(result).group
    return likely_group(result.data) if is_ungrouped else None


def _unnoticed_groups(result: Classification[Any]) -> str:
    name = repeated_subject(result)
    if not name:
        return ""
    return (
        f"Rows with the same “{name}” share their class. If they repeat one subject, these figures are too "
        f"good: choose that column for “{GROUP.label}”, under Evaluate."
    )


def _against_guessing(result: Classification[Any], scores: Scores) -> str:
    # Under the user's own losses, more errors may be the better bargain.
    if uses_a_loss(result) or scores.error.high < scores.error_of_guessing:
        return ""
    return f"That is not clearly better than guessing the commonest class ({scores.error_of_guessing:.1%})."


def calibration(scores: Scores) -> str:
    held = scores.held
    right = share_among(~held.blank, held.best_is_right, held.groups)
    if right is None:
        return ""
    stated = held.confidence[~held.blank].mean()
    it = "Where it has evidence, it" if held.blank.any() else "It"
    facts = (
        f"it is {percent(stated)} sure on average, and its first choice is right for {percent(right.value)}"
    )
    if stated > max(right.high, right.value + _SLIGHT):
        return f"{it} is too sure of itself: {facts}."
    if stated < min(right.low, right.value - _SLIGHT):
        return f"{it} is more often right than it says: {facts}."
    bands = scores.reliability
    gaps = (bands.stated - bands.right).abs()
    is_outside = (bands.stated > bands.high + _SLIGHT) | (bands.stated < bands.low - _SLIGHT)
    off = gaps[is_outside & (gaps > _CLEAR_GAP_IN_A_BAND) & (bands.rows >= _FEWEST_IN_A_BAND)]
    if len(off):
        band = bands.loc[off.idxmax()]
        return (
            f"Its confidence matches on average, but where it is {percent(band.stated)} sure, "
            f"it is right for {percent(band.right)}."
        )
    return f"{it} is {percent(stated)} sure on average, in line with how often its first choice is right."


def outcomes(result: Classification[Any], scores: Scores) -> str:
    """What the rule does with the rows that it gives no single class."""
    acts = scores.acts
    found = []
    if n_undecided := acts.undecided.sum():
        found.append(f"It leaves {n_undecided:,} undecided; there the most plausible class is scored.")
    if n_blank := acts.blank.sum():
        found.append(f"On {n_blank:,} it has no evidence, which counts as wrong.")
    if result[DECIDE] == "coverage" and (covered := scores.figures["coverage"]).high < result[COVERAGE]:
        found.append(f"Its sets hold the truth for only {covered.value:.1%}, which is less than was asked.")
    if uses_a_loss(result):
        found.append(
            f"It rejects {scores.rejected.value:.1%}, and its mean loss is {scores.mean_loss.value:.3f}."
        )
    if acts.rejected.any() and (errors := scores.errors_when_kept):
        found.append(f"It is wrong for {errors[0].value:.1%} of the rest, and guessing for {errors[1]:.1%}.")
    return sentences(*found)


def _move(before: float, after: float, digits: str) -> str:
    start = format(before, digits)
    end = format(after, digits)
    return f"stays at {start}" if start == end else f"goes from {start} to {end}"


def _change(result: Classification[Any], before: Scores, after: Scores) -> str:
    if uses_a_loss(result):
        first = f"mean loss {_move(before.mean_loss.value, after.mean_loss.value, '.3f')}"
    else:
        first = f"error {_move(before.error.value, after.error.value, '.1%')}"
    return f"held-out {first}, and log loss {_move(before.log_loss.value, after.log_loss.value, '.3f')}"


def cost_of_settings(result: Classification[Any]) -> str | None:
    """What the user's settings cost against the suggested ones; None if they are the same."""
    suggested = result.method.build(result.without(*result.method.tuned))
    if digest(suggested) == digest(clone(result.model)):
        return None
    try:
        change = _change(result, result.using(suggested).scores, result.scores)
    except InputError:
        return "These are not the suggested settings."
    return f"From the suggested settings to yours, {change}."


def offer_of(result: Classification[Any], key: str) -> str:
    """Why the method with that key is worth a try; blank unless it is clearly better on the same rows."""
    method = result.task.methods[key]
    try:
        own = result.scores
        other = result.using(method.build(result.at_defaults()), method).scores
    except InputError:
        return ""
    groups = own.held.groups
    truth = own.held.truth
    losses_saved = own.acts.loss(truth) - other.acts.loss(truth)
    logs_saved = own.log_losses - other.log_losses
    decides_better = is_above_zero(losses_saved, groups) and logs_saved.mean() > 0
    doubts_better = (
        is_above_zero(logs_saved, groups)
        and logs_saved.mean() > _WORTH_OFFERING * own.log_losses.mean()
        and not is_above_zero(-losses_saved, groups)
    )
    if not (decides_better or doubts_better):
        return ""
    return f"“{method.label}” does clearly better on this table: {_change(result, own, other)}."
