"""EK-NNclus (Denœux, Kanjanatarakul and Sriboonchitta 2015)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evcore._utils.blocks import block_size, blocks
from evcore._utils.cache import remembered
from evcore._utils.checks import check_count, check_number
from evcore._utils.compile import kernel
from evcore._utils.limits import require_memory
from evcore._utils.marked_rows import groups_of
from evcore._utils.neighbors import (
    NUMBERS_PER_NEIGHBOR,
    Neighborhoods,
    first_copies,
    require_room_for_neighbors,
)
from evcore._utils.parallel import run_each
from evcore._utils.progress import keep_alive, report
from evcore._utils.types import Array, Seed
from evcore.belief.focal import singletons_and_frame
from evcore.belief.masses import Masses, with_index
from evcore.belief.weights import supported_masses
from evcore.cluster._joining import FEWEST_NEIGHBORS, joined_pieces
from evcore.cluster._numbering import stable_order
from evcore.cluster._trimmed_kmeans import stray_clusters
from evcore.cluster.base import EvidentialClusterer, draw_seeds, require_distinct_rows
from evcore.cluster.clarity import Clarity, clearest_count
from evcore.cluster.findings import Finding, NotConverged
from evcore.cluster.screening import Columns
from evcore.cluster.space import Space
from evcore.errors import InputError

# The least γ d²: without it, a duplicate row would weigh infinitely much.
_FLOOR = 1e-6
# Above this weight of evidence, a cluster has more mass than Ω.
_CONVINCING = np.log(2)
_NO_CLUSTER = -1
_K_RATIO = 0.75
_K_TRIALS = 12
_SHATTERED = 4
# In a larger table the rule of thumb is a small share of the rows already, and each trial would take seconds.
_MAX_ROWS_FOR_TRIALS = 5000


@dataclass(frozen=True)
class _Run:
    """history: the number of clusters after each sweep. cohesion: the weight kept within clusters."""

    clusters: Array
    history: list[int]
    converged: bool
    cohesion: float


def rule_of_thumb_k(n_rows: int) -> int:
    return max(1, min(round(4 * n_rows**0.5), 200, n_rows // 3))


class EKNNClus(EvidentialClusterer):
    """EK-NNclus: every row starts alone and joins its neighbours' heaviest cluster, so none need be counted.

    A neighbour weighs −ln(1 − exp(−γ d²)), and the masses are those of EK-NN. Identical rows move together,
    and rows tied at the K-th distance share the weight that is left. A row far from every cluster has its
    mass on Ω. One cluster is a valid answer.

    The published method is `EKNNClus(K, robust=False, join=False)`.

    Parameters
    ----------
    n_neighbors : int, optional
        K: more neighbours give fewer clusters. By default, the largest that finds as many clear groups as
        k-means does. Failing that, or beyond 5,000 rows, 4 √n, at most 200 and n / 3.
    quantile : float
        1 / γ is this quantile of the squared distances to neighbours.
    metric : str
        As in `EVCLUS`.
    n_init, random_state, n_jobs : int
        How many orders of visit to try, their seed, and how many run at once. The order that keeps most
        weight within clusters wins.
    max_iter : int
        The most sweeps.
    robust, test_groups, ignore, gaps
        As in `ECM`: its guards, the test against chance, columns to set aside, and what NaN means.
    join : bool
        The sweeps cut up a group that has many more rows than K. Join the clusters that touch, unless the
        rows thin out between them. It needs a K of 10 or more.

    Attributes
    ----------
    masses_, labels_ : Masses, ndarray
        The credal partition, with clusters numbered from 0; and each row's most plausible cluster.
    findings_, warnings_ : tuple
        What is wrong with the result, such as “no clear groups”: as typed values, and as sentences.
    ignored_features_ : ndarray
        The positions of the columns that were set aside.
    n_clusters_, n_neighbors_, gamma_ : int, int, float
        The number of clusters found, and the K and γ used.
    history_, n_iter_ : ndarray, int
        The number of clusters after each sweep, and the number of sweeps.

    References
    ----------
    Denœux, Kanjanatarakul and Sriboonchitta (2015). EK-NNclus: a clustering procedure based on the
    evidential K-nearest neighbor rule. Knowledge-Based Systems 88, 57-69.

    Examples
    --------
    >>> from evcore import EKNNClus
    >>> EKNNClus(2).fit([[0], [1], [2], [10], [11], [12]]).n_clusters_
    2
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        quantile: float = 0.9,
        metric: str = "euclidean",
        random_state: Seed = 0,
        n_init: int = 5,
        max_iter: int = 200,
        n_jobs: int | None = None,
        robust: bool = True,
        test_groups: bool | str = True,
        join: bool = True,
        ignore: Columns = None,
        gaps: str = "refuse",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.quantile = quantile
        self.metric = metric
        self.random_state = random_state
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.robust = robust
        self.test_groups = test_groups
        self.ignore = ignore
        self.gaps = gaps
        self.join = join

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        space = Space(self, X)
        require_distinct_rows(space.rows, 1)
        self.ignored_features_ = space.ignored_features
        masses, findings = self._partition(space, self._checked_k(space))
        self._learn_gaps(space.given, masses, space.screen.ignored)
        masses = self._allowing_for_gaps(masses, space.given)
        self._conclude(with_index(masses, X), space.coordinates, findings, groups=groups_of(X))
        return self

    def _partition(self, space: Space, k: int) -> tuple[Masses, list[Finding]]:
        self._space = space
        self.n_neighbors_ = k
        share = check_number("quantile", self.quantile, 0, 1, above=True)
        max_iter = check_count("max_iter", self.max_iter)
        seeds = draw_seeds(self.random_state, check_count("n_init", self.n_init))

        # From here on, a place is a distinct row, which stands for all its copies.
        self._places, place_of_row, self._copies = np.unique(
            first_copies(space.rows), return_inverse=True, return_counts=True
        )
        neighbors = space.neighborhoods(self._places, self._copies, self.n_neighbors_)
        self.gamma_ = 1 / _typical_squared_distance(neighbors, self._copies, share)
        weights = np.concatenate([self._weights(part) for _, part in neighbors.in_blocks(4)])
        settle = partial(_propagate_labels, neighbors, weights, self._copies, max_iter)
        run = max(run_each(settle, seeds, self.n_jobs, "Trying starts"), key=lambda run: run.cohesion)

        self._clusters = self._real_clusters(run.clusters, neighbors, place_of_row)
        self.n_clusters_ = int(self._clusters.max()) + 1
        self._require_room_for_masses(len(space))
        if self.join and self.n_clusters_ > 1 and k >= FEWEST_NEIGHBORS:
            groups = joined_pieces(self._clusters, neighbors, k, space.coordinates[self._places])
            self._clusters = np.append(groups, _NO_CLUSTER)[self._clusters]
            self.n_clusters_ = int(groups.max()) + 1
        self._renumber(place_of_row)
        self.history_ = np.array([len(space), *run.history[:-1], self.n_clusters_])
        self.n_iter_ = len(run.history)
        findings: list[Finding] = []
        if not run.converged:
            findings.append(NotConverged("EK-NNclus", max_iter, "Try another K or seed."))
        return self._as_masses(self._mass_values(neighbors)[place_of_row]), findings

    def _checked_k(self, space: Space) -> int:
        n_rows = len(space)
        if self.n_neighbors is None:
            k = usual_neighbors(space, self.robust)
        else:
            k = check_count("n_neighbors", self.n_neighbors)
        if k >= n_rows:
            raise InputError(f"K is {k}, but each row has only {n_rows - 1} others. Lower K.", "n_neighbors")
        require_room_for_neighbors(n_rows, k)
        return k

    def _require_room_for_masses(self, n_rows: int) -> None:
        work = f"Holding the masses of {self.n_clusters_:,} clusters"
        require_memory(6 * (n_rows + self.n_clusters_) * self.n_clusters_, work, "Raise K to get fewer.")

    def _weights(self, neighbors: Neighborhoods) -> Array:
        return -neighbors.shares * np.log1p(-np.exp(-np.maximum(self.gamma_ * neighbors.squared, _FLOOR)))

    def _supports(self, neighbors: Neighborhoods, clusters: Array) -> Iterator[Array]:
        """For each block of queries, the weight of evidence for each cluster."""
        n_clusters = int(clusters.max()) + 1
        per_neighbor = n_clusters * len(neighbors) / len(neighbors.positions)
        for _, part in neighbors.in_blocks(NUMBERS_PER_NEIGHBOR + 6 * per_neighbor):
            neighbor_clusters = clusters[part.positions]
            known = neighbor_clusters != _NO_CLUSTER
            cells = (n_clusters * part.query_of_each() + neighbor_clusters)[known]
            totals = np.bincount(cells, self._weights(part)[known], len(part) * n_clusters)
            yield totals.astype(float).reshape(len(part), n_clusters)

    def _real_clusters(self, groups: Array, neighbors: Neighborhoods, place_of_row: Array) -> Array:
        """The groups that convince some row, numbered from 0. If none does, those that some row prefers."""
        groups = np.unique(groups, return_inverse=True)[1]
        strongest = np.zeros(groups.max() + 1)
        for support in self._supports(neighbors, groups):
            np.maximum.at(strongest, support.argmax(axis=1), support.max(axis=1))
        real = strongest > _CONVINCING
        if self.robust:
            real &= ~stray_clusters(self._space.coordinates, groups[place_of_row], len(real))
        if not real.any():
            real = strongest > 0
        return np.where(real, np.cumsum(real) - 1, _NO_CLUSTER)[groups]

    def _renumber(self, place_of_row: Array) -> None:
        membership = self._clusters[place_of_row, None] == np.arange(self.n_clusters_)
        new_numbers = np.argsort(stable_order(membership.astype(float), self._space.coordinates))
        self._clusters = np.where(self._clusters == _NO_CLUSTER, _NO_CLUSTER, new_numbers[self._clusters])

    def _mass_values(self, neighbors: Neighborhoods) -> Array:
        parts = [
            supported_masses(support, -support.sum(axis=1), range(self.n_clusters_))[0].values
            for support in self._supports(neighbors, self._clusters)
        ]
        return np.vstack(parts)

    def _as_masses(self, values: Array) -> Masses:
        return Masses._of(values, singletons_and_frame(self.n_clusters_), range(self.n_clusters_))

    def predict_mass(self, X: ArrayLike) -> Masses:
        """EK-NN's masses for new rows, with the clusters as classes."""
        check_is_fitted(self)
        given = self._space.read(self, X)
        located = self._space.locate(given)
        require_memory(2 * len(located) * self.n_clusters_, "Holding these masses", "Use fewer rows.")
        parts = []
        size = block_size(NUMBERS_PER_NEIGHBOR * self.n_neighbors_)
        for block in blocks(len(located), size, "Placing new rows"):
            neighbors = self._space.neighborhoods(
                self._places, self._copies, self.n_neighbors_, located[block]
            )
            parts.append(self._mass_values(neighbors))
        return with_index(self._allowing_for_gaps(self._as_masses(np.vstack(parts)), given), X)


