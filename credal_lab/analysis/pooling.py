"""Several sources for the same rows, and what each rule makes of them."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from credal_lab.analysis.analysis import Analysis
from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.parallel import long_work
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.belief.combination import RULE_NAMES, combine
from evcore.belief.decisions import most_plausible, undominated
from evcore.belief.distance import distance
from evcore.belief.masses import Masses
from evcore.belief.weights import Interval
from evcore.classify.base import Prediction
from evcore.classify.source_combiner import SourceCombiner
from evcore.evaluation.intervals import is_above_zero

LEARNT = "learnt"
POOLING_RULES = {LEARNT: "Learnt weights"} | {
    rule: name for rule, name in RULE_NAMES.items() if rule != "conjunctive"
}
# To be called the dissenter, a source must contradict the others this many times as often as the next does.
_STANDS_APART = 1.15
# So many products take about a second.
_QUICK_PRODUCTS = 2e8
# PCR6's compiled loop takes this many in the time of one.
_PCR6_SPEED = 3


@dataclass(frozen=True, eq=False)
class Testimony:
    """One source's masses for each row in use. They are vacuous where it has no result."""

    name: str
    masses: Masses
    has_result: Array
    digest: str


@dataclass(frozen=True, eq=False)
class Panel:
    """The sources, with what their weights are learnt from. labels: None if no class is known."""

    sources: Sequence[Testimony]
    labels: Masses | None
    groups: Array | None
    seed: int
    digest: str

    @property
    def names(self) -> list[str]:
        return [source.name for source in self.sources]

    @property
    def masses(self) -> list[Masses]:
        return [source.masses for source in self.sources]

    @property
    def classes(self) -> list[str]:
        return [str(name) for name in self.sources[0].masses.classes]

    @property
    def has_result(self) -> Array:
        return np.any([source.has_result for source in self.sources], axis=0)

    @remembered
    def learnt(self) -> tuple[SourceCombiner, Array]:
        """The combiner of all rows, and each row's weights, which were learnt without it."""
        assert self.labels is not None
        return long_work(_learn, self.masses, self.labels, self.groups, self.seed)

    def as_counted(self, rule: str, rows: Array | slice) -> list[Masses]:
        """The sources as the rule takes them, before the user's discounts."""
        given = [masses[rows] for masses in self.masses]
        if rule != LEARNT:
            return given
        combiner, weights = self.learnt()
        return combiner.weigh(given, weights[rows])


def _learn(
    sources: list[Masses], labels: Masses, groups: Array | None, seed: int
) -> tuple[SourceCombiner, Array]:
    combiner = SourceCombiner().fit(sources, labels)
    return combiner, combiner.held_out_weights(sources, labels, groups, seed)


def _pool(sources: list[Masses], rule: str) -> Prediction:
    report("Pooling the sources", 0)
    masses = combine(sources, rule, total_conflict="ignorance")
    report("Pooling the sources", 0.5)
    return as_prediction(masses, combine(sources, "conjunctive").mass(()))


def as_prediction(masses: Masses, conflict: Array) -> Prediction:
    """A row of total conflict has no evidence left, and the others are none the worse."""
    normal = masses.normalize(total_conflict="ignorance")
    interval = Interval.of(normal, conflict)
    return Prediction(interval, undominated(interval.belief, interval.plausibility), normal)


class Pooling(BaseEstimator):
    """rates: the user's discount of each source. It follows any learnt weight, which would else undo it."""

    def __init__(self, panel: Panel, rates: Sequence[float], rule: str) -> None:
        self.panel = panel
        self.rates = rates
        self.rule = rule

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)

    @property
    def has_result(self) -> Array:
        return self.panel.has_result

    @property
    def rule_of_combination(self) -> str:
        return "dempster" if self.rule == LEARNT else self.rule

    def by(self, rule: str) -> "Pooling":
        return Pooling(self.panel, self.rates, rule)

    @property
    def unweighted(self) -> "Pooling":
        """Learnt weights silence a source that disagrees, and so hide the conflict that it causes."""
        return self.by("dempster") if self.rule == LEARNT else self

    def is_quick(self, n_rows: int) -> bool:
        counts = [len(masses.focal) for masses in self.panel.masses]
        n_subsets = 2 ** len(self.panel.classes)
        by_pairs = min(math.prod(counts), n_subsets * sum(counts))
        costs = {
            "pcr6": math.prod(counts) // _PCR6_SPEED,
            "cautious": n_subsets * len(counts) * len(self.panel.classes),
        }
        costs |= {"disjunctive": by_pairs, "dubois_prade": by_pairs}
        return costs.get(self.rule, 0) * n_rows <= _QUICK_PRODUCTS

    @remembered
    def pooled(self, rows: Array | None = None) -> Prediction:
        counted = self.panel.as_counted(self.rule, slice(None) if rows is None else rows)
        sources = [
            each.discount(rate) if rate else each for each, rate in zip(counted, self.rates, strict=True)
        ]
        return long_work(_pool, sources, self.rule_of_combination)


def is_pooled(result: Analysis) -> bool:
    return isinstance(result.model, Pooling)


def pooling_of(result: Analysis) -> Pooling:
    assert is_pooled(result)
    return result.model


@dataclass(frozen=True, eq=False)
class Disagreement:
    """For each pair of sources and each row, (s, s, n), with NaN where that cannot be said.

    distances: Jousselme's. contradictions: 1 where they have no first choice in common.
    """

    distances: Array
    contradictions: Array

    @cached_property
    def between(self) -> Array:
        """(s, s): the mean distances."""
        return _mean(self.distances, 2)

    @cached_property
    def from_the_others(self) -> Array:
        return _mean(self.between, 1)

    @cached_property
    def contradicting(self) -> Array:
        """(s,): how often each contradicts another."""
        return _mean(_mean(self.contradictions, 2), 1)

    @cached_property
    def dissenter(self) -> int | None:
        """By its choices, since a source that is only vague is far from the others too."""
        comparable = np.flatnonzero(~np.isnan(self.contradicting))
        if len(comparable) < 3:
            return None
        second, first = comparable[np.argsort(self.contradicting[comparable], kind="stable")[-2:]]
        by_row = _mean(self.contradictions, 1)
        leads = (by_row[first] - by_row[second])[~np.isnan(by_row[[first, second]]).any(axis=0)]
        stands_apart = self.contradicting[first] > _STANDS_APART * self.contradicting[second]
        return int(first) if stands_apart and len(leads) > 1 and is_above_zero(leads, None) else None


def _mean(values: Array, axis: int) -> Array:
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)


@remembered
def disagreement(panel: Panel, rows: Array) -> Disagreement:
    masses = [each[rows] for each in panel.masses]
    firsts = [most_plausible(each.contour()) for each in masses]
    distances, contradictions = np.full((2, len(masses), len(masses), len(rows)), np.nan)
    for a, b in combinations(range(len(masses)), 2):
        both_speak = (panel.sources[a].has_result & panel.sources[b].has_result)[rows]
        distances[a, b] = distances[b, a] = np.where(both_speak, distance(masses[a], masses[b]), np.nan)
        both_choose = ~firsts[a].all(axis=1) & ~firsts[b].all(axis=1)
        differ = ~(firsts[a] & firsts[b]).any(axis=1)
        contradictions[a, b] = contradictions[b, a] = np.where(both_choose, differ, np.nan)
    return Disagreement(distances, contradictions)


def panel_of(sources: Sequence[Testimony], labels: Masses | None, groups: Array | None, seed: int) -> Panel:
    return Panel(sources, labels, groups, seed, digest(sources, labels, groups, seed))
