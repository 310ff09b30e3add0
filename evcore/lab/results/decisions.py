"""The controls that turn a classifier's masses into decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from evcore._types import Array
from evcore.belief.decisions import LOSS_RULES, decide, loss_matrix, most_plausible
from evcore.belief.masses import Masses
from evcore.classify.base import Prediction
from evcore.lab.charts.style import CONFLICT, IGNORANCE, INK, set_colour
from evcore.lab.inputs.setup import THE_CLASSES
from evcore.lab.results.verdicts import NO_EVIDENCE, Verdicts, distinct_outcomes
from evcore.lab.settings.cells import NumberTable
from evcore.lab.settings.controls import Choice, Declared, Flag, Number
from evcore.lab.settings.values import encode

if TYPE_CHECKING:
    from evcore.lab.results.classification import Classification

DECISION_RULES = {
    "dominance": "Keep every class not ruled out",
    "plausibility": "Most plausible class",
    "pignistic": "Least average loss (pignistic)",
    "lower": "Least loss at best (optimistic)",
    "upper": "Least loss at worst (pessimistic)",
    "hurwicz": "Between best and worst (Hurwicz)",
}
_MAX_EDITED_CLASSES = 12
_UNKNOWN_CLASS = "unknown class"
_REJECTED = "rejected"


def _rules(result: Classification[Any]) -> dict[str, str]:
    return {
        key: text for key, text in DECISION_RULES.items() if result.lists_subsets or key not in LOSS_RULES
    }


def _uses_a_loss(result: Classification[Any]) -> bool:
    return result[DECIDE] in LOSS_RULES


def _losses(result: Classification[Any]) -> Array:
    return LOSS.numbers(result) if result.in_force([LOSS]) else loss_matrix(len(result.titles))


def _greatest_loss(result: Classification[Any]) -> float:
    try:
        return max(1.0, float(_losses(result).max()))
    except ValueError:  # A slip in the table is reported with the picture.
        return 1.0


def _cost(key: str, label: str, help_: str, default: float, allowed_by: Flag) -> Number:
    return Number(
        key,
        label,
        f"{help_} An error costs 1, unless you edit the losses.",
        default=default,
        low=0.0,
        high=_greatest_loss,
        step=0.01,
        allowed=(0.0, 1e9),
        when=lambda result: _uses_a_loss(result) and result[allowed_by],
    )


DECIDE = Choice(
    "decide",
    "Decision rule",
    "How masses become a decision. The rules that use a loss can also reject a case or call it unknown.",
    default="dominance",
    options=_rules,
)
PESSIMISM = Number(
    "pessimism",
    "Pessimism",
    "The weight of the worst case against the best.",
    default=0.5,
    low=0.0,
    high=1.0,
    step=0.05,
    when=lambda result: result[DECIDE] == "hurwicz",
)
UNKNOWN = Flag(
    "unknown",
    "Allow an unknown class",
    "A case may belong to a class that the data never showed.",
    default=False,
    when=_uses_a_loss,
)
UNKNOWN_COST = _cost(
    "unknown_cost",
    "Cost of a false “unknown”",
    "The loss for calling a case of a known class unknown.",
    0.5,
    UNKNOWN,
)
REJECT = Flag(
    "reject",
    "Allow rejection",
    "The model may decline to decide, and pass the case to a person.",
    default=False,
    when=_uses_a_loss,
)
REJECT_COST = _cost("reject_cost", "Cost of rejecting", "The loss for passing a case on.", 0.2, REJECT)
LOSS = NumberTable(
    "loss",
    "Losses",
    "What it costs to decide the row's class when the column's class is true.",
    default=lambda result: [list(encode(row)) for row in loss_matrix(len(result.titles))],
    rows=lambda result: [f"decide {title}" for title in result.titles],
    columns=lambda result: result.titles,
    when=lambda result: _uses_a_loss(result) and len(result.titles) <= _MAX_EDITED_CLASSES,
    owner=THE_CLASSES,
    place="below",
)
DECISION_CONTROLS: tuple[Declared, ...] = (
    DECIDE,
    PESSIMISM,
    UNKNOWN,
    UNKNOWN_COST,
    REJECT,
    REJECT_COST,
    LOSS,
)


def decisions(result: Classification[Any], prediction: Prediction) -> Verdicts:
    n_classes = len(result.titles)
    extra_acts: list[str] = []
    if result[DECIDE] == "dominance":
        acts = prediction.sets.copy()
    elif result[DECIDE] == "plausibility":
        acts = most_plausible(prediction.interval.plausibility)
    else:
        extra_acts = [act for act, flag in ((_UNKNOWN_CLASS, UNKNOWN), (_REJECTED, REJECT)) if result[flag]]
        acts = _least_loss(result, prediction)
    names_only_classes = ~acts[:, n_classes:].any(axis=1)
    acts[names_only_classes & (prediction.interval.ignorance >= NO_EVIDENCE)] = False

    outcomes, codes = distinct_outcomes(acts)
    looks = [
        _look(result, row[:n_classes], np.compress(row[n_classes:], extra_acts).tolist()) for row in outcomes
    ]
    names, tints = zip(*looks, strict=True)
    return Verdicts(codes, outcomes[:, :n_classes], list(names), list(tints))


def _least_loss(result: Classification[Any], prediction: Prediction) -> Array:
    masses = prediction.masses
    assert masses is not None, "These rules are only offered where masses are listed."
    n_classes = len(result.titles)
    reject_cost = result[REJECT_COST] if result[REJECT] else None
    unknown_cost = result[UNKNOWN_COST] if result[UNKNOWN] else None
    loss = loss_matrix(n_classes, reject_cost, unknown_cost)
    loss[:n_classes, :n_classes] = _losses(result)
    if result[UNKNOWN] and result.method.conflict_is_novelty:
        masses = _with_conflict(masses, prediction.interval.conflict)
    return decide(masses, result[DECIDE], loss, result[PESSIMISM])


def _with_conflict(masses: Masses, conflict: Array) -> Masses:
    values = np.column_stack([conflict, masses.values * (1 - conflict[:, None])])
    focal = np.vstack([np.zeros_like(masses.focal[0]), masses.focal])
    return Masses(values, focal, masses.classes)


def _look(result: Classification[Any], classes: Array, others: list[str]) -> tuple[str, str]:
    """An outcome's name and colour."""
    if classes.any():
        return " or ".join([result.set_title(classes), *others]), set_colour(classes)
    if others:
        return " or ".join(others), CONFLICT if others[0] == _UNKNOWN_CLASS else IGNORANCE
    return "no evidence", INK