@remembered
def usual_neighbors(space: Space, robust: bool) -> int:
    """The largest K, from twice the rule of thumb down, that finds as many clear clusters as k-means."""
    usual = rule_of_thumb_k(len(space))
    n_groups = clearest_count(space.coordinates).best if len(space) <= _MAX_ROWS_FOR_TRIALS else None
    if n_groups is None:
        return usual
    ladder = np.rint(2 * usual * _K_RATIO ** np.arange(_K_TRIALS)).astype(int)
    for k in np.unique(np.clip(ladder, 3, len(space) - 1))[::-1].tolist():
        model = EKNNClus(k, robust=robust, join=False)
        labels = model._partition(space, k)[0].contour().argmax(axis=1)
        if model.n_clusters_ > _SHATTERED * n_groups:
            break
        if model.n_clusters_ >= n_groups and not Clarity(space.coordinates, labels).is_chance:
            return k
    return usual


def _typical_squared_distance(neighbors: Neighborhoods, copies: Array, share: float) -> float:
    """A quantile, above 0, of the K squared distances of every row."""
    parts = []
    for places, part in neighbors.in_blocks(NUMBERS_PER_NEIGHBOR):
        # Shares that are fractions belong to one distance, and add up to a whole number.
        running_count = np.rint(np.cumsum(part.shares * copies[places][part.query_of_each()])).astype(np.intp)
        parts.append(np.repeat(part.squared, np.diff(running_count, prepend=0)))
    squared = np.concatenate(parts)
    keep_alive()
    return float(np.quantile(squared, share, overwrite_input=True) or squared.max() or 1.0)


