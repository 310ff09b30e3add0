"""What a model says of one case, in words for someone new to the theory."""

import numpy as np

from evcore._types import Array
from evcore.analysis.case import Case
from evcore.analysis.result import Prediction, Result
from evcore.analysis.verdicts import NO_EVIDENCE, statuses
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses
from evcore.classify.bayes import GeneralizedBayes
from evcore.classify.logistic import EvidentialLogistic

_NEARLY_TOTAL = 0.99


def percent(share: float) -> str:
    """Rounding never turns a doubt into a certainty."""
    return "over 99%" if 0.995 <= share < 1 else "under 1%" if 1e-12 < share < 0.005 else f"{share:.0%}"


def _listed(result: Result, members: Array) -> str:
    *most, last = (result.titles[k] for k in np.flatnonzero(members).tolist())
    return (
        f"{', '.join(most)} and {last}"
        if len(most) < 4
        else f"{len(most) + 1} {'clusters' if result.is_clustering else 'classes'}"
    )


def class_sentence(result: Result, prediction: Prediction) -> str:
    interval = prediction.interval
    belief, plausibility, ignorance, conflict = (part[0] for part in vars(interval).values())
    if ignorance >= NO_EVIDENCE:
        return "There is no evidence about this case, so no class is named."
    if conflict >= _NEARLY_TOTAL and isinstance(result.model, GeneralizedBayes):
        return "The case fits none of the known classes: it may be of a new kind."
    kept, best = undominated(interval.belief, interval.plausibility)[0], int(plausibility.argmax())
    name = result.titles[best]
    opening = (
        f"The evidence points to {name}."
        if kept.sum() == 1
        else f"The evidence cannot decide between {_listed(result, kept)}."
    )
    extent = f" The chance of {name} is at least {belief[best]:.0%} and at most {plausibility[best]:.0%}."
    if f"{belief[best]:.0%}" == f"{plausibility[best]:.0%}":
        extent = f" The chance of {name} is {percent(belief[best])}."
    elif isinstance(result.model, EvidentialLogistic):
        extent += f" The ordinary probability is {percent(plausibility[best] / plausibility.sum())}."
    doubts = [f"much is simply unknown (ignorance {percent(ignorance)})"] * bool(ignorance >= 0.3)
    doubts += [f"the pieces of evidence disagree (conflict {percent(conflict)})"] * bool(conflict >= 0.15)
    return opening + extent + (f" Note that {', and '.join(doubts)}." if doubts else "")


def strongest_pieces(result: Result, prediction: Prediction, names: list[str], parts: Masses | None) -> str:
    if (
        parts is None
        or prediction.interval.ignorance[0] >= NO_EVIDENCE
        or isinstance(result.model, GeneralizedBayes)
    ):
        return ""
    best, contour = int(prediction.interval.plausibility[0].argmax()), parts.contour()
    lead = contour[:, best] - np.delete(contour, best, axis=1).max(axis=1)
    text = (
        f" Most in favour of {result.titles[best]}: {names[int(lead.argmax())]}." if lead.max() > 0.01 else ""
    )
    return text + (f" Most against: {names[int(lead.argmin())]}." if lead.min() < -0.01 else "")


def _oddest(result: Result, case: Case, prediction: Prediction) -> str:
    """The features in which a case is furthest from the usual values of its most plausible cluster."""
    data, k = result.data, int(prediction.interval.plausibility[0].argmax())
    if data.is_matrix or not (peers := result.model.labels_ == k).any():
        return ""
    usual = np.median(data.X[peers], axis=0)
    gaps = np.abs(case.X[0] - usual) * data.encoder.numeric
    own, theirs = data.encoder.to_units(np.vstack([case.X[0], usual]))
    odd = [j for j in np.argsort(-gaps)[:3] if gaps[j] > gaps.max() / 2]
    listed = "; ".join(f"{data.encoder.titles[j]} {own[j]:.4g} against {theirs[j]:.4g}" for j in odd)
    return f" It differs most from {result.titles[k]}, the nearest, in {listed}." if odd else ""


def cluster_sentence(result: Result, case: Case, prediction: Prediction) -> str:
    verdict, interval = statuses(result, masses=prediction.masses), prediction.interval
    members = verdict.members[0]
    if not members.any():
        return (
            f"It is an outlier. Its largest mass, {interval.conflict[0]:.2f}, says that it fits no "
            f"cluster.{_oddest(result, case, prediction)}"
        )
    if members.sum() > 1:
        return f"It lies between {_listed(result, members)}, and the data cannot say which."
    belief, plausibility = interval.belief[0, members][0], interval.plausibility[0, members][0]
    return f"It best fits {verdict.names[0]}, with belief {belief:.2f} and plausibility {plausibility:.2f}."


def remarks_on(result: Result, case: Case) -> str:
    data, remarks = result.data, []
    if not result.is_clustering and case.position is not None and data.codes[case.position] >= 0:
        remarks.append(
            f"Its recorded class is {result.titles[data.codes[case.position]]}, and the model learnt "
            "from this row."
        )
    if isinstance(result.model, EvidentialLogistic):
        remarks.append(
            "Each piece also carries an equal share of how common the classes are, so a feature that says "
            "nothing itself still leans a little towards the commoner class."
        )
    return " ".join(remarks)


def range_warnings(result: Result, case: Case) -> tuple[str, ...]:
    data, found = result.data, []
    known = data.frame if result.is_clustering else data.frame[data.labelled]
    for name, value in case.values.items():
        if not isinstance(value, str) and not (low := known[name].min()) <= value <= (
            high := known[name].max()
        ):
            found.append(
                f"{name} = {value:.5g} lies outside the data, which runs from {low:.5g} to {high:.5g}."
            )
    if found:
        found = [" ".join(found[:3]) + " Check the value and its unit: the model has seen nothing like it."]
    return tuple(found)
