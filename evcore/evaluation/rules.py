"""From what a classifier says of each row to an act: one class, several, or passing the row on."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from evcore._utils.cache import cached_property
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.decisions import LOSS_RULES, decide, loss_matrix, most_plausible
from evcore.belief.masses import Masses
from evcore.classify._conformal import covering_sets
from evcore.classify.base import EvidentialClassifier, Prediction
from evcore.data.prepared import Prepared

Rule = Literal["dominance", "coverage", "plausibility", "pignistic", "lower", "upper", "hurwicz"]
# From this much ignorance on, what is left is too faint to name a class by.
NO_EVIDENCE = 0.999
NO_EVIDENCE_NAME = "no evidence"
UNKNOWN_CLASS = "unknown class"
REJECTED = "rejected"
USUAL_REJECT_COST = 0.2
USUAL_UNKNOWN_COST = 0.5
# Beyond this many classes, methods whose masses fill every subset are read through their closed forms.
_MAX_CLASSES_FOR_ALL_SUBSETS = 8


def lists_subsets(model: Any, n_classes: int) -> bool:
    return not getattr(model, "fills_subsets", False) or n_classes <= _MAX_CLASSES_FOR_ALL_SUBSETS


def usual_coverage(model: Any, data: Prepared) -> float | None:
    """None if on this data it has no sets of a chosen coverage."""
    return model.usual_coverage(data.labels_train) if isinstance(model, EvidentialClassifier) else None


def rules_for(model: Any, data: Prepared) -> list[str]:
    """Those that a classifier can follow on this data."""
    lacking = [] if lists_subsets(model, len(data.classes)) else list(LOSS_RULES)
    if usual_coverage(model, data) is None:
        lacking.append("coverage")
    return [name for name in get_args(Rule) if name not in lacking]


def usual_rule(model: Any, data: Prepared) -> str:
    """The one that its `predict_set` follows."""
    return "dominance" if usual_coverage(model, data) is None else "coverage"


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
        return (self.choice == len(self.losses) - 1) & (REJECTED in self.others)

    @property
    def not_ruled_out(self) -> Array:
        return self.chosen[:, : self.n_classes] | (self.blank | self.rejected)[:, None]

    def wrong(self, truth: Array) -> Array:
        return self.blank | ((self.choice != truth) & ~self.rejected)

    def loss(self, truth: Array) -> Array:
        """Naming nothing, for want of evidence, costs as much as the worst class."""
        worst = self.losses[: self.n_classes].max(axis=0)
        return np.where(self.blank, worst[truth], self.losses[self.choice, truth])


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """name: a `Rule`. loss: (c, c), by decision and true class.

    A cost of None bars that act. conflict_is_novelty: the model's conflict speaks for an unknown class.
    """

    name: str
    loss: Array | None = None
    coverage: float = 0.95
    by_class: bool = True
    pessimism: float = 0.5
    reject_cost: float | None = None
    unknown_cost: float | None = None
    conflict_is_novelty: bool = False

    @property
    def uses_a_loss(self) -> bool:
        return self.name in LOSS_RULES

    def acts(self, prediction: Prediction) -> Acts:
        interval = prediction.interval
        n_classes = interval.belief.shape[1]
        costs = {UNKNOWN_CLASS: self.unknown_cost, REJECTED: self.reject_cost}
        others = [act for act, cost in costs.items() if cost is not None]
        losses = loss_matrix(n_classes, self.reject_cost, self.unknown_cost)
        if self.loss is not None:
            losses[:n_classes, :n_classes] = self.loss
        chosen = self._chosen(prediction, losses)
        names_only_classes = ~chosen[:, n_classes:].any(axis=1)
        chosen[names_only_classes & (interval.ignorance >= NO_EVIDENCE)] = False
        return Acts(chosen, others, losses[:, :n_classes], interval.plausibility)

    def _chosen(self, prediction: Prediction, losses: Array) -> Array:
        if self.uses_a_loss:
            masses = prediction.masses
            assert masses is not None, "These rules are only offered where masses are listed."
            if self.conflict_is_novelty and self.unknown_cost is not None:
                masses = _with_conflict(masses, prediction.interval.conflict)
            return decide(masses, self.name, losses, self.pessimism)
        if self.name == "plausibility":
            return most_plausible(prediction.interval.plausibility)
        if self.name == "coverage" and prediction.p_values is not None:
            return covering_sets(prediction.p_values, self.coverage, self.by_class)
        return prediction.sets.copy()


def _with_conflict(masses: Masses, conflict: Array) -> Masses:
    values = np.column_stack([conflict, masses.values * (1 - conflict[:, None])])
    focal = np.vstack([np.zeros_like(masses.focal[0]), masses.focal])
    return Masses(values, focal, masses.classes)


def distinct_outcomes(chosen: Array) -> tuple[Array, Array]:
    """The distinct rows, single choices first and the empty one last, and each row's position among them."""
    outcomes, codes = sets.distinct(chosen)
    sizes = np.where(outcomes.any(axis=1), outcomes.sum(axis=1), np.inf)
    order = np.argsort(sizes, kind="stable")
    return outcomes[order], np.argsort(order)[codes]
