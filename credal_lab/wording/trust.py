"""Sentences on how far a classifier can be trusted, all from held-out rows."""

import numpy as np
from sklearn.base import clone

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.classification import on_its_own_rows, repeated_subject, scores_of, with_estimator
from credal_lab.analysis.decisions import BY_CLASS, COVERAGE, DECIDE, DECISION_RULES, uses_a_loss
from credal_lab.analysis.design import SCHEME_NAMES, files_to_test_on
from credal_lab.inputs.columns import GROUP
from credal_lab.phrases import first_few, sentences
from credal_lab.wording.outside import brief_flaws, flaws_of, internal_note, tested_on
from evcore._utils.cache import digest
from evcore.data.cells import as_text
from evcore.data.findings import LeakySplit, RowsWithGaps, UnseenCategory
from evcore.errors import InputError
from evcore.evaluation.findings import VersusGuessing, answered, findings_of, kept_together
from evcore.evaluation.folds import MAX_SCORED_ROWS
from evcore.evaluation.intervals import is_above_zero
from evcore.evaluation.other_data import OtherData
from evcore.evaluation.scores import Scores

# The share of the log loss that another method must save to be worth offering.
_WORTH_OFFERING = 0.1
_FEW_ANSWERS = 0.5
_NO_BETTER = "It does not clearly beat guessing the commonest class."
UNTESTED = "These results were computed elsewhere. If their model learnt from these rows, they flatter it."


def truth_note(result: Classification) -> str:
    """What errors are counted against, unless that is plainly the recorded class."""
    data = result.data
    target = result.dataset.target
    if data.soft_labels is None:
        return ""
    # A column whose values are not the labels' classes cannot be their truth.
    is_cut = "cuts" in (result.dataset.recipe.labels or ())
    recorded = set(as_text(data.table.frame[target].iloc[data.rows]).dropna()) if target else set()
    if target and (is_cut or recorded <= set(data.classes)):
        return f"Errors are counted against the column “{data.title(target)}”."
    return "Errors are counted against each label's likeliest class, which may itself be wrong."


def _gaps_in_files(result: Classification, other: OtherData) -> str:
    found = [each for findings in other.findings.values() for each in findings]
    count = sum(each.count for each in found if isinstance(each, RowsWithGaps))
    n_rows = sum(len(each.table.frame) for each in files_to_test_on(result.setup))
    # Only the features are named, since such a category may be one person's.
    unseen = list(dict.fromkeys(f"“{each.feature}”" for each in found if isinstance(each, UnseenCategory)))
    return sentences(
        f"There, {RowsWithGaps(count, n_rows, result.data.gaps)}" if count else "",
        f"Under {first_few(unseen, 3)}, categories that training never saw count as gaps." if unseen else "",
    )


def how_it_was_tested(result: Classification) -> str:
    if not result.fit.holds_rows_out:
        return sentences(UNTESTED, truth_note(result))
    if other := result.fit.other:
        return sentences(
            f"The model learnt from all of “{result.source.title}”, and was tested on {tested_on(result)}.",
            _gaps_in_files(result, other),
            internal_note(result),
        )
    design = result.fit.design
    codes = result.data.codes
    together = kept_together(design)
    scheme = SCHEME_NAMES[design.scheme]
    if (n_labelled := result.dataset.n_labelled) > MAX_SCORED_ROWS:
        scheme += f", on a sample of {MAX_SCORED_ROWS:,} of the {n_labelled:,} labelled rows"
    skips_a_class = not together and not result.fit.outside and 1 in np.bincount(codes[codes >= 0])
    return sentences(
        f"{scheme}: no row is scored by a model that learnt from it.",
        str(together or ""),
        str(result.data.finding(LeakySplit) or "") if design.scheme == "folds" else "",
        internal_note(result),
        truth_note(result),
        "A class of one row is not scored." if skips_a_class else "",
    )


def scored_rows(result: Classification) -> str:
    if result.fit.outside:
        return "outside rows"
    return "held-out rows" if result.fit.holds_rows_out else "rows"


def repeated_subject_note(result: Classification) -> str:
    found = repeated_subject(result)
    return f"{found} Change “{GROUP.label}”, under Evaluate." if found else ""


