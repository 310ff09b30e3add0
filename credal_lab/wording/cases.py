"""What a model says of one case, in words."""

import numpy as np

from credal_lab.analysis.analysis import Analysis, Classification, is_classification, is_clustering
from credal_lab.analysis.case import Case
from credal_lab.analysis.classification import LEAST_NOTABLE_CONFLICT, rank_among, scores_of
from credal_lab.analysis.decisions import DECIDE, rule_of, uses_a_loss
from credal_lab.phrases import first_few, joined, sentences
from evcore._utils.numerals import percent
from evcore.belief.decisions import undominated
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.errors import InputError
from evcore.evaluation.held_out import HeldOut, probabilities_of
from evcore.evaluation.rules import NO_EVIDENCE, NO_EVIDENCE_NAME
from evcore.evaluation.scores import band_name, confidence_bins

NO_CONFIDENCE_INTERVAL = (
    "The range from belief to plausibility is no confidence interval: it shows what the evidence leaves "
    "open, and not how the result would vary with other rows."
)
_STRIKING_CONFLICT = 0.5
_NEARLY_TOTAL = 0.99
_NOTABLE_IGNORANCE = 0.3
_UNUSUAL_RANK = 0.8
# Between the two greatest probabilities.
LEAST_LEAD = 0.02
CLOSE_CALL = 0.3


def has_evidence(result: Analysis, prediction: Prediction) -> bool:
    """Whether anything speaks for one answer against another."""
    if not is_classification(result):
        return bool(result.verdicts(prediction).sizes[0])
    interval = prediction.interval
    return interval.ignorance[0] < NO_EVIDENCE and not _is_of_a_new_kind(result, interval)


def _is_of_a_new_kind(result: Classification, interval: Interval) -> bool:
    return rule_of(result).conflict_is_novelty and interval.conflict[0] >= _NEARLY_TOTAL


def plain_answer(result: Analysis, case: Case, prediction: Prediction) -> tuple[str, str]:
    """The answer without the theory's terms, and what else is to be said of it."""
    if not is_classification(result):
        return _group(result, case, prediction)
    finding = _finding(result, prediction)
    # Test cases are undecided for other reasons than empty fields, so their record would mislead.
    is_open = case.unknown and result.verdicts(prediction).sizes[0] > 1
    if is_open or not has_evidence(result, prediction):
        return finding, ""
    return finding, _track_record(result, case, prediction.interval)


def _group(result: Analysis, case: Case, prediction: Prediction) -> tuple[str, str]:
    verdicts = result.verdicts(prediction)
    names = [result.titles[k] for k in np.flatnonzero(verdicts.members[0])]
    if not names and case.unknown and is_clustering(result) and result.method.far_rows_are_ignorant:
        return "Its values say too little to name a group.", ""
    if not names:
        return "It resembles none of the groups.", "It may be something new, or hold a slip."
    if len(names) > 1:
        listed = joined(names) if len(names) <= 4 else f"{len(names)} groups"
        return f"Its values cannot decide between {listed}.", ""
    if verdicts.is_sure[0]:
        return f"It belongs with {names[0]}.", ""
    is_chance = is_clustering(result) and result.fit.is_chance
    return (
        f"It only leans to {names[0]}.",
        "The table has no clear groups to be sure of." if is_chance else "",
    )


def case_sentence(result: Classification, case: Case, prediction: Prediction) -> str:
    finding = _finding(result, prediction)
    if not has_evidence(result, prediction):
        return finding
    interval = prediction.interval
    return sentences(
        finding,
        _support(result, int(interval.plausibility[0].argmax()), interval),
        _track_record(result, case, interval) if result.fit.holds_rows_out else "",
        _doubts(_held_out(result), interval),
    )


def in_theory(result: Analysis, case: Case, prediction: Prediction) -> str:
    """What `plain_answer` leaves unsaid."""
    if not is_classification(result):
        return result.task.case_sentence(result, case, prediction)
    interval = prediction.interval
    if not has_evidence(result, prediction):
        return ""
    support = _support(result, int(interval.plausibility[0].argmax()), interval)
    return sentences(support, _doubts(_held_out(result), interval))


def _held_out(result: Classification) -> HeldOut | None:
    try:
        return scores_of(result).held
    except InputError:
        return None


