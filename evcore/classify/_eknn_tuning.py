"""EK-NN's K, α and γ, chosen together by how well each row's label is predicted from the other rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evcore._utils.cache import remembered
from evcore._utils.checks import is_word
from evcore._utils.neighbors import Neighborhoods
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify._losses import negative_log_likelihood
from evcore.classify._neighbor_base import typical_gamma
from evcore.classify._neighbor_index import NeighborIndex
from evcore.classify._training import minimise, spread_sample

K_CANDIDATES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40)
ALPHA_RANGE = (0.05, 0.99)
# As multiples of the typical γ. The floor makes ignorance return away from the data.
_GAMMA_RANGE = (0.1, 100)
_START_ALPHA = 0.5
# A larger K must lower the loss by this much, so that classes that never meet keep a small one.
_LEAST_GAIN = 1e-3
_STEP = "Choosing K, α and γ"


@dataclass(frozen=True)
class Tuning:
    n_neighbors: int
    alpha: float
    gamma: float


class _LeaveOneOut:
    """The mean log loss of some rows, each judged by its neighbours, as a function of (ln α, ln γ)."""

    def __init__(self, neighbors: Neighborhoods, contours: Array, targets: Array) -> None:
        # Only the classes that a label favours count: what it says of all alike cancels on rescaling.
        lowest = contours.min(axis=1)
        neighbor, favoured = np.nonzero((contours > lowest[:, None])[neighbors.positions])
        entries = neighbors.positions[neighbor]
        self._cells = neighbors.query_of_each()[neighbor] * targets.shape[1] + favoured
        self._squared = neighbors.squared[neighbor]
        self._shares = neighbors.shares[neighbor]
        self._against_favoured = 1 - contours[entries, favoured]
        self._against_others = 1 - lowest[entries]
        self._targets = targets

    def __call__(self, logs: Array) -> tuple[float, Array]:
        fading = np.exp(logs[1]) * self._squared
        trust = np.exp(logs[0] - fading)
        left_to_favoured = 1 - trust * self._against_favoured
        left_to_others = 1 - trust * self._against_others
        weights = self._shares * np.log(left_to_favoured / left_to_others)
        log_contour = np.bincount(self._cells, weights, self._targets.size).reshape(self._targets.shape)
        losses, pull = negative_log_likelihood(log_contour, self._targets)
        by_log_trust = pull.ravel()[self._cells] * self._shares * (1 / left_to_others - 1 / left_to_favoured)
        return float(losses.mean()), np.array([by_log_trust.sum(), -by_log_trust @ fading]) / len(losses)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


@remembered
def best_tuning(X: Array, labels: Masses, groups: Array | None) -> Tuning:
    """α and γ are rounded to what a slider shows."""
    typical = typical_gamma(X, labels)
    # Beyond half of the rows, neighbours are no longer near.
    candidates = [k for k in K_CANDIDATES if k <= len(X) // 2]
    if not candidates:
        return Tuning(1, _START_ALPHA, _rounded(typical))
    sample = spread_sample(X)
    index = NeighborIndex(X, labels, candidates[-1], groups)
    neighbors = index.near_training_rows(sample)
    contours = index.labels.contour()
    targets = labels[sample].contour()

    bounds = np.log(np.vstack([ALPHA_RANGE, np.multiply(typical, _GAMMA_RANGE)]))
    start = np.log([_START_ALPHA, typical])
    fits = []
    for k in candidates:
        cost = _LeaveOneOut(neighbors.first(k), contours, targets)
        fits.append(minimise(cost, start, bounds, _STEP, slope=_LEAST_GAIN / 10))
    losses = np.array([fit.fun for fit in fits])
    best = int(np.argmax(losses <= losses.min() + _LEAST_GAIN))
    alpha, gamma = np.exp(fits[best].x)
    return Tuning(candidates[best], round(float(alpha), 2), _rounded(gamma))


def tuned_or_given(X: Array, labels: Masses, groups: Array | None, **given: Any) -> list[Any]:
    """The given parameters' values, with the tuned one in place of each "auto"."""
    if not any(is_word(value, "auto") for value in given.values()):
        return list(given.values())
    tuning = best_tuning(X, labels, groups)
    return [getattr(tuning, name) if is_word(value, "auto") else value for name, value in given.items()]
