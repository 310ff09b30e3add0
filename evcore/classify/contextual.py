"""EK-NN with contextual discounting (Denœux, Kanjanatarakul and Sriboonchitta 2019)."""

from functools import partial

import numpy as np
from scipy.special import logsumexp, softmax

from evcore._progress import report
from evcore._types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, stack
from evcore.classify._neighbor_base import DEFAULT_NEIGHBORS, NeighborClassifier, heuristic_gamma
from evcore.classify._training import minimise
from evcore.classify.base import Evidence
from evcore.errors import TooLargeError
from evcore.limits import require_memory

MAX_CLASSES_FOR_MASSES = 10
_ALPHA_START = 0.9
_ALPHA_BOUNDS = (0.01, 0.9999)


class ContextualEKNN(NeighborClassifier):
    """EK-NN in which a neighbour's reliability, β_k = α exp(−γ_k d²), depends on the true class k.

    pl(k) ∝ Π_j (1 − β_k + β_k pl_j(k)). α and γ maximise the evidential likelihood of the labels, with each
    row left out of its own neighbours. `predict` and `predict_proba` take any number of classes; masses,
    conflict and sets cost 2^c and take at most 10.

    n_neighbors: K, or "cv" to choose it by five-fold cross-validation.

    Fitted: alpha_, gamma_ (c,), n_neighbors_.
    """

    def __init__(self, n_neighbors: int | str = DEFAULT_NEIGHBORS, n_jobs: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def _fit(self, X: Array, labels: Masses) -> None:
        self._store(X, labels)
        squared, neighbors = self._own_neighbors()
        cost = partial(_cost, squared, self._objections(neighbors), labels.contour())
        start = np.append(_ALPHA_START, np.log(heuristic_gamma(X, labels)))
        best = minimise(cost, start, [_ALPHA_BOUNDS, *self._log_gamma_bounds()], "Learning α and γ")
        self.alpha_ = float(best.x[0])
        self.gamma_ = np.exp(best.x[1:])

    def _objections(self, neighbors: Array) -> Array:
        """(n, K, c): how far each neighbour's label rules out each class."""
        require_memory(5 * neighbors.size * len(self.classes_), "Contextual EK-NN", "Lower K.")
        return (1 - self._labels.contour())[neighbors]

    def _log_contour(self, X: Array) -> Array:
        squared, neighbors = self._neighbors(X)
        reliability = _reliability(squared, self.alpha_, self.gamma_)
        return np.log1p(-reliability * self._objections(neighbors)).sum(axis=1)

    def _all_subsets(self) -> Array:
        if len(self.classes_) > MAX_CLASSES_FOR_MASSES:
            raise TooLargeError(
                f"Contextual EK-NN gives masses for at most {MAX_CLASSES_FOR_MASSES} classes, and there are "
                f"{len(self.classes_)}. Use plain EK-NN, or merge some classes."
            )
        return sets.power_set(len(self.classes_))

    def _pool(self, X: Array) -> tuple[Masses, Array]:
        """A label discounted in context has q(A) = Σ_B m(B) Π_{k ∈ A − B} (1 − β_k); these multiply."""
        subsets = self._all_subsets()
        squared, neighbors = self._neighbors(X)
        require_memory(4 * len(X) * len(subsets), "Contextual EK-NN's masses", "Use fewer rows or classes.")
        log_commonality = np.zeros((len(X), len(subsets)))
        for rank in range(self.n_neighbors_):
            report("Pooling neighbours", rank / self.n_neighbors_)
            log_rates = np.log1p(-_reliability(squared[:, rank], self.alpha_, self.gamma_))
            commonality = np.zeros_like(log_commonality)
            for members, mass in zip(
                self._labels.focal, self._labels.values[neighbors[:, rank]].T, strict=True
            ):
                rows = np.flatnonzero(mass)
                commonality[rows] += mass[rows, None] * np.exp(log_rates[rows] @ (subsets & ~members).T)
            log_commonality += np.log(commonality)
        shift = log_commonality[:, 1:].max(axis=1, keepdims=True)
        scaled = np.exp(np.minimum(log_commonality - shift, 0))
        values = np.maximum(sets.sum_over(scaled, "supersets", inverse=True)[:, 1:], 0)
        total = values.sum(axis=1, keepdims=True)
        conflict = np.clip(1 - total * np.exp(shift), 0, 1)[:, 0]
        return Masses._of(values / total, subsets[1:], self.classes_), conflict

    def _evidence(self, case: Array) -> Evidence:
        self._all_subsets()
        (squared,), (neighbors,) = self._neighbors(case)
        rates = 1 - _reliability(squared, self.alpha_, self.gamma_)
        pieces = [
            self._labels[j].discount_contextually(rate) for j, rate in zip(neighbors, rates, strict=True)
        ]
        return Evidence("neighbour", neighbors, stack(pieces))


def _reliability(squared: Array, alpha: float, gamma: Array) -> Array:
    return alpha * np.exp(-squared[..., None] * gamma)


def _cost(squared: Array, objections: Array, targets: Array, parameters: Array) -> tuple[float, Array]:
    """The *mean* negative log-likelihood in (α, ln γ): on the sum, L-BFGS leaps into a flat region."""
    alpha = parameters[0]
    gamma = np.exp(parameters[1:])
    strength = _reliability(squared, alpha, gamma) * objections
    log_contour = np.log1p(-strength).sum(axis=1)
    with np.errstate(divide="ignore"):
        log_agreement = log_contour + np.log(targets)
    cost = np.mean(logsumexp(log_contour, axis=1) - logsumexp(log_agreement, axis=1))
    pull = (softmax(log_contour, axis=1) - softmax(log_agreement, axis=1)) / len(targets)
    by_log_strength = -pull[:, None, :] * strength / (1 - strength)
    by_log_gamma = -gamma * np.einsum("ijk,ij->k", by_log_strength, squared)
    return float(cost), np.append(by_log_strength.sum() / alpha, by_log_gamma)
