"""The penalty of a logistic regression: setting it, and choosing it by cross-validation."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from evcore._utils.cache import remembered
from evcore._utils.checks import check_number
from evcore._utils.limits import require_memory
from evcore._utils.progress import part_of
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses
from evcore.classify._folds import group_folds, usable_folds
from evcore.classify._training import minimise, spread_sample

RIDGE_CANDIDATES = (2000.0, 500.0, 200.0, 50.0, 20.0, 5.0, 2.0, 0.5, 0.2, 0.05, 0.02)
_WITHOUT_FOLDS = 2.0
_MAX_ROWS = 5000
# The search ends once the loss has risen this many times in a row.
_PATIENCE = 2
_STEP = "Choosing the penalty"


def inverse_ridge(ridge: Any) -> float:
    """scikit-learn's C, for a summed log loss that is penalised by ridge × ‖β‖² / 2."""
    # An infinite C draws a false warning.
    return 1 / max(check_number("ridge", ridge, 0), 1e-100)


def penalised_regression(ridge: float, **options: Any) -> LogisticRegression:
    return LogisticRegression(C=inverse_ridge(ridge), **options)


def chosen_ridge(estimator: Any, X: Any, labels: Masses, groups: Array | None) -> float:
    """The candidate with the least five-fold log loss, for a regression or a pipeline that ends in one."""
    features = X
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        features = clone(estimator[:-1]).fit_transform(X, labels.contour().argmax(axis=1))
    dense = features.toarray() if issparse(features) else features
    return _best_ridge(np.asarray(dense, dtype=float), labels, groups)


class _Folds:
    """One regression for each fold, fitted together: separate fits would take ten times as long."""

    def __init__(self, features: Array, support: Array, tests: list[Array]) -> None:
        self._design = np.vstack([(features - features.mean(axis=0)).T, np.ones(len(features))])
        is_test = np.array(tests)[:, None, :]
        self._learnt = support.T * ~is_test
        self._tested = support.T * is_test
        self._shape = (len(tests), support.shape[1], len(self._design))
        # L-BFGS keeps about thirty copies of the coefficients.
        require_memory(30 * math.prod(self._shape), _STEP, "Set the penalty yourself, or use fewer features.")
        self._coefficients = np.zeros(self._shape).ravel()

    def _log_shares(self, coefficients: Array) -> Array:
        """(folds, c, n)"""
        return log_softmax(coefficients.reshape(self._shape) @ self._design, axis=1)

    def _cost(self, ridge: float, coefficients: Array) -> tuple[float, Array]:
        logs = self._log_shares(coefficients)
        slopes = coefficients.reshape(self._shape).copy()
        slopes[:, :, -1] = 0
        misses = np.exp(logs) * self._learnt.sum(axis=1, keepdims=True) - self._learnt
        loss = ridge * (slopes**2).sum() / 2 - (self._learnt * logs).sum()
        gradient = misses @ self._design.T + ridge * slopes
        return loss / logs.shape[2], gradient.ravel() / logs.shape[2]

    def held_out_loss(self, ridge: float) -> float:
        """Each fit starts from the last one."""
        # With two classes, a regression has one vector of slopes, of which each class here holds half.
        penalty = 2 * ridge if self._shape[1] == 2 else ridge
        fit = minimise(partial(self._cost, penalty), self._coefficients, None, _STEP, slope=1e-3)
        self._coefficients = fit.x
        return float(-(self._tested * self._log_shares(fit.x)).sum())


@remembered
def _best_ridge(features: Array, labels: Masses, groups: Array | None) -> float:
    rows = spread_sample(features, _MAX_ROWS)
    support = class_support(labels[rows])
    support = support[:, support.any(axis=0)]
    tests = group_folds(support, None if groups is None else groups[rows]) or usable_folds(support)
    if not tests:
        return _WITHOUT_FOLDS
    folds = _Folds(features[rows], support, tests)
    losses: list[float] = []
    for number, ridge in enumerate(RIDGE_CANDIDATES):
        with part_of(_STEP, number, len(RIDGE_CANDIDATES)):
            losses.append(folds.held_out_loss(ridge))
        if len(losses) - np.argmin(losses) > _PATIENCE:
            break
    return RIDGE_CANDIDATES[int(np.argmin(losses))]
