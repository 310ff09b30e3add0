"""Learning from pairs how to measure distance, so that a few of them move whole groups."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from evcore._utils.progress import keep_alive, report
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import from_random_starts, outlier_radius, sample_positions, tukey_fence
from evcore.cluster.constraints import DEFAULT_STRENGTH, Pairs

_SAMPLE = 800
_MAX_AXES = 64
_STEPS = 6
_MESSAGE_ROUNDS = 3
# With this many pairs, the named rows carry half of the weight that they can reach.
_HALF_WEIGHT_PAIRS = 20
# Of the mean variance, added in every direction so that none is stretched without limit.
_RIDGE = 0.1
_TIE_BREAK = 1e-6
_STARTS_A_VIEW = 2
# Reshuffling all rows must mend this many pairs to be worth it.
_PRICE_OF_CHANGE = 2.0
_FAR_OUT = 3.0


@dataclass(frozen=True)
class Metric:
    """A metric, as the (p, d) matrix that rows are multiplied by; and the (c, p) centres that go with it."""

    transform: Array
    centres: Array

    def costs(self, rows: Array) -> Array:
        """(n, c): half the squared distances, less what a row's have in common."""
        centres = self.centres @ self.transform
        return (centres**2).sum(axis=1) / 2 - rows @ (self.transform @ centres.T)


class MetricLearner:
    """A sample of the rows, which starts with those that the pairs name."""

    def __init__(self, rows: Array, pairs: Pairs, n_clusters: int) -> None:
        named, self.pairs = pairs.among_themselves()
        others = np.setdiff1d(sample_positions(len(rows), _SAMPLE + 10 * n_clusters), named)
        self.positions = np.concatenate([named, others])
        self.rows = rows[self.positions]
        self.n_clusters = n_clusters
        self._n_named = len(named)
        self._basis = _standard_axes(self.rows)
        self._points = self.rows @ self._basis
        distances = np.linalg.norm(self._points - np.median(self._points, axis=0), axis=1)
        self._weights = (distances <= tukey_fence(distances, _FAR_OUT)).astype(float)
        weight = pairs.strength * len(pairs.rows) / (len(pairs.rows) + _HALF_WEIGHT_PAIRS)
        self._weights[: len(named)] += weight * len(others) / max(len(named), 1)

    def candidates(self, labels: Array, seed: int) -> list[Metric]:
        """One from these labels of all rows, and others from fresh starts under several metrics."""
        starts = [labels[self.positions]]
        for view in self._views():
            report("Learning from the pairs", 0)
            radius = outlier_radius(view, _FAR_OUT)
            for _ in range(_STARTS_A_VIEW):
                starts.append(
                    from_random_starts(view, self.n_clusters, radius, 1, seed + len(starts)).nearest
                )
        return [self._refined(start) for start in starts]

    def _views(self) -> Iterator[Array]:
        """The rows as they are; with features, then directions, weighted by how much more the pairs apart
        differ in them than the pairs together; and with the pairs together made round."""
        points = self._points
        identity = np.eye(points.shape[1])
        total = np.cov(points.T) + _RIDGE * identity
        gaps = (points[self.pairs.rows[:, 0]] - points[self.pairs.rows[:, 1]]) / np.sqrt(2)
        near, far = gaps[self.pairs.together], gaps[~self.pairs.together]
        yield points
        yield points * np.diag(_spread(far, identity, 1)) / np.diag(_spread(near, identity, 1))
        within = _spread(near, total, len(total) / 2)
        whitening = _whitening(within)
        # A few pairs leave most directions tied. The widest win: rounding would differ between machines.
        apart = _spread(far, total, len(total) / 2) - _TIE_BREAK * identity
        ratios, axes = np.linalg.eigh(whitening.T @ apart @ whitening)
        yield points @ whitening @ (axes * ratios)[:, 1 - self.n_clusters :]
        yield points @ _whitening(within + _RIDGE * identity)

    def _refined(self, labels: Array) -> Metric:
        """Clusters that share one covariance, whose inverse is the metric. Named rows follow their pairs."""
        points = self._points
        identity = np.eye(points.shape[1])
        scatter = (points.T * self._weights) @ points
        shares = np.eye(self.n_clusters)[labels]
        for _ in range(_STEPS):
            keep_alive()
            weighted = shares * self._weights[:, None] + 1e-9
            sizes = weighted.sum(axis=0)[:, None]
            centres = weighted.T @ points / sizes
            within = (scatter - centres.T @ (sizes * centres)) / sizes.sum()
            whitening = _whitening(within + (_RIDGE * np.trace(within) / len(within) + 1e-6) * identity)
            costs = Metric(whitening, centres).costs(points)
            costs[: self._n_named] = self.pairs.settled_costs(costs[: self._n_named], _MESSAGE_ROUNDS)
            shares = softmax(-2 * costs, axis=1)
        return Metric(self._basis @ whitening, weighted.T @ self.rows / sizes)

    def misfit(self, labels: Array, before: Array) -> float:
        """The pairs that labels of the sample break, plus a price for departing from those `before`."""
        overlap = np.zeros((self.n_clusters, self.n_clusters))
        np.add.at(overlap, (labels, before), 1)
        in_either = (overlap.sum(axis=0) ** 2).sum() + (overlap.sum(axis=1) ** 2).sum()
        change = (1 - 2 * (overlap**2).sum() / in_either) / (1 - 1 / self.n_clusters)
        weight = self.pairs.weight / -np.log(1 - DEFAULT_STRENGTH)
        return float(weight * self.pairs.broken_by(labels).sum() + _PRICE_OF_CHANGE * change)


def _spread(gaps: Array, usual: Array, n_imagined: float) -> Array:
    return (gaps.T @ gaps + n_imagined * usual) / (len(gaps) + n_imagined)


def _whitening(covariance: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _standard_axes(rows: Array) -> Array:
    """(p, d): standard units, so that no feature's own unit matters; on the main axes if they are many."""
    spreads = rows.std(axis=0)
    scales = (spreads > 1e-12) / np.maximum(spreads, 1e-12)
    if len(scales) <= _MAX_AXES:
        return np.diag(scales)
    axes = randomized_svd((rows - rows.mean(axis=0)) * scales, _MAX_AXES, random_state=0)[2]
    return scales[:, None] * axes.T


def learnt_metric(rows: Array, pairs: Pairs, labels: Array, n_clusters: int, seed: int) -> Metric | None:
    """None if no metric does better by the pairs than the `labels` that were found without them."""
    if not pairs or n_clusters < 2 or not pairs.broken_by(labels).any():
        return None
    learner = MetricLearner(rows, pairs, n_clusters)
    before = labels[learner.positions]
    candidates = learner.candidates(labels, seed)
    misfits = [learner.misfit(metric.costs(learner.rows).argmin(axis=1), before) for metric in candidates]
    return candidates[np.argmin(misfits)] if min(misfits) < learner.misfit(before, before) else None
