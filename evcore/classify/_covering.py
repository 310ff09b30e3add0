"""Sets that do not sacrifice a rare class, for classifiers that can judge their own rows held out."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import is_word
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._conformal import LEAST_ROWS, CalibrationScores, covering_sets
from evcore.classify._exponents import lags_of
from evcore.classify.base import EvidentialClassifier, Prediction

# Of the commonest class's rows. With fewer, a class is outvoted by its rarity alone.
_RARE = 2 / 3
_USUAL_COVERAGE = 0.9
# Further behind, a plausibility is lost in rounding.
MAX_LAG = 30.0


def has_a_rare_class(labels: Masses) -> bool:
    support = class_support(labels)
    said = support.sum(axis=1)
    sizes = (support[said > 0] / said[said > 0, None]).sum(axis=0)
    if sizes.sum() < LEAST_ROWS:
        return False  # So few rows could calibrate nothing, and every class would be kept.
    return bool(((sizes > 0) & (sizes < _RARE * sizes.max())).any())


class CoveringClassifier(EvidentialClassifier):
    """A subclass supplies `_held_out`. coverage_: that of its usual sets, or None for interval dominance."""

    coverage_: float | None

    def _held_out(self) -> tuple[Array, Array]:
        """(rows, c) each: ln pl of some training rows, each judged held out, and their labels' shares."""
        raise NotImplementedError

    @property
    def _has_its_own_sets(self) -> bool:
        return type(self).predict_set is not CoveringClassifier.predict_set

    def usual_coverage(self, labels: Masses) -> float | None:
        return _USUAL_COVERAGE if not self._has_its_own_sets and has_a_rare_class(labels) else None

    def suit_sets_to(self, labels: Masses) -> None:
        self.coverage_ = self.usual_coverage(labels)
        # Left until it is needed, as the members of a fusion never give sets.
        self._scores: CalibrationScores | None = None

    @property
    def _calibration(self) -> CalibrationScores:
        if self._scores is None:
            logs, support = self._held_out()
            self._scores = CalibrationScores(np.minimum(lags_of(logs), MAX_LAG), support)
        return self._scores

    @property
    def small_classes_(self) -> Array:
        return self.classes_[self._calibration.is_small]

    @property
    def greatest_lags(self) -> Array:
        """(c,): how far each class's ln pl may lie behind the best, and `predict_set` keep it for that."""
        if self.coverage_ is None:
            return np.zeros(len(self.classes_))
        return self._calibration.greatest_lags(self.coverage_, MAX_LAG)

    def _p_values(self, found: Prediction) -> Array:
        plausibility = found.interval.plausibility
        floor = plausibility.max(axis=1, keepdims=True) * np.exp(-2 * MAX_LAG)
        lags = np.minimum(lags_of(np.log(np.maximum(plausibility, floor))), MAX_LAG)
        p_values = self._calibration.p_values(lags)
        p_values[found.sets] = 1
        return p_values

    def prediction(self, X: ArrayLike, with_masses: bool = True) -> Prediction:
        found = super().prediction(X, with_masses)
        return found if self.coverage_ is None else replace(found, p_values=self._p_values(found))

    def predict_set(
        self, X: ArrayLike, coverage: float | str | None = "auto", by_class: bool = True
    ) -> Array:
        """(n, c) booleans: the classes that no other dominates, and any more that `coverage` needs.

        The sets then hold the true class for about that share of new cases or more, within each class unless
        `by_class` is off. None is interval dominance alone, which often rules out a rare class. So "auto" is
        0.9 if, of 20 rows or more, a class had under two thirds of the commonest one's. Otherwise it is None.
        """
        found = self._prediction_by_dominance(X, with_masses=False)
        wanted = self.coverage_ if is_word(coverage, "auto") else coverage
        return found.sets if wanted is None else covering_sets(self._p_values(found), wanted, by_class)