def _propagate_labels(
    neighbors: Neighborhoods, weights: Array, copies: Array, max_iter: int, seed: int
) -> _Run:
    """One start, from every place alone."""
    rng = np.random.default_rng(seed)
    graph = (neighbors.offsets, neighbors.positions, weights)
    clusters = np.arange(len(neighbors))
    history: list[int] = []
    moved = True
    while moved and len(history) < max_iter:
        report("Moving rows between clusters", len(history) / max_iter)
        moved = _sweep(clusters, *graph, rng.permutation(len(clusters)))
        history.append(int(np.count_nonzero(np.bincount(clusters))))
    return _Run(clusters, history, not moved, _cohesion(clusters, *graph, copies))


@kernel
def _sweep(clusters: Array, offsets: Array, positions: Array, weights: Array, order: Array) -> bool:
    """Move each place to the heaviest cluster among its neighbours. Returns whether any moved."""
    totals = np.zeros(len(clusters))
    moved = False
    for i in order:
        for j in range(offsets[i], offsets[i + 1]):
            # The trace lets a row so far out that its weights underflow still join its neighbours.
            totals[clusters[positions[j]]] += weights[j] + 1e-300
        best = clusters[i]
        neighbors = positions[offsets[i] : offsets[i + 1]]
        for neighbor in neighbors:
            # The margin keeps rounding, and hence the unit of measure, from deciding between equals.
            if totals[clusters[neighbor]] > totals[best] * (1 + 1e-10):
                best = clusters[neighbor]
        for neighbor in neighbors:
            totals[clusters[neighbor]] = 0.0
        moved |= best != clusters[i]
        clusters[i] = best
    return moved


@kernel
def _cohesion(clusters: Array, offsets: Array, positions: Array, weights: Array, copies: Array) -> float:
    total = 0.0
    for i in range(len(clusters)):
        for j in range(offsets[i], offsets[i + 1]):
            if clusters[positions[j]] == clusters[i]:
                total += copies[i] * weights[j]
    return total
