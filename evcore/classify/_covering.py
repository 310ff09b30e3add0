"""Sets that do not sacrifice a rare class, calibrated on a classifier's own rows, held out."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.checks import is_word
from evcore._utils.gaps import gap_rule
from evcore._utils.parallel import long_work
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._conformal import LEAST_ROWS, CalibrationScores, covering_sets
from evcore.classify._exponents import lags_of
from evcore.classify._folds import usable_folds
from evcore.classify._frames import take
from evcore.classify._training import fit_without, with_tuned_parameters
from evcore.classify.base import EvidentialClassifier, Prediction
from evcore.errors import InputError

# Of the commonest class's rows. With fewer, a class is outvoted by its rarity alone.
_RARE = 2 / 3
_USUAL_COVERAGE = 0.9
# Further behind, a plausibility is lost in rounding.
MAX_LAG = 30.0
# Half the work of five. Their models are a little weaker, which errs towards larger sets.
_N_FOLDS = 3
# Of each class. They fix its coverage to about two points, so a large table needs only one fold.
_ENOUGH_ROWS = 200


def has_a_rare_class(labels: Masses) -> bool:
    support = class_support(labels)
    sizes = 1 / np.maximum(support.sum(axis=1), np.finfo(float).tiny) @ support
    if sizes.sum() < LEAST_ROWS:
        return False  # So few rows could calibrate nothing, and every class would be kept.
    return bool(((sizes > 0) & (sizes < _RARE * sizes.max())).any())


class CoveringClassifier(EvidentialClassifier):
    """A subclass supplies `_held_out`. coverage_: that of its usual sets, or None for interval dominance."""

    coverage_: float | None = None
    _scores: CalibrationScores | None = None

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

    def _prepare_sets(self, X: Any, labels: Masses) -> None:
        self.suit_sets_to(labels)
        # Left until it is needed, as inner folds and the members of a fusion give no sets.
        self._scores = None

    def _calibrated(self) -> CalibrationScores:
        logs, support = self._held_out()
        return CalibrationScores(np.minimum(lags_of(logs), MAX_LAG), support)

    @property
    def _calibration(self) -> CalibrationScores:
        if self._scores is None:
            self._scores = long_work(self._calibrated)
        return self._scores

    def calibrate(self) -> None:
        if self.coverage_ is not None:
            self._scores = self._calibration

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
        `by_class` is off. None is the published rule, interval dominance, which often rules out a rare
        class. So "auto" is `coverage_`: 0.9 if, of 20 rows or more, a class had under two thirds of the
        commonest one's, and otherwise None.
        """
        found = self.prediction_by_dominance(X, with_masses=False)
        wanted = self.coverage_ if is_word(coverage, "auto") else coverage
        return found.sets if wanted is None else covering_sets(self._p_values(found), wanted, by_class)


class CoveringByRefits(CoveringClassifier):
    """For a method with no cheaper way to hold a row out. It keeps its training rows."""

    _training: tuple[Any, Masses] | None = None

    def _prepare_sets(self, X: Any, labels: Masses) -> None:
        super()._prepare_sets(X, labels)
        self._training = X.copy(), labels

    def _without(self, X: Any, labels: Masses, test: Array) -> EvidentialClassifier:
        trial = with_tuned_parameters(self, self).set_params(gaps=gap_rule(self))
        return fit_without(trial, X, labels, self._groups, test)

    def _held_out(self) -> tuple[Array, Array]:
        if self._training is None:
            raise InputError("A ready-made model has no held-out rows. Give coverage=None.", "coverage")
        X, labels = self._training
        support = class_support(labels)
        tests = usable_folds(support, 0, self._groups, _N_FOLDS) or usable_folds(support, n_folds=_N_FOLDS)
        logs = np.zeros(support.shape)
        is_judged = np.zeros(len(X), dtype=bool)
        for number, test in enumerate(tests):
            # Too few rows may be left to fit. With fewer judged, the sets only grow.
            with part_of("Calibrating the sets", number, len(tests)), suppress(InputError):
                model = self._without(X, labels, test)
                logs[test] = np.vstack(list(model._log_contours(take(X, test))))
                is_judged |= test
            if support[is_judged].sum(axis=0).min() >= _ENOUGH_ROWS:
                break
        return logs[is_judged], support[is_judged]
