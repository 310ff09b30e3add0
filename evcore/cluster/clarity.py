"""Whether groups are clearer than those that k-means cuts out of a table like this one that has none."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, combinations

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

from evcore._utils.cache import cached_property, remembered
from evcore._utils.kmeans import count_distinct, standard_frame
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._independent import independent_sample
from evcore.cluster._trimmed_kmeans import Span, best_of_starts, group_means, outlier_radius
from evcore.cluster.screening import indicator_blocks, screen_of, unrounded

SAMPLE = 1000
FEW_ROWS = 20
_ROWS_PER_CLUSTER = 3
_COUNTING_SAMPLE = 500
_MAX_AXES = 64
_DECOYS = 10
_MODES_TRIED = 9
_LONGEST_SCALE = 7.5
_ROWS_PER_AXIS = 5
_FEWEST_IN_A_GROUP = 8
_NEIGHBORS = 8
_LEAST_VARIANCE = 1e-3
_UNLIMITED = 1e9
# A lead over the decoys must be large beside their spread. It must also pass a floor, for separation and for
# tightness, since no decoy imitates a table exactly.
_DEVIATIONS = 3
# The best of seven counts has seven chances to lead by luck, so it must lead by more.
_DEVIATIONS_OF_THE_BEST = 4
# Student's limit for ten decoys, at 4% shared among two measures of fifteen tries.
_DEVIATIONS_OF_A_SEARCH = 4.5
# Kolmogorov's limit at 5%, times √n.
_AS_GOOD_AS_FLAT = 1.36
_FLOORS = np.array([0.025, 0.15])
_FEWER_CROSSINGS = 0.25
_MOST_SUGGESTED = 8
_ROWS_PER_SUGGESTED = 10
# Even a short table may have this many.
_USUAL_MOST = 4
_NEARLY_AS_CLEAR = 0.8
# The halves of one Gaussian are 2.65 of their standard deviations apart.
NO_GAP = 3.3
_WIDE_GAP = 6.0
# Enough to suggest a count that passes a test, once this luck, shared among the rows, is added.
_PLAIN_GAP = 5.0
_LUCKY_GAP = 30


class Measure(Enum):
    """Tightness is given as the share of the spread that the groups account for.

    Association is only yes or no: whether the features of a table of lumps go together.
    """

    SEPARATION = auto()
    TIGHTNESS = auto()
    GAP = auto()
    CROSSINGS = auto()
    ASSOCIATION = auto()


@dataclass(frozen=True)
class GroupTest:
    """The groups are clear if the value is above the limit; for crossings, below it."""

    measure: Measure
    value: float
    limit: float

    @property
    def is_passed(self) -> bool:
        return self.value < self.limit if self.measure is Measure.CROSSINGS else self.value > self.limit


class Clarity:
    """It keeps a sample of the rows, and measures nothing until it is asked.

    is_searched: these groups are the best of many that were tried. groups: each row's subject, if known.
    """

    def __init__(
        self, points: Array, labels: Array, is_searched: bool = False, groups: Array | None = None
    ) -> None:
        self.is_searched = is_searched
        chosen = independent_sample(points, groups, SAMPLE)
        self.are_repeated = len(chosen) < min(len(points), SAMPLE)
        self._sample = points[chosen]
        self._sample_labels = labels[chosen]
        if is_searched and (varies := np.ptp(self._sample, axis=0) > 0).any():
            self._sample = self._sample[:, varies]

    def after_a_search(self) -> "Clarity":
        return Clarity(self._sample, self._sample_labels, is_searched=True)

    @cached_property
    def _judged(self) -> tuple[Array, Array]:
        points, near = _without_outliers(self._sample)
        # A small group that lies far out is no outlier: it is the clearest group of all.
        if len(np.unique(self._sample_labels[near])) < 2:
            points, near = _without_outliers(self._sample, np.inf)
        return points, np.unique(self._sample_labels[near], return_inverse=True)[1]

    @property
    def n_groups(self) -> int:
        return int(self._judged[1].max()) + 1

    @property
    def n_rows(self) -> int:
        """A subject's rows, and a row's copies, count as one."""
        return len(self._sample)

    @property
    def is_testable(self) -> bool:
        return self.n_rows >= _ROWS_PER_CLUSTER * self.n_groups

    @cached_property
    def _measured(self) -> Array:
        points, labels = self._judged
        # The decoys' rows go to their nearest centres, so these must too.
        return _measures(points, cdist(points, group_means(points, labels)).argmin(axis=1))

    @cached_property
    def _cuts(self) -> tuple[list[Array], Array]:
        return _cut_decoys(self._judged[0], self.n_groups)

    @cached_property
    def narrowest_gap(self) -> float:
        return _narrowest_gap(*self._judged)

    @property
    def lead(self) -> Array:
        return self._measured - self._cuts[1].mean(axis=0)

    def compactness_tests(self, deviations: float = _DEVIATIONS) -> list[GroupTest]:
        points = self._judged[0]
        screen = screen_of(points)
        # Categories alone always form perfect lumps. They are groups only where the features go together.
        if screen.are_unrelated:
            return [GroupTest(Measure.ASSOCIATION, 0.0, 1.0)]
        if count_distinct(points, self.n_groups + 1) <= self.n_groups:
            return [GroupTest(Measure.ASSOCIATION, float(_go_together(points)), 0.0)]
        by_chance = self._cuts[1]
        limits = by_chance.mean(axis=0) + np.maximum(_FLOORS, deviations * by_chance.std(axis=0))
        separation, tightness = self._measured.tolist()
        return [
            GroupTest(Measure.SEPARATION, separation, min(float(limits[0]), 1.0)),
            GroupTest(Measure.TIGHTNESS, -math.expm1(-tightness), -math.expm1(-limits[1])),
        ]

    def _gap_tests(self) -> Iterator[GroupTest]:
        """Rings and long groups are not compact, but few of their rows have a neighbour in another group."""
        points, labels = self._judged
        if not _shows_gaps(points):
            return
        # By luck, a few rows leave wide gaps: at 2%, about 120 / n standard deviations.
        shortage = max(FEW_ROWS / len(points), 1)
        # A cut between two points of a scale is a perfect gap, and says nothing.
        yield GroupTest(Measure.GAP, _narrowest_gap(unrounded(points), labels), shortage * _WIDE_GAP)
        if self.n_rows < max(FEW_ROWS, _NEIGHBORS * self.n_groups / 2):
            return
        crossings = _crossings(unrounded(points), labels)
        limit = np.inf
        for decoy, cut in zip(_decoys(points), self._cuts[0], strict=True):
            if crossings < limit:
                limit = min(limit, _FEWER_CROSSINGS * _crossings(unrounded(decoy), cut))
        yield GroupTest(Measure.CROSSINGS, crossings, limit)

    @cached_property
    def deciding_test(self) -> GroupTest:
        """The first test that the groups pass; or, if they fail them all, the first of all."""
        first, *others = self.compactness_tests(_DEVIATIONS_OF_A_SEARCH if self.is_searched else _DEVIATIONS)
        if first.measure is Measure.ASSOCIATION:
            return first
        return next((test for test in chain([first], others, self._gap_tests()) if test.is_passed), first)

    @property
    def is_chance(self) -> bool:
        return self.n_groups < 2 or not self.is_testable or not self.deciding_test.is_passed

    @property
    def is_borderline(self) -> bool:
        """They would pass as the only groups tried, but not as the best of many."""
        has_failed = self.is_searched and self.is_chance and self.n_groups > 1 and self.is_testable
        return has_failed and any(test.is_passed for test in self.compactness_tests())


@dataclass(frozen=True)
class Count:
    """best: None if no count gives clear groups. most: the largest that was tried."""

    best: int | None
    most: int
    nearly_best: tuple[int, ...] = ()


def counts_to_try(n_rows: int) -> range:
    most = max(n_rows // _ROWS_PER_SUGGESTED, min(_USUAL_MOST, n_rows // _ROWS_PER_CLUSTER))
    return range(2, min(_MOST_SUGGESTED, most) + 1)


@remembered
def clearest_count(points: Array, groups: Array | None = None) -> Count:
    """The smallest number of clusters that leads chance nearly as far as any does."""
    sample = screen_of(points).applied_to(points[independent_sample(points, groups, _COUNTING_SAMPLE)])
    if not counts_to_try(len(sample)):
        return Count(None, 0)
    inliers, near = _without_outliers(sample)
    most = min(counts_to_try(len(sample))[-1], count_distinct(inliers, _MOST_SUGGESTED))
    labels = np.zeros(len(sample), dtype=int)
    luck = _LUCKY_GAP / len(sample)
    leads = {}
    narrowest = {}
    parted = []
    stands_out = False
    for count in range(2, most + 1):
        labels[near] = best_of_starts(inliers, count, _UNLIMITED, 10, 0).nearest
        clarity = Clarity(sample, labels)
        narrowest[count] = _narrowest_gap(unrounded(inliers), labels[near])
        if narrowest[count] > _PLAIN_GAP + luck and not clarity.is_chance:
            parted.append(count)
        if any(test.is_passed for test in clarity.compactness_tests()):
            leads[count] = max(clarity.lead.sum(), 0.0)
            stands_out |= any(test.is_passed for test in clarity.compactness_tests(_DEVIATIONS_OF_THE_BEST))
    if not stands_out:
        return Count(parted[-1] if parted and _shows_gaps(inliers) else None, most)
    nearly_best = [count for count, lead in leads.items() if lead >= _NEARLY_AS_CLEAR * max(leads.values())]
    best = nearly_best[0]
    # A large or long group gains most by being cut up, though the cuts run through no gap.
    if parted and narrowest[best] < NO_GAP + luck:
        best = parted[-1]
    return Count(best, most, tuple(nearly_best))


def _shows_gaps(points: Array) -> bool:
    """With more features, any two sets of rows have a gap in some direction."""
    return bool(points.shape[1] <= max(2, len(points) / _ROWS_PER_AXIS))


def _narrowest_gap(points: Array, labels: Array) -> float:
    """The least distance between two groups' centres, in their standard deviations along that line."""
    # Any yes-or-no feature has a perfect gap, which says nothing.
    is_graded = ((points > points.min(axis=0)) & (points < points.max(axis=0))).any(axis=0)
    groups = [points[labels == label][:, is_graded] for label in np.unique(labels)]
    gaps = [np.inf]
    for first, second in combinations(groups, 2):
        line = first.mean(axis=0) - second.mean(axis=0)
        spread = np.sqrt(((first @ line).var() + (second @ line).var()) / 2)
        gaps.append(line @ line / (spread + 1e-300))
    return float(min(gaps))


