"""The controls that turn a classifier's masses into decisions."""

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Classification
from credal_lab.analysis.verdicts import Verdicts
from credal_lab.charts.style import CONFLICT, IGNORANCE, INK, set_colour
from credal_lab.inputs.setup import THE_CLASSES
from credal_lab.settings.cells import NumberTable
from credal_lab.settings.context import Declared
from credal_lab.settings.controls import Choice, Flag, Number
from credal_lab.settings.values import encode
from evcore._utils.types import Array
from evcore.belief.decisions import LOSS_RULES, loss_matrix
from evcore.classify.base import Prediction
from evcore.evaluation.rules import (
    NO_EVIDENCE_NAME,
    REJECTED,
    UNKNOWN_CLASS,
    USUAL_REJECT_COST,
    USUAL_UNKNOWN_COST,
    Acts,
    DecisionRule,
    distinct_outcomes,
    rules_for,
    usual_coverage,
    usual_rule,
)

DECISION_RULES = {
    "dominance": "Classes not ruled out",
    "coverage": "Sets of a chosen coverage",
    "plausibility": "Most plausible class",
    "pignistic": "Least average loss (pignistic)",
    "lower": "Least loss at best (optimistic)",
    "upper": "Least loss at worst (pessimistic)",
    "hurwicz": "Between best and worst (Hurwicz)",
}
_MAX_EDITED_CLASSES = 12
_TINTS = {UNKNOWN_CLASS: CONFLICT, REJECTED: IGNORANCE, NO_EVIDENCE_NAME: INK}


def uses_a_loss(result: Classification) -> bool:
    return result[DECIDE] in LOSS_RULES


def _losses(result: Classification) -> Array:
    return LOSS.numbers(result) if result.in_force([LOSS]) else loss_matrix(len(result.titles))


def _greatest_loss(result: Classification) -> float:
    try:
        return max(1.0, float(_losses(result).max()))
    except ValueError:  # A slip in the table is reported with the picture.
        return 1.0


def _cost(
    key: str, label: str, help_: str, default: float, allowed_by: Flag[Classification]
) -> Number[Classification]:
    return Number(
        key,
        label,
        f"{help_} An error costs 1, unless you edit the losses.",
        reads=Classification,
        default=default,
        low=0.0,
        high=_greatest_loss,
        step=0.01,
        allowed=(0.0, 1e9),
        when=lambda result: uses_a_loss(result) and result[allowed_by],
    )


DECIDE = Choice(
    "decide",
    "Decision rule",
    "How masses become a decision. The rules that use a loss can also reject a case or call it unknown.",
    reads=Classification,
    default=lambda result: usual_rule(result.model, result.data),
    options=lambda result: {key: DECISION_RULES[key] for key in rules_for(result.model, result.data)},
)
COVERAGE = Number(
    "coverage",
    "Coverage",
    "How often the set should hold the true class. More coverage needs larger sets.",
    reads=Classification,
    default=lambda result: usual_coverage(result.model, result.data) or DecisionRule.coverage,
    low=0.5,
    high=0.99,
    step=0.01,
    allowed=(0.01, 1.0),
    when=lambda result: result[DECIDE] == "coverage",
)
BY_CLASS = Flag(
    "by_class",
    "For each class",
    "Holds within each true class, so that a rare one is not sacrificed. Off, the sets are smaller, "
    "but may often miss a rare class.",
    reads=Classification,
    default=DecisionRule.by_class,
    when=lambda result: result[DECIDE] == "coverage",
)
PESSIMISM = Number(
    "pessimism",
    "Pessimism",
    "The weight of the worst case against the best.",
    reads=Classification,
    default=DecisionRule.pessimism,
    low=0.0,
    high=1.0,
    step=0.05,
    when=lambda result: result[DECIDE] == "hurwicz",
)
UNKNOWN = Flag(
    "unknown",
    "Allow an unknown class",
    "A case may belong to a class that the data never showed.",
    reads=Classification,
    default=False,
    when=uses_a_loss,
)
UNKNOWN_COST = _cost(
    "unknown_cost",
    "Cost of a false “unknown”",
    "The loss for calling a case of a known class unknown.",
    USUAL_UNKNOWN_COST,
    UNKNOWN,
)
REJECT = Flag(
    "reject",
    "Allow rejection",
    "The model may decline to decide, and pass the case to a person.",
    reads=Classification,
    default=False,
    when=uses_a_loss,
)
REJECT_COST = _cost(
    "reject_cost", "Cost of rejecting", "The loss for passing a case on.", USUAL_REJECT_COST, REJECT
)
LOSS = NumberTable(
    "loss",
    "Losses",
    "What it costs to decide the row's class when the column's class is true.",
    reads=Classification,
    default=lambda result: [list(encode(row)) for row in loss_matrix(len(result.titles))],
    rows=lambda result: [f"decide {title}" for title in result.titles],
    columns=lambda result: result.titles,
    when=lambda result: uses_a_loss(result) and len(result.titles) <= _MAX_EDITED_CLASSES,
    owner=THE_CLASSES,
    place="below",
)
DECISION_CONTROLS: tuple[Declared, ...] = (
    DECIDE,
    COVERAGE,
    BY_CLASS,
    PESSIMISM,
    UNKNOWN,
    UNKNOWN_COST,
    REJECT,
    REJECT_COST,
    LOSS,
)


def rule_of(result: Classification) -> DecisionRule:
    has_losses = uses_a_loss(result)
    return DecisionRule(
        result[DECIDE],
        loss=_losses(result),
        coverage=result[COVERAGE],
        by_class=result[BY_CLASS],
        pessimism=result[PESSIMISM],
        reject_cost=result[REJECT_COST] if has_losses and result[REJECT] else None,
        unknown_cost=result[UNKNOWN_COST] if has_losses and result[UNKNOWN] else None,
        conflict_is_novelty=getattr(result.model, "conflict_is_novelty", False),
    )


def acts_of(result: Classification, prediction: Prediction) -> Acts:
    return rule_of(result).acts(prediction)


def decisions(result: Classification, prediction: Prediction) -> Verdicts:
    acts = acts_of(result, prediction)
    n_classes = acts.n_classes
    outcomes, codes = distinct_outcomes(acts.chosen)
    plausibilities = pd.DataFrame(acts.plausibility).groupby(codes).mean().to_numpy()
    names = []
    tints = []
    for outcome, plausibility in zip(outcomes, plausibilities, strict=True):
        classes = outcome[:n_classes]
        others = np.compress(outcome[n_classes:], acts.others).tolist()
        named = [result.set_title(classes, plausibility), *others] if classes.any() else others
        names.append(" or ".join(named) or NO_EVIDENCE_NAME)
        tints.append(set_colour(classes) if classes.any() else _TINTS[next(iter(others), NO_EVIDENCE_NAME)])
    return Verdicts(codes, outcomes[:, :n_classes], names, tints)
