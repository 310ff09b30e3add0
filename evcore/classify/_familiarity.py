"""How far a case lies from the training rows, against how far those lie from each other."""

from typing import Any

import numpy as np

from evcore._utils.neighbors import first_copies, nearest
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._folds import group_folds
from evcore.classify._frames import take
from evcore.classify._training import spread_sample

_USUAL_SHARE = 0.99
_MAX_SAMPLE = 5000
# Evidence reaches three times the distance within which 95% of the rows have a neighbour.
_REACH = 3
_NEAR_SHARE = 0.95
# As a share of the data's radius. Crowded rows would leave too short a reach for their own neighbours.
_LEAST_REACH = 0.2
# What all the sources together may still weigh there, which leaves an ignorance of 0.8.
_WEIGHT_AT_REACH = 0.2


def squared_reach(X: Array, to_nearest: Array) -> float:
    """Where tuned evidence must have faded, given each row's squared distance to its nearest source."""
    usual = np.quantile(to_nearest, _NEAR_SHARE) if len(to_nearest) else 0.0
    return float(max(_REACH**2 * usual, _LEAST_REACH**2 * X.var(axis=0).sum())) or 1.0


def least_gamma(n_sources: int, squared_reach: float) -> float:
    """Held-out rows lie among the others, so no likelihood rewards ignorance. This floor on γ keeps it."""
    return float(np.log(n_sources / _WEIGHT_AT_REACH) / squared_reach)


class Familiarity:
    """1 up to the distance within which 99% of the training rows have another, then fading like a Gaussian.

    Each feature counts in its own standard deviations, and a yes-or-no feature in its one step.
    A data frame's text is passed over, and a gap stands for the mean.
    tests: folds of groups, if any. The other row must then lie in another fold.
    """

    def __init__(self, X: Any, tests: list[Array]) -> None:
        values = _numbers(X)
        known = np.ma.masked_invalid(values)
        self._centre = known.mean(axis=0).filled(0)
        low = known.min(axis=0)
        high = known.max(axis=0)
        has_two_values = ((known == low) | (known == high)).all(axis=0)
        spread = np.ma.where(has_two_values, high - low, known.std(axis=0)).filled(0)
        self._varying = spread > 0
        self._spread = spread[self._varying]
        self._usual = np.inf
        if self._varying.any():
            rows = self._scaled(values)
            self._rows = rows[np.unique(first_copies(rows))]
            squared = _across_folds(rows, tests)
            if not len(squared):
                squared = nearest(self._rows, self._rows[spread_sample(self._rows)], 2)[0][:, 1]
            self._usual = float(np.sqrt(np.quantile(squared, _USUAL_SHARE, method="higher")))

    def _scaled(self, values: Array) -> Array:
        return np.nan_to_num(values - self._centre)[:, self._varying] / self._spread

    def __call__(self, X: Any) -> Array:
        if not self._varying.any():
            return np.ones(len(X))
        # Squares must stay finite, and nothing is left long before this.
        cases = np.clip(self._scaled(_numbers(X)), -1e9, 1e9)
        squared, _ = nearest(self._rows, cases, 1)
        excess = np.maximum(np.sqrt(squared[:, 0]) / self._usual - 1, 0)
        return np.exp(-(excess**2))


def familiarity_of_a_sample(X: Any, labels: Masses, groups: Array | None) -> Familiarity:
    """For models that need no rows otherwise, and should stay as quick. Each class gets an equal share."""
    support = class_support(labels)
    values = np.nan_to_num(_numbers(X))
    likeliest = support.argmax(axis=1)
    by_class = [np.flatnonzero(likeliest == k) for k in np.unique(likeliest)]
    share = _MAX_SAMPLE // len(by_class)
    kept = np.concatenate([rows[spread_sample(values[rows], share)] for rows in by_class])
    tests = [test[kept] for test in group_folds(support, groups)]
    return Familiarity(take(X, kept), [test for test in tests if 0 < test.mean() < 1])


def _across_folds(rows: Array, tests: list[Array]) -> Array:
    """Squared distances to the nearest row of another fold, where that is no copy."""
    parts = [nearest(rows[~test], rows[test][spread_sample(rows[test])], 1)[0][:, 0] for test in tests]
    squared = np.concatenate([np.zeros(0), *parts])
    return squared[squared > 0]


def _numbers(X: Any) -> Array:
    if isinstance(X, np.ndarray):
        return X
    return X.select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
