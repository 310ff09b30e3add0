"""Trimmed k-means, which ignores rows beyond a radius of every centre; and the span of its centres."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import vq

from evcore._utils.compile import kernel
from evcore._utils.kmeans import count_distinct
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array

_MAX_STEPS = 50
_FLAT = 1e-9
_TRIAL_ROWS = 4000
# These starts are cheap, so each that a method is given counts as several.
_STARTS_EACH = 3
# Wider than the outliers' fence, so that a small group a little way out can have a centre of its own.
_WIDER = 1.5
_FEW_FEATURES = (2, 5)
_STRAY_ROUNDS = 3
_MOST_STRAYS = 0.05
_HANDFUL = 4


@dataclass(frozen=True)
class KMeansFit:
    """nearest: each row's centre. inliers: the rows that the centres are the means of."""

    centres: Array
    nearest: Array
    inliers: Array
    cost: float


def tukey_fence(distances: Array, width: float = 1.5) -> float:
    """Tukey's fence, above 0: the third quartile plus `width` interquartile ranges."""
    lower, upper = np.quantile(distances, [0.25, 0.75])
    limit = max(upper + width * (upper - lower), 1.25 * upper)
    # When most rows are identical, the quartiles are 0.
    return float(limit or 1.25 * distances.max() or 1.0)


def outlier_radius(rows: Array, width: float = 1.5) -> float:
    """The fence on the rows' distances to their median."""
    return tukey_fence(np.linalg.norm(rows - np.median(rows, axis=0), axis=1), width)


def group_means(rows: Array, labels: Array) -> Array:
    """One for each label that occurs, in their order."""
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def sample_positions(n_rows: int, at_most: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:at_most])


def trimmed_kmeans(
    rows: Array,
    n_clusters: int,
    n_starts: int,
    seed: int,
    radii: tuple[float, float] = (0.0, np.inf),
    robust: bool = False,
) -> KMeansFit:
    """Starts are ranked on a sample, and the best settles on all rows.

    radii: the least and the most that the radius may be.
    robust: a centre that went to strays is set free, by searching again without them.
    """
    sample = rows[sample_positions(len(rows), _TRIAL_ROWS + 30 * n_clusters)]
    radius = float(np.clip(_WIDER * outlier_radius(sample), *radii))
    n_starts *= _STARTS_EACH if n_clusters <= 20 else 1
    fit = _lloyd(rows, best_of_starts(sample, n_clusters, radius, n_starts, seed).centres, radius)
    is_kept = np.ones(len(rows), dtype=bool)
    for _ in range(_STRAY_ROUNDS if robust else 0):
        is_stray = is_kept & stray_clusters(rows[is_kept], fit.nearest[is_kept], n_clusters)[fit.nearest]
        if not is_stray.any() or count_distinct(rows[is_kept & ~is_stray], n_clusters) < n_clusters:
            break
        is_kept &= ~is_stray
        kept = rows[is_kept]
        sample = kept[sample_positions(len(kept), len(sample))]
        centres = _lloyd(
            kept, best_of_starts(sample, n_clusters, radius, n_starts, seed).centres, radius
        ).centres
        nearest, distances = vq(rows, centres, check_finite=False)
        fit = KMeansFit(centres, nearest, is_kept & (distances < radius), np.nan)
    return fit


def stray_clusters(rows: Array, labels: Array, n_clusters: int) -> Array:
    """(c,) which clusters are small, and either a handful of rows or mostly outliers of their own centre."""
    sizes = np.bincount(labels, minlength=n_clusters)
    is_small = (sizes > 0) & (sizes < len(rows) * min(_MOST_STRAYS, 0.25 / n_clusters))
    if not is_small.any():
        return is_small
    centres = group_means(rows, labels)[np.unique(labels, return_inverse=True)[1]]
    distances = np.linalg.norm(rows - centres, axis=1)
    n_far = np.bincount(labels, distances > tukey_fence(distances), n_clusters)
    return is_small & ((sizes <= _HANDFUL) | (2 * n_far >= sizes))


def best_of_starts(rows: Array, n_clusters: int, radius: float, n_starts: int, seed: int) -> KMeansFit:
    """Among many scaled features of noise, no random start finds the few that hold groups. So further
    starts come from the features that look most two-peaked."""
    runs = [from_random_starts(rows, n_clusters, radius, n_starts, seed)]
    if rows.shape[1] > 2 * max(_FEW_FEATURES):
        standard = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), _FLAT)
        squares = standard**2
        bimodality = ((squares * standard).mean(axis=0) ** 2 + 1) / np.maximum((squares**2).mean(axis=0), 1)
        ranked = np.argsort(-bimodality * standard.any(axis=0), kind="stable")
        for count in _FEW_FEATURES:
            nearest = from_random_starts(rows[:, ranked[:count]], n_clusters, radius, 2, seed).nearest
            centres = group_means(rows, nearest)
            if len(centres) == n_clusters:
                runs.append(_lloyd(np.ascontiguousarray(rows), centres, radius))
    return min(runs, key=lambda run: run.cost)


