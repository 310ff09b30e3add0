"""EK-NNclus (Denœux, Kanjanatarakul and Sriboonchitta 2015)."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evcore._checks import check_count, check_number
from evcore._compile import kernel
from evcore._parallel import run_each
from evcore._progress import report
from evcore._types import Array
from evcore.belief.masses import Masses
from evcore.belief.weights import supported_masses
from evcore.cluster._numbering import stable_order
from evcore.cluster.base import EvidentialClusterer, draw_seeds, require_distinct_rows
from evcore.cluster.space import Space
from evcore.errors import InputError
from evcore.limits import require_memory

# The least γ d²: without it, a duplicate row would weigh infinitely much.
_FLOOR = 1e-6


def default_neighbors(n_rows: int) -> int:
    return max(1, min(round(4 * n_rows**0.5), 200, n_rows // 3))


class EKNNClus(EvidentialClusterer):
    """Finds the number of clusters: every row starts alone, then joins its neighbours' heaviest cluster.

    A neighbour weighs −ln(1 − exp(−γ d²)). The masses are those of EK-NN. One cluster is a valid answer.

    n_neighbors: K; more neighbours give fewer clusters. None is 4 √n, at most 200 and n / 3.
    quantile: 1 / γ is this quantile of the squared distances to neighbours.
    metric: as in EVCLUS.
    n_init: how many orders of visit to try; the one that keeps most weight within clusters wins.

    Fitted, beside the common attributes: n_clusters_, n_neighbors_, gamma_, and history_: the number of
    clusters after each sweep.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        quantile: float = 0.9,
        metric: str = "euclidean",
        random_state: Any = 0,
        n_init: int = 5,
        max_iter: int = 200,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.quantile = quantile
        self.metric = metric
        self.random_state = random_state
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self._space = space = Space(self, X)
        require_distinct_rows(space.rows, 1)
        k = (
            default_neighbors(len(space))
            if self.n_neighbors is None
            else check_count("n_neighbors", self.n_neighbors)
        )
        if k >= len(space):
            raise InputError(
                f"K is {k}, but each row has only {len(space) - 1} others. Lower K.", "n_neighbors"
            )
        share = check_number("quantile", self.quantile, 0, 1, above=True)
        max_iter = check_count("max_iter", self.max_iter)
        squared, neighbors = space.nearest(k)
        self.n_neighbors_ = k
        self.gamma_ = 1 / float(np.quantile(squared, share) or squared.max() or 1.0)
        weights = self._weights(squared)
        seeds = draw_seeds(self.random_state, check_count("n_init", self.n_init))
        runs = run_each(partial(_settle, neighbors, weights, max_iter), seeds, self.n_jobs, "Trying starts")
        clusters, history, moved = max(
            runs, key=lambda run: weights[run[0][neighbors] == run[0][:, None]].sum()
        )
        self.history_ = np.array(history)
        self.n_iter_ = len(history) - 1
        self.n_clusters_ = int(history[-1])

        work = f"Holding the masses of {self.n_clusters_:,} clusters"
        require_memory(6 * (len(space) + self.n_clusters_) * self.n_clusters_, work, "Raise K to get fewer.")
        clusters = np.unique(clusters, return_inverse=True)[1]
        order = stable_order(np.eye(self.n_clusters_)[clusters], space.coordinates)
        self._clusters = np.argsort(order)[clusters]
        problems = (
            [f"EK-NNclus has not converged in {max_iter} sweeps. Try another K or seed."] if moved else []
        )
        self._conclude(self._masses(weights, neighbors), problems)
        return self

    def _weights(self, squared: Array) -> Array:
        return -np.log1p(-np.exp(-np.maximum(self.gamma_ * squared, _FLOOR)))

    def _masses(self, weights: Array, neighbors: Array) -> Masses:
        n_rows = len(weights)
        n_clusters = self.n_clusters_
        cells = self._clusters[neighbors] + n_clusters * np.arange(n_rows)[:, None]
        support = np.bincount(cells.ravel(), weights.ravel(), n_rows * n_clusters).reshape(n_rows, n_clusters)
        return supported_masses(support, -weights.sum(axis=1), range(n_clusters))[0]

    def predict_mass(self, X: ArrayLike) -> Masses:
        """EK-NN's masses for new rows, with the clusters as classes."""
        check_is_fitted(self)
        squared, neighbors = self._space.nearest(self.n_neighbors_, self._space.locate(self, X))
        return self._masses(self._weights(squared), neighbors)


def _settle(neighbors: Array, weights: Array, max_iter: int, seed: int) -> tuple[Array, list[int], bool]:
    """One start: the clusters, their number after each sweep, and whether rows were still moving."""
    rng = np.random.default_rng(seed)
    clusters = np.arange(len(weights))
    history = [len(weights)]
    moved = True
    while moved and len(history) <= max_iter:
        report("Moving rows between clusters", len(history) / max_iter)
        moved = _sweep(clusters, neighbors, weights, rng.permutation(len(weights)))
        history.append(int(np.count_nonzero(np.bincount(clusters))))
    return clusters, history, moved


@kernel
def _sweep(clusters: Array, neighbors: Array, weights: Array, order: Array) -> bool:
    """Move each row to the heaviest cluster among its neighbours. Returns whether any moved."""
    totals = np.zeros(len(clusters))
    moved = False
    for i in order:
        for j in range(neighbors.shape[1]):
            # The trace lets a row so far out that its weights underflow still join its neighbours.
            totals[clusters[neighbors[i, j]]] += weights[i, j] + 1e-300
        best = clusters[i]
        for neighbor in neighbors[i]:
            if totals[clusters[neighbor]] > totals[best]:
                best = clusters[neighbor]
        for neighbor in neighbors[i]:
            totals[clusters[neighbor]] = 0.0
        moved |= best != clusters[i]
        clusters[i] = best
    return moved