def _finding(result: Classification, prediction: Prediction) -> str:
    interval = prediction.interval
    verdicts = result.verdicts(prediction)
    kept = prediction.sets[0]
    decision = ""
    if result[DECIDE] == "coverage":
        kept = verdicts.members[0]
    elif result.task.rule_note(result) and verdicts.names[0] != NO_EVIDENCE_NAME:
        decision = f"The decision is “{verdicts.names[0]}”. {result.task.rule_note(result)}"
    if _is_of_a_new_kind(result, interval):
        return sentences("The case fits none of the known classes: it may be of a new kind.", decision)
    if not has_evidence(result, prediction):
        return sentences("There is no evidence about this case, so no class is named.", decision)
    shares = probabilities_of(interval)[0]
    best = int(shares.argmax())
    lead = shares[best] - np.delete(shares, best).max()
    is_overruled = uses_a_loss(result) and verdicts.members[0].any() and not verdicts.members[0, best]
    names = [result.titles[k] for k in np.flatnonzero(kept)]
    finding = _classes_kept(names)
    has_a_favourite = undominated(interval.belief, interval.plausibility).sum() == 1
    if len(names) == 1 and lead < CLOSE_CALL:
        finding += " It is a close call."
    elif len(names) > 1 and has_a_favourite and result[DECIDE] == "coverage":
        rivals = first_few([name for name in names if name != result.titles[best]], 3)
        finding = f"The evidence favours {result.titles[best]}, but not enough to rule out {rivals}."
    elif len(names) > 1 and lead >= LEAST_LEAD:
        finding += f" It leans to {result.titles[best]}."
    overruled = "Here that rule goes against the most plausible class." if is_overruled else ""
    return sentences(decision, overruled, finding)


def _classes_kept(names: list[str]) -> str:
    if not names:
        return "The model keeps no class."
    if len(names) == 1:
        return f"The evidence points to {names[0]}."
    listed = joined(names) if len(names) <= 4 else f"{len(names)} classes"
    return f"The evidence cannot decide between {listed}."


def _support(result: Classification, best: int, interval: Interval) -> str:
    name = result.titles[best]
    least = percent(interval.belief[0, best])
    most = percent(interval.plausibility[0, best])
    if least == most:
        return f"Support for {name} is {least}."
    support = f"Support for {name} runs from {least} to {most}."
    if result.method.gives_probability:
        support += f" As a single probability, it is {percent(probabilities_of(interval)[0, best])}."
    return support


def _track_record(result: Classification, case: Case, interval: Interval) -> str:
    held = _held_out(result)
    if held is None:
        return "No held-out rows were available to test such a claim."
    band = confidence_bins(probabilities_of(interval).max(axis=1))[0]
    alike = (confidence_bins(held.confidence) == band) & ~held.blank
    if not result.fit.other:
        alike &= held.rows != case.position
    this_sure = f"this sure (a confidence of {band_name(band)})"
    if not alike.any():
        return f"No other test case was {this_sure}, so such a claim is untested."
    right = held.best_is_right[alike]
    count = f"{right.sum():,} in {len(right):,}"
    return f"Of test cases {this_sure}, the first choice was right for {count} ({percent(right.mean())})."


def _doubts(held: HeldOut | None, interval: Interval) -> str:
    doubts = []
    if interval.ignorance[0] >= _NOTABLE_IGNORANCE:
        doubts.append(f"much is simply unknown (ignorance {percent(interval.ignorance[0])})")
    if interval.conflict[0] >= LEAST_NOTABLE_CONFLICT:
        conflict = f"conflict {percent(interval.conflict[0])}"
        if held is None:
            doubts.append(f"the pieces of evidence disagree ({conflict})")
        elif (rank := rank_among(interval.conflict, held.interval.conflict)[0]) >= _UNUSUAL_RANK:
            rows = "any row" if rank == 1 else f"{percent(rank)} of rows"
            doubts.append(f"the pieces of evidence disagree more than in {rows} ({conflict})")
        elif interval.conflict[0] >= _STRIKING_CONFLICT:
            doubts.append(f"the conflict, {percent(interval.conflict[0])}, is not unusual in this table")
    return f"Note that {', and '.join(doubts)}." if doubts else ""


def which_model(result: Classification, case: Case) -> str:
    """Says which model answered, with the settings that it chose for itself."""
    context = result.fit.case_context(case)
    settings = result.method.settings_of(context.fold.model) if context else ""
    if case.position is not None and result.fit.is_held_out(np.array([case.position]))[0]:
        return sentences(
            "This comes from a model fitted without the row, and others of its fold; the maps use every row.",
            f"That model has {settings}." if settings else "",
        )
    return "This comes from the final model, which also draws the maps." if context else ""


def case_remarks(result: Classification, case: Case) -> list[str]:
    remarks = []
    if case.position is not None and result.data.codes[case.position] >= 0:
        remarks.append(f"Its recorded class is {result.titles[result.data.codes[case.position]]}.")
    remarks.append(which_model(result, case))
    if result[DECIDE] == "coverage":
        remarks.append(result.task.rule_note(result))
    return [*remarks, NO_CONFIDENCE_INTERVAL, result.method.case_remark]