def from_random_starts(rows: Array, n_clusters: int, radius: float, n_starts: int, seed: int) -> KMeansFit:
    """The start that best minimises Σ min(d², radius²), which is ECM's criterion as β falls to 1."""
    rows = np.ascontiguousarray(rows, dtype=float)
    rng = np.random.default_rng(seed)
    runs = (_lloyd(rows, _seeds(rows, n_clusters, radius, rng), radius) for _ in range(n_starts))
    return min(runs, key=lambda run: run.cost)


def _seeds(rows: Array, n_clusters: int, radius: float, rng: np.random.Generator) -> Array:
    """Greedy k-means++. The cap on each row's cost keeps outliers from drawing the seeds."""
    costs = np.full(len(rows), radius**2)
    chosen: list[int] = []
    for draws in rng.random((n_clusters, 2 + int(3 * np.log(n_clusters)))):
        keep_alive()
        chosen.append(_add_seed(rows, costs, draws if chosen else draws[:1]))
    return rows[chosen]


def _lloyd(rows: Array, centres: Array, radius: float) -> KMeansFit:
    centres = centres.copy()
    nearest = np.full(len(rows), -1)
    costs = np.empty(len(rows))
    for _ in range(_MAX_STEPS):
        keep_alive()
        if not _step(rows, centres, radius**2, nearest, costs):
            break
    return KMeansFit(centres, nearest, costs < radius**2, float(np.minimum(costs, radius**2).sum()))


@kernel
def _squared_gap(first: Array, i: int, second: Array, k: int) -> float:
    total = 0.0
    for j in range(first.shape[1]):
        total += (first[i, j] - second[k, j]) ** 2
    return total


@kernel
def _add_seed(rows: Array, costs: Array, draws: Array) -> int:
    """Of rows drawn in proportion to their costs, the one that lowers them most. They are lowered."""
    best = 0
    least = np.inf
    for draw in draws:
        left = draw * costs.sum()
        candidate = 0
        while candidate < len(rows) - 1 and left >= costs[candidate]:
            left -= costs[candidate]
            candidate += 1
        total = 0.0
        for i in range(len(rows)):
            total += min(costs[i], _squared_gap(rows, i, rows, candidate))
        if total < least:
            best = candidate
            least = total
    for i in range(len(rows)):
        costs[i] = min(costs[i], _squared_gap(rows, i, rows, best))
    return best


@kernel
def _step(rows: Array, centres: Array, most: float, nearest: Array, costs: Array) -> bool:
    """Assign the rows, and move the centres. Returns whether a centre moved."""
    sums = np.zeros(centres.shape)
    counts = np.zeros(len(centres))
    for i in range(len(rows)):
        best = 0
        least = np.inf
        for k in range(len(centres)):
            cost = _squared_gap(rows, i, centres, k)
            if cost < least:
                best = k
                least = cost
        nearest[i] = best
        costs[i] = least
        if least < most:
            counts[best] += 1
            for j in range(rows.shape[1]):
                sums[best, j] += rows[i, j]
    moved = False
    for k in range(len(centres)):
        if counts[k]:
            for j in range(rows.shape[1]):
                moved |= centres[k, j] != sums[k, j] / counts[k]
                centres[k, j] = sums[k, j] / counts[k]
    return moved


@dataclass(frozen=True)
class Span:
    """A flat through `origin`. axes: (q, p), at right angles and of length 1."""

    origin: Array
    axes: Array

    @classmethod
    def of(cls, centres: Array) -> "Span":
        origin = centres.mean(axis=0)
        _, lengths, axes = np.linalg.svd(centres - origin, full_matrices=False)
        rank = min(int((lengths > _FLAT * lengths[0]).sum()), len(centres) - 1)
        return cls(origin, axes[:rank])

    def within(self, rows: Array) -> Array:
        return (rows - self.origin) @ self.axes.T

    def squared_residuals(self, rows: Array) -> Array:
        """Each row's squared distance to the flat."""
        if len(self.axes) == rows.shape[1]:
            return np.zeros(len(rows))
        off = rows - self.restore(self.within(rows))
        return np.einsum("ij,ij->i", off, off)

    def restore(self, points: Array) -> Array:
        return self.origin + points @ self.axes
