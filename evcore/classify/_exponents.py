"""Learning how far to trust each of several sources, whose contours are pooled as Π pl^τ."""

import numpy as np

from evcore._utils.types import Array
from evcore.classify._losses import negative_log_likelihood
from evcore.classify._training import minimise


def lags_of(logs: Array) -> Array:
    """How far each class lies behind the first, in logarithms."""
    return logs.max(axis=-1, keepdims=True) - logs


def best_exponents(lags: Array, targets: Array) -> Array:
    """τ ≥ 0 of greatest evidential likelihood. A standard normal prior keeps it finite."""
    n_members, n_rows, _ = lags.shape
    evenly = np.full(n_members, 1 / n_members)
    if not n_rows:
        return evenly

    def cost(exponents: Array) -> tuple[float, Array]:
        losses, pull = negative_log_likelihood(-np.tensordot(exponents, lags, 1), targets)
        gradient = exponents - np.tensordot(lags, pull, 2)
        return (losses.sum() + exponents @ exponents / 2) / n_rows, gradient / n_rows

    return minimise(cost, evenly, [(0, None)] * n_members, "Weighing the members").x
