"""What the two nearest-neighbour classifiers share: K, the scale of γ, and leave-one-out training."""

from typing import Any

import numpy as np

from evcore._checks import check_count
from evcore._types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses, without_idle_sets
from evcore.classify._training import N_FOLDS, best_by_folds
from evcore.classify.base import EvidentialClassifier
from evcore.errors import InputError
from evcore.neighbors import nearest, nearest_others

DEFAULT_NEIGHBORS = 5
K_CANDIDATES = (1, 3, 5, 7, 9, 13, 17, 25)
# A neighbour is never wholly trusted: two identical rows of different classes would be in total conflict.
MAX_RELIABILITY = 1 - 1e-12
# Left free, a learnt γ falls towards 0 and ignorance vanishes; so it stays within these multiples.
GAMMA_RANGE = (0.1, 1e4)


def heuristic_gamma(X: Array, labels: Masses) -> Array:
    """γ_k = 1 / mean squared distance between two rows of class k, so that units do not matter."""
    everyone = _mean_squared_distance(X, np.ones(len(X))) or 1.0
    return 1 / np.array(
        [_mean_squared_distance(X, weights) or everyone for weights in class_support(labels).T]
    )


def _mean_squared_distance(X: Array, weights: Array) -> float:
    X = X[weights > 0]
    weights = weights[weights > 0]
    if len(X) < 2 or (X[0] == X).all():
        return 0.0
    shares = weights / weights.sum()
    spread = shares @ ((X - shares @ X) ** 2).sum(axis=1)
    return float(2 * spread / max(1 - shares @ shares, 1e-12))


class NeighborClassifier(EvidentialClassifier):
    n_neighbors: Any

    def _store(self, X: Array, labels: Masses) -> None:
        if isinstance(self.n_neighbors, str) and self.n_neighbors == "cv":
            candidates = [k for k in K_CANDIDATES if k <= len(X) * (N_FOLDS - 1) // N_FOLDS]
            self.n_neighbors_ = best_by_folds(self, "n_neighbors", candidates, X, labels)
        else:
            self.n_neighbors_ = check_count("n_neighbors", self.n_neighbors)
        if self.n_neighbors_ > len(X):
            raise InputError(
                f"K is {self.n_neighbors_}, but there are only {len(X)} training rows. Lower K.",
                "n_neighbors",
            )
        self._rows = X.copy()
        self._labels = without_idle_sets(labels)

    def _neighbors(self, X: Array) -> tuple[Array, Array]:
        return nearest(self._rows, X, self.n_neighbors_)

    def _own_neighbors(self) -> tuple[Array, Array]:
        if len(self._rows) < 2:
            raise InputError("One row is too few to learn γ from. Add rows, or give γ yourself.", "gamma")
        return nearest_others(self._rows, min(self.n_neighbors_, len(self._rows) - 1))

    def _log_gamma_bounds(self) -> Array:
        return np.log(np.outer(heuristic_gamma(self._rows, self._labels), GAMMA_RANGE))