@remembered
def _without_outliers(points: Array, width: float = 3.0) -> tuple[Array, Array]:
    """The rows that are not far out and alone, on their main axes if the features are many; and which."""
    near = np.ones(len(points), dtype=bool)
    if np.isfinite(width):
        radius = outlier_radius(points, width)
        near = np.linalg.norm(points - np.median(points, axis=0), axis=1) <= radius
        near[~near] = (cdist(points[~near], points) <= radius / 2).sum(axis=1) >= _FEWEST_IN_A_GROUP
    inliers = standard_frame(points[near])[0]
    if inliers.shape[1] > _MAX_AXES:
        left, lengths, _ = randomized_svd(inliers, _MAX_AXES, random_state=0)
        inliers = left * lengths
    return inliers, near


def _measures(points: Array, labels: Array) -> Array:
    """Separation: a silhouette by distances to the centres, within their span. Tightness: −ln of the share
    of the spread that is left within the groups."""
    centres = group_means(points, labels)
    span = Span.of(centres)
    if not len(span.axes):
        return np.zeros(2)
    distances = cdist(span.within(points), span.within(centres))
    is_own = np.unique(labels)[None, :] == labels[:, None]
    own = distances[is_own]
    other = np.where(is_own, np.inf, distances).min(axis=1)
    separation = ((other - own) / np.maximum(np.maximum(own, other), 1e-300)).mean()
    left = ((points - is_own @ centres) ** 2).sum() / (points.var(axis=0).sum() * len(points))
    return np.array([separation, -np.log(max(left, 1e-12))])


