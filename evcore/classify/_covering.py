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
# Further behind, a plausibility is lost in rounding.
MAX_LAG = 30.0


def has_a_rare_class(labels: Masses) -> bool:
    sizes = class_support(labels).sum(axis=0)
    if sizes.sum() < LEAST_ROWS:
        return False  # So few rows could calibrate nothing, and every class would be kept.
    return bool(((sizes > 0) & (sizes < _RARE * sizes.max())).any())


class CoveringClassifier(EvidentialClassifier):
    """A subclass supplies `_held_out`."""

    gives_coverage = True
    usual_coverage = 0.9

    def _held_out(self) -> tuple[Array, Array]:
        """(rows, c) each: ln pl of some training rows, each judged held out, and their labels' shares."""
        raise NotImplementedError

    def _prepare_sets(self, labels: Masses) -> None:
        self._has_a_rare_class = has_a_rare_class(labels)
        # Left until it is needed, as the members of a fusion never give sets.
        self._scores: CalibrationScores | None = None

    @property
    def calibration(self) -> CalibrationScores:
        if self._scores is None:
            logs, support = self._held_out()
            self._scores = CalibrationScores(np.minimum(lags_of(logs), MAX_LAG), support)
        return self._scores

    @property
    def small_classes_(self) -> Array:
        return self.classes_[self.calibration.is_small]

    @property
    def greatest_lags(self) -> Array:
        """(c,): how far each class's ln pl may lie behind the best, and `predict_set` keep it for that."""
        if not self._has_a_rare_class:
            return np.zeros(len(self.classes_))
        return self.calibration.greatest_lags(self.usual_coverage, MAX_LAG)

    def prediction(self, X: ArrayLike, with_masses: bool = True) -> Prediction:
        found = self._prediction_by_dominance(X, with_masses)
        plausibility = found.interval.plausibility
        floor = plausibility.max(axis=1, keepdims=True) * np.exp(-2 * MAX_LAG)
        lags = np.minimum(lags_of(np.log(np.maximum(plausibility, floor))), MAX_LAG)
        p_values = self.calibration.p_values(lags)
        p_values[found.sets] = 1
        return replace(found, p_values=p_values)

    def predict_set(
        self, X: ArrayLike, coverage: float | str | None = "auto", by_class: bool = True
    ) -> Array:
        """(n, c) booleans: the classes that no other dominates, and any more that `coverage` needs.

        The sets then hold the true class for about that share of new cases or more, within each class unless
        `by_class` is off. None is interval dominance alone, which often rules out a rare class. So "auto" is
        0.9 if, of 20 rows or more, a class had under two thirds of the commonest one's. Otherwise it is None.
        """
        if is_word(coverage, "auto"):
            coverage = self.usual_coverage if getattr(self, "_has_a_rare_class", False) else None
        if coverage is None:
            return super().predict_set(X)
        p_values = self.prediction(X, with_masses=False).p_values
        assert p_values is not None
        return covering_sets(p_values, coverage, by_class)
