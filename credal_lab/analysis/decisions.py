"""The controls that turn a classifier's masses into decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from credal_lab.analysis.verdicts import NO_EVIDENCE, NO_EVIDENCE_NAME, Verdicts, distinct_outcomes
from credal_lab.charts.style import CONFLICT, IGNORANCE, INK, set_colour
from credal_lab.inputs.setup import THE_CLASSES
from credal_lab.settings.cells import NumberTable
from credal_lab.settings.controls import Choice, Declared, Flag, Number
from credal_lab.settings.values import encode
from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.belief.decisions import LOSS_RULES, decide, loss_matrix, most_plausible
from evcore.belief.masses import Masses
from evcore.classify._conformal import covering_sets
from evcore.classify.base import Prediction

if TYPE_CHECKING:
    from credal_lab.analysis.classification import Classification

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
_UNKNOWN_CLASS = "unknown class"
_REJECTED = "rejected"


def _rules(result: Classification[Any]) -> dict[str, str]:
    lacking = [] if result.lists_subsets else list(LOSS_RULES)
    if not result.method.gives_coverage:
        lacking.append("coverage")
    return {key: text for key, text in DECISION_RULES.items() if key not in lacking}


def uses_a_loss(result: Classification[Any]) -> bool:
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
        when=lambda result: uses_a_loss(result) and result[allowed_by],
    )


DECIDE = Choice(
    "decide",
    "Decision rule",
    "How masses become a decision. The rules that use a loss can also reject a case or call it unknown.",
    default=lambda result: "coverage" if result.method.gives_coverage else "dominance",
    options=_rules,
)
COVERAGE = Number(
    "coverage",
    "Coverage",
    "How often the set should hold the true class. More coverage needs larger sets.",
    default=0.95,
    low=0.5,
    high=0.99,
    step=0.01,
    allowed=(0.01, 1.0),
    when=lambda result: result[DECIDE] == "coverage",
)
BY_CLASS = Flag(
    "by_class",
    "For each class",
    "Holds within each true class, so that a rare one is not sacrificed. A class with few rows is then "
    "kept for nearly every case.",
    default=False,
    when=lambda result: result[DECIDE] == "coverage",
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
    when=uses_a_loss,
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
    when=uses_a_loss,
)
REJECT_COST = _cost("reject_cost", "Cost of rejecting", "The loss for passing a case on.", 0.2, REJECT)
LOSS = NumberTable(
    "loss",
    "Losses",
    "What it costs to decide the row's class when the column's class is true.",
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


def rule_note(result: Classification[Any]) -> str:
    """Names the rule of decision, unless it only keeps what is not ruled out."""
    rule = result[DECIDE]
    if rule != "coverage":
        return "" if rule == "dominance" else f"Decisions follow the rule “{DECISION_RULES[rule]}”."
    within = " of each class" if result[BY_CLASS] else ""
    return (
        f"Sets aim to hold the true class for at least {100 * result[COVERAGE]:g}% of cases{within}. "
        "That is an average over cases like these: it promises nothing of one case, or of another population."
    )


@dataclass(frozen=True, eq=False)
class Acts:
    """chosen: (n, acts) booleans, the classes first and then the `others`. losses: (acts, true classes)."""

    chosen: Array
    others: list[str]
    losses: Array
    plausibility: Array

    @property
    def n_classes(self) -> int:
        return self.losses.shape[1]

    @cached_property
    def choice(self) -> Array:
        """The one act that is scored: of those chosen, the most plausible class comes first."""
        preference = np.pad(self.plausibility + 1, [(0, 0), (0, len(self.others))])
        return np.where(self.chosen, preference, -1).argmax(axis=1)

    @property
    def blank(self) -> Array:
        return self.chosen.sum(axis=1) == 0

    @property
    def undecided(self) -> Array:
        return (self.chosen.sum(axis=1) > 1) & (self.choice < self.n_classes)

    @property
    def decided(self) -> Array:
        """Whether just one class is named."""
        return (self.chosen.sum(axis=1) == 1) & (self.choice < self.n_classes)

    @property
    def rejected(self) -> Array:
        return (self.choice == len(self.losses) - 1) & (_REJECTED in self.others)

    @property
    def not_ruled_out(self) -> Array:
        return self.chosen[:, : self.n_classes] | (self.blank | self.rejected)[:, None]

    def wrong(self, truth: Array) -> Array:
        return self.blank | ((self.choice != truth) & ~self.rejected)

    def loss(self, truth: Array) -> Array:
        """Naming nothing, for want of evidence, costs as much as the worst class."""
        worst = self.losses[: self.n_classes].max(axis=0)
        return np.where(self.blank, worst[truth], self.losses[self.choice, truth])


def acts_of(result: Classification[Any], prediction: Prediction) -> Acts:
    n_classes = len(result.titles)
    rule = result[DECIDE]
    others: list[str] = []
    losses = loss_matrix(n_classes)
    if rule in LOSS_RULES:
        others = [act for act, flag in ((_UNKNOWN_CLASS, UNKNOWN), (_REJECTED, REJECT)) if result[flag]]
        losses = _losses_of_all_acts(result)
        chosen = decide(_masses_to_decide_on(result, prediction), rule, losses, result[PESSIMISM])
    elif rule == "plausibility":
        chosen = most_plausible(prediction.interval.plausibility)
    elif rule == "coverage" and prediction.p_values is not None:
        chosen = covering_sets(prediction.p_values, result[COVERAGE], result[BY_CLASS])
    else:
        chosen = prediction.sets.copy()
    names_only_classes = ~chosen[:, n_classes:].any(axis=1)
    chosen[names_only_classes & (prediction.interval.ignorance >= NO_EVIDENCE)] = False
    return Acts(chosen, others, losses[:, :n_classes], prediction.interval.plausibility)


def decisions(result: Classification[Any], prediction: Prediction) -> Verdicts:
    acts = acts_of(result, prediction)
    n_classes = acts.n_classes
    outcomes, codes = distinct_outcomes(acts.chosen)
    looks = [
        _look(result, row[:n_classes], np.compress(row[n_classes:], acts.others).tolist()) for row in outcomes
    ]
    names, tints = zip(*looks, strict=True)
    return Verdicts(codes, outcomes[:, :n_classes], list(names), list(tints))


def _losses_of_all_acts(result: Classification[Any]) -> Array:
    n_classes = len(result.titles)
    reject_cost = result[REJECT_COST] if result[REJECT] else None
    unknown_cost = result[UNKNOWN_COST] if result[UNKNOWN] else None
    losses = loss_matrix(n_classes, reject_cost, unknown_cost)
    losses[:n_classes, :n_classes] = _losses(result)
    return losses


def _masses_to_decide_on(result: Classification[Any], prediction: Prediction) -> Masses:
    masses = prediction.masses
    assert masses is not None, "These rules are only offered where masses are listed."
    if result[UNKNOWN] and result.method.conflict_is_novelty:
        return _with_conflict(masses, prediction.interval.conflict)
    return masses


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
    return NO_EVIDENCE_NAME, INK