def _go_together(points: Array) -> bool:
    varying = points[:, np.ptp(points, axis=0) > 0]
    if varying.shape[1] < 2:
        return True
    correlations = np.abs(np.corrcoef(varying.T) - np.eye(varying.shape[1]))
    return bool(correlations.max() > min(_DEVIATIONS_OF_THE_BEST / np.sqrt(len(points)), 0.9))


def _crossings(points: Array, labels: Array) -> float:
    """The share of a row's nearest neighbours in another group, once the groups are made round."""
    keep_alive()
    within = points - group_means(points, labels)[np.unique(labels, return_inverse=True)[1]]
    variances, axes = np.linalg.eigh(within.T @ within / len(points))
    rounded = points @ axes / np.sqrt(np.maximum(variances, 0) + _LEAST_VARIANCE)
    nearest = np.argpartition(cdist(rounded, rounded), _NEIGHBORS, axis=1)[:, : _NEIGHBORS + 1]
    crossing = (labels[nearest] != labels[:, None]).mean(axis=1, keepdims=True)
    return float(group_means(crossing, labels).mean())


@remembered
def _cut_decoys(points: Array, n_groups: int) -> tuple[list[Array], Array]:
    n_starts = 3 if n_groups <= _MOST_SUGGESTED else 1
    decoys = _decoys(points)
    cuts = [best_of_starts(decoy, n_groups, _UNLIMITED, n_starts, 0).nearest for decoy in decoys]
    return cuts, np.array([_measures(decoy, cut) for decoy, cut in zip(decoys, cuts, strict=True)])


