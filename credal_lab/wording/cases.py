"""What a classifier says of one case, in words."""

import numpy as np

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.case import Case
from credal_lab.analysis.case_context import BASE_RATE, Pieces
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
_LEAST_LEAD = 0.01


def case_sentence(result: Classification, case: Case, prediction: Prediction, pieces: Pieces | None) -> str:
    interval = prediction.interval
    verdicts = result.verdicts(prediction)
    kept = prediction.sets[0]
    decision = ""
    if result[DECIDE] == "coverage":
        kept = verdicts.members[0]
    elif result.task.rule_note(result) and verdicts.names[0] != NO_EVIDENCE_NAME:
        decision = f"The decision is “{verdicts.names[0]}”. {result.task.rule_note(result)}"
    if interval.ignorance[0] >= NO_EVIDENCE:
        return sentences("There is no evidence about this case, so no class is named.", decision)
    if rule_of(result).conflict_is_novelty and interval.conflict[0] >= _NEARLY_TOTAL:
        return sentences("The case fits none of the known classes: it may be of a new kind.", decision)
    try:
        held = scores_of(result).held
    except InputError:
        held = None
    best = int(interval.plausibility[0].argmax())
    is_overruled = uses_a_loss(result) and verdicts.members[0].any() and not verdicts.members[0, best]
    names = [result.titles[k] for k in np.flatnonzero(kept)]
    finding = _classes_kept(names)
    has_a_favourite = undominated(interval.belief, interval.plausibility).sum() == 1
    if result[DECIDE] == "coverage" and len(names) > 1 and has_a_favourite:
        rivals = first_few([name for name in names if name != result.titles[best]], 3)
        finding = f"The evidence favours {result.titles[best]}, but not enough to rule out {rivals}."
    return sentences(
        decision,
        "Here that rule goes against the most plausible class." if is_overruled else "",
        finding,
        _support(result, best, interval),
        _track_record(held, case, interval) if result.fit.holds_rows_out else "",
        _doubts(held, interval),
        _strongest(result, best, pieces),
    )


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


def _track_record(held: HeldOut | None, case: Case, interval: Interval) -> str:
    if held is None:
        return "No held-out rows were available to test such a claim."
    band = confidence_bins(probabilities_of(interval).max(axis=1))[0]
    alike = (confidence_bins(held.confidence) == band) & ~held.blank & (held.rows != case.origin)
    this_sure = f"this sure (a confidence of {band_name(band)})"
    if not alike.any():
        return f"No other held-out row was {this_sure}, so such a claim is untested."
    right = held.best_is_right[alike]
    count = f"{right.sum():,} in {len(right):,}"
    return f"Of held-out rows {this_sure}, the first choice was right for {count} ({percent(right.mean())})."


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


def _strongest(result: Classification, best: int, pieces: Pieces | None) -> str:
    # Where each piece only speaks against its own class, none is in favour of anything.
    if pieces is None or rule_of(result).conflict_is_novelty:
        return ""
    if pieces.waterfalls:
        names = pieces.waterfalls[0].names
        lead = np.where(np.array(names) == BASE_RATE, 0, pieces.waterfalls[0].weights)
    else:
        assert pieces.masses is not None
        contour = pieces.masses.contour()
        names, lead = pieces.names, contour[:, best] - np.delete(contour, best, axis=1).max(axis=1)
    found = []
    if lead.max() > _LEAST_LEAD:
        found.append(f"Most in favour of {result.titles[best]}: {names[int(lead.argmax())]}.")
    if lead.min() < -_LEAST_LEAD:
        found.append(f"Most against: {names[int(lead.argmin())]}.")
    return sentences(*found)


def held_out_note(result: Classification, case: Case) -> str:
    if case.origin is None or not result.fit.is_held_out(np.array([case.origin]))[0]:
        return ""
    context = result.fit.case_context(case)
    settings = result.method.settings_of(context.fold.model) if context else ""
    return sentences(
        "This comes from a model fitted without the row, and others of its fold; the maps use every row.",
        f"That model has {settings}." if settings else "",
    )


def case_remarks(result: Classification, case: Case) -> list[str]:
    remarks = []
    if case.position is not None and result.data.codes[case.position] >= 0:
        remarks.append(f"Its recorded class is {result.titles[result.data.codes[case.position]]}.")
    remarks.append(held_out_note(result, case))
    if result[DECIDE] == "coverage":
        remarks.append(result.task.rule_note(result))
    return [*remarks, NO_CONFIDENCE_INTERVAL, result.method.case_remark]
