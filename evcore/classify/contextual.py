"""EK-NN with contextual discounting (Denœux, Kanjanatarakul and Sriboonchitta 2019)."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evcore._utils.checks import is_word
from evcore._utils.limits import require_memory
from evcore._utils.neighbors import Neighborhoods
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, stack
from evcore.classify._eknn_tuning import best_tuning
from evcore.classify._familiarity import least_gamma, squared_reach
from evcore.classify._losses import negative_log_likelihood
from evcore.classify._neighbor_base import (
    NeighborClassifier,
    heuristic_gamma,
    log_gamma_bounds,
)
from evcore.classify._neighbor_index import shared_reliability
from evcore.classify._training import minimise
from evcore.errors import TooLargeError

MAX_CLASSES_FOR_MASSES = 10
_ALPHA_START = 0.9
_ALPHA_BOUNDS = (0.01, 0.9999)


class ContextualEKNN(NeighborClassifier):
    """The contextual-discounting evidential K-nearest-neighbour rule (CD-EKNN), for doubtful labels.

    If the true class is k, a neighbour is trusted to the degree β_k = α exp(−γ_k d²), so that
    pl(k) ∝ Π_j (1 − β_k + β_k pl_j(k)). α and γ maximise the leave-one-out likelihood of the labels.
    `predict` and `predict_proba` take any number of classes; masses, conflict and sets take at most 10.
    The published method is `ContextualEKNN(K, fade=False)`.

    Parameters
    ----------
    n_neighbors : int or "auto", default "auto"
        K. "auto" takes that of `EKNN`.
    n_jobs : int, optional
        How many folds `evaluate` fits at once.
    fade : bool, default True
        Whether γ stays large enough for the evidence to fade into ignorance away from the data.
    gaps : "refuse" or "unknown", default "refuse"
        With "unknown", NaN is no evidence: the more a row lacks, the less its neighbours are trusted.

    Attributes
    ----------
    n_neighbors_, alpha_, gamma_
        The values in use. `gamma_` has one for each class.

    References
    ----------
    T. Denœux, O. Kanjanatarakul and S. Sriboonchitta, "A new evidential K-nearest neighbor rule based on
    contextual discounting with partially supervised learning", Int. J. Approx. Reasoning 113, 2019.

    Examples
    --------
    >>> from evcore import ContextualEKNN
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> ContextualEKNN(n_neighbors=2).fit(X, y).predict([[3], [6]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        n_jobs: int | None = None,
        fade: bool = True,
        gaps: str = "refuse",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.fade = fade
        self.gaps = gaps

    def _fit(self, X: Array, labels: Masses) -> None:
        self._check_given_k(len(X))
        k = self.n_neighbors
        if is_word(k, "auto"):
            k = best_tuning(X, labels, self._groups, False, bool(self.fade)).n_neighbors
        self._store(X, labels, k)
        # How far each row's label rules out each class.
        self._implausibility = 1 - self._index.labels.contour()
        heuristic = heuristic_gamma(X, labels)
        neighbors = self._own_neighbors()
        reach = squared_reach(X, neighbors.to_nearest_unequal())
        floor = least_gamma(self.n_neighbors_, reach) if self.fade else 0.0
        cost = partial(_cost, neighbors, self._implausibility, labels.contour())
        start = np.append(_ALPHA_START, np.log(np.maximum(heuristic, floor)))
        best = minimise(cost, start, [_ALPHA_BOUNDS, *log_gamma_bounds(heuristic, floor)], "Learning α and γ")
        self.alpha_ = float(best.x[0])
        self.gamma_ = np.exp(best.x[1:])

    def _tuned_parameters(self) -> dict[str, Any]:
        return {"n_neighbors": self.n_neighbors_}

    def _numbers_per_mass(self) -> int:
        return 6 * 2 ** len(self.classes_)

    def _neighbors(self, X: Array) -> tuple[Neighborhoods, Neighborhoods]:
        """As they were found; and each left only as much of its share as the case is complete."""
        filled, completeness = self._completed(X)
        found = self._index.near(filled)
        return found, replace(found, shares=found.shares * completeness[found.query_of_each()])

    def _log_contour(self, X: Array) -> Array:
        return self._pooled_logs(self._neighbors(X)[1])

    def _held_out_logs(self, rows: Array) -> Array:
        return self._pooled_logs(self._index.near_training_rows(rows))

    def _pooled_logs(self, found: Neighborhoods) -> Array:
        parts = []
        for _, neighbors in found.in_blocks(4 * len(self.classes_)):
            reliability = _reliability(neighbors, self.alpha_, self.gamma_)
            parts.append(
                _pooled_log_contour(neighbors, reliability * self._implausibility[neighbors.positions])
            )
        return np.vstack(parts)

    def _all_subsets(self) -> Array:
        if len(self.classes_) > MAX_CLASSES_FOR_MASSES:
            raise TooLargeError(
                f"Contextual EK-NN gives masses for at most {MAX_CLASSES_FOR_MASSES} classes, and there are "
                f"{len(self.classes_)}. Use plain EK-NN, or merge some classes."
            )
        return sets.power_set(len(self.classes_))

    def _discount_rates(self, neighbors: Neighborhoods) -> Array:
        """1 − β for each neighbour and class, once ties have shared their weight."""
        reliability = _reliability(neighbors, self.alpha_, self.gamma_)
        return 1 - shared_reliability(reliability, self._implausibility, neighbors)

    def _log_commonality(self, neighbors: Neighborhoods, subsets: Array) -> Array:
        """A label discounted in context has q(A) = Σ_B m(B) Π_{k ∈ A − B} (1 − β_k); these multiply."""
        labels = self._index.labels[neighbors.positions]
        log_rates = np.log(self._discount_rates(neighbors))
        commonality = np.zeros((len(labels), len(subsets)))
        for members, mass in zip(labels.focal, labels.values.T, strict=True):
            rows = np.flatnonzero(mass)
            commonality[rows] += mass[rows, None] * np.exp(log_rates[rows] @ (subsets & ~members).T)
        return neighbors.total(np.log(commonality))

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        subsets = self._all_subsets()
        require_memory(4 * len(X) * len(subsets), "Contextual EK-NN's masses", "Use fewer rows or classes.")
        parts = self._neighbors(X)[1].in_blocks(4 * len(subsets) + len(self._index.labels.focal))
        log_commonality = np.vstack([self._log_commonality(neighbors, subsets) for _, neighbors in parts])
        shift = log_commonality[:, 1:].max(axis=1, keepdims=True)
        scaled = np.exp(np.minimum(log_commonality - shift, 0))
        values = np.maximum(sets.sum_over(scaled, "supersets", inverse=True)[:, 1:], 0)
        total = values.sum(axis=1, keepdims=True)
        conflict = np.clip(1 - total * np.exp(shift), 0, 1)[:, 0]
        return Masses._of(values / total, subsets[1:], self.classes_), conflict

    def _pieces(self, case: Array) -> tuple[Neighborhoods, Masses]:
        self._all_subsets()
        neighbors, heeded = self._neighbors(case)
        labels = self._index.labels[neighbors.positions]
        rated = zip(labels, self._discount_rates(heeded), strict=True)
        return neighbors, stack([label.discount_contextually(rates) for label, rates in rated])


def _reliability(neighbors: Neighborhoods, alpha: float, gamma: Array) -> Array:
    return alpha * np.exp(-neighbors.squared[:, None] * gamma)


def _pooled_log_contour(neighbors: Neighborhoods, strength: Array) -> Array:
    return neighbors.total(neighbors.shares[:, None] * np.log1p(-strength))


def _cost(
    own_neighbors: Neighborhoods, implausibility: Array, targets: Array, parameters: Array
) -> tuple[float, Array]:
    """The *mean* negative log-likelihood in (α, ln γ): on the sum, L-BFGS leaps into a flat region."""
    alpha = parameters[0]
    gamma = np.exp(parameters[1:])
    cost = 0.0
    gradient = np.zeros(len(parameters))
    for rows, neighbors in own_neighbors.in_blocks(6 * len(gamma)):
        strength = _reliability(neighbors, alpha, gamma) * implausibility[neighbors.positions]
        losses, pull = negative_log_likelihood(_pooled_log_contour(neighbors, strength), targets[rows])
        by_log_strength = (
            -pull[neighbors.query_of_each()] * neighbors.shares[:, None] * strength / (1 - strength)
        )
        cost += losses.sum()
        gradient[0] += by_log_strength.sum() / alpha
        gradient[1:] -= gamma * (neighbors.squared @ by_log_strength)
    return cost / len(targets), gradient / len(targets)