@remembered
def _decoys(points: Array) -> list[Array]:
    """Tables without groups that keep these rank correlations, and each feature's skew and tails."""
    n_rows = len(points)
    values = np.sort(points, axis=0)
    # Categories and short scales stay as they are: their rows form lumps that are no groups.
    gaps = np.diff(values, axis=0)
    is_graded = gaps.sum(axis=0) >= _LONGEST_SCALE * gaps.min(axis=0, where=gaps > 0, initial=np.inf)
    quantiles = {j: _with_one_peak(values[:, j]) for j in np.flatnonzero(is_graded)}
    blocks = indicator_blocks(points)
    scores = ndtri(rankdata(points, axis=0) / (n_rows + 1))
    _, lengths, axes = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    shape = (lengths[:, None] * axes)[: n_rows - 1]
    rng = np.random.default_rng(0)
    decoys = []
    for _ in range(_DECOYS):
        keep_alive()
        noise = rng.normal(size=(n_rows, len(shape)))
        # Orthogonal noise gives exactly these correlations, however few the rows are.
        cloud = np.linalg.qr(noise - noise.mean(axis=0))[0] @ shape
        # Values are drawn afresh: evenly spaced ones would lack the lumps that any sample has by luck.
        for j, smooth in quantiles.items():
            drawn = np.interp(np.sort(rng.uniform(0, n_rows - 1, n_rows)), np.arange(n_rows), smooth)
            values[:, j] = points[:, j].mean() + (drawn - drawn.mean()) * points[:, j].std() / (
                drawn.std() or 1
            )
        decoy = np.empty(points.shape)
        np.put_along_axis(decoy, np.argsort(cloud, axis=0), values, axis=0)
        for block in blocks:
            decoy[:, block] = _one_level_a_row(cloud[:, block], values[:, block])
        decoys.append(decoy)
    return decoys


def _one_level_a_row(cloud: Array, ordered: Array) -> Array:
    """A category's sorted indicators, dealt to the rows where the cloud is highest, rarest level first."""
    counts = (ordered == ordered[-1]).sum(axis=0)
    level_of = np.full(len(cloud), -1)
    for level in np.argsort(counts, kind="stable"):
        free = np.flatnonzero(level_of < 0)
        level_of[free[np.argsort(-cloud[free, level])[: counts[level]]]] = level
    return np.where(level_of[:, None] == np.arange(len(counts)), ordered[-1], ordered[0])


def _with_one_peak(ordered: Array) -> Array:
    """Nearby values, in any unit, whose gaps shrink towards one peak and grow after it."""
    # A fitted peak is always too sharp, which would make an even spread look like groups.
    even = np.linspace(ordered[0], ordered[-1], len(ordered))
    if np.abs(even - ordered).max() < _AS_GOOD_AS_FLAT * np.ptp(ordered) / np.sqrt(len(ordered)):
        return even
    gaps = np.diff(ordered)
    candidates = []
    for peak in np.linspace(1, len(gaps) - 1, _MODES_TRIED).astype(int):
        shrinking = isotonic_regression(gaps[:peak], increasing=False).x
        growing = isotonic_regression(gaps[peak:]).x
        candidates.append(np.concatenate([shrinking, growing]))
    closest = min(candidates, key=lambda smooth: np.abs(np.cumsum(smooth - gaps)).sum())
    return np.concatenate([[0], np.cumsum(closest)])