def _why_so_few(result: Classification, scores: Scores) -> str:
    by_dominance = (scores.held.prediction.sets.sum(axis=1) == 1).mean()
    if result[DECIDE] != "coverage" or not scores.acts.decided.mean() < _FEW_ANSWERS <= by_dominance:
        return ""
    within = " of each class" if result[BY_CLASS] else ""
    return f"It holds back so as to keep the true class for {100 * result[COVERAGE]:g}%{within}."


def trust_line(result: Classification, is_brief: bool = False) -> str:
    """What is predicted, how often it is answered and how often wrongly, and what else the test shows.

    is_brief: of the rest, only what is a reason for caution.
    """
    target = result.dataset.target
    subject = f"Predicting “{result.data.title(target)}”" if target else "Predicting the labels' class"
    try:
        scores = scores_of(result)
    except InputError as error:
        return f"{subject}. It could not be tested on held-out rows, so do not rely on it. {error}"
    holds_out = result.fit.holds_rows_out
    opening = f"{subject}, on {tested_on(result)}." if holds_out else f"{subject}. {UNTESTED}"
    headline = answered(scores)
    findings = findings_of(scores)
    if is_brief:
        told: list[object] = [headline.overall, _why_so_few(result, scores), headline.mostly_wrong]
        warnings = [each for each in findings if each.is_warning]
        told += [_NO_BETTER if isinstance(each, VersusGuessing) else each for each in warnings]
        told += brief_flaws(result)
    else:
        together = kept_together(result.fit.design) if holds_out and not result.fit.other else None
        # That it beats guessing goes without saying here.
        notable = [each for each in findings if each.is_warning or not isinstance(each, VersusGuessing)]
        told = [headline, together or "", *notable, *flaws_of(result)]
    return sentences(opening, *map(str, told), truth_note(result), repeated_subject_note(result))


def decision_rule_note(result: Classification) -> str:
    """Names the rule of decision, unless it only keeps what is not ruled out."""
    rule = result[DECIDE]
    if rule != "coverage":
        return "" if rule == "dominance" else f"Decisions follow the rule “{DECISION_RULES[rule]}”."
    within = " of each class" if result[BY_CLASS] else ""
    return sentences(
        "A case is answered when only one class is kept for it. Classes are kept so that the true one is "
        f"among them for about {100 * result[COVERAGE]:g}% of cases{within}, or more.",
        _small_classes_note(result) if result[BY_CLASS] else "",
        "That is an average over cases like these: "
        "it promises nothing of one case, or of another population.",
    )


def _small_classes_note(result: Classification) -> str:
    small = {str(name) for name in getattr(result.model, "small_classes_", ())}
    titles = dict(zip(result.data.classes, result.titles, strict=True))
    named = [f"“{title}”" for name, title in titles.items() if name in small]
    if len(named) > 1:
        return (
            f"The small classes ({first_few(named, 4)}) have too few rows for that, so theirs may be lower."
        )
    return f"{named[0]} has too few rows for that, so its coverage may be lower." if named else ""


def _move(before: float, after: float, digits: str) -> str:
    start = format(before, digits)
    end = format(after, digits)
    return f"stays at {start}" if start == end else f"goes from {start} to {end}"


def _change(result: Classification, before: Scores, after: Scores) -> str:
    if uses_a_loss(result):
        first = f"mean loss {_move(before.mean_loss.value, after.mean_loss.value, '.3f')}"
    else:
        first = f"error {_move(before.error.value, after.error.value, '.1%')}"
    return f"held-out {first}, and log loss {_move(before.log_loss.value, after.log_loss.value, '.3f')}"


def cost_of_settings(result: Classification) -> str | None:
    """What the user's settings cost against the suggested ones; None if they are the same."""
    result = on_its_own_rows(result)
    suggested = result.method.build(result.setup.without(*result.method.tuned))
    if digest(suggested) == digest(clone(result.model)):
        return None
    try:
        change = _change(result, scores_of(with_estimator(result, suggested)), scores_of(result))
    except InputError:
        return "These are not the suggested settings."
    return f"From the suggested settings to yours, {change}."


def offer_of(result: Classification, key: str) -> str:
    """Why the method with that key is worth a try; blank unless it is clearly better on the same rows."""
    result = on_its_own_rows(result)
    method = result.task.methods[key]
    try:
        own = scores_of(result)
        rival = with_estimator(result, method.build(result.setup.at_defaults()), method)
        other = scores_of(rival)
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
