"""The categories among a table's columns, and the columns that would only hide its groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2, normaltest, rankdata
from sklearn.utils.extmath import randomized_svd

from evcore._utils.cache import remembered
from evcore._utils.kmeans import count_distinct, standard_frame
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions
from evcore.errors import InputError

Columns = Sequence[int] | None
_SAMPLE = 3000
_LEVEL = 0.01
# With fewer rows, even a strong association could pass for chance.
_FEWEST_ROWS = 30
_ROWS_PER_LEVEL = 5
_FEWEST_FOR_NOISE = 5
_MOST_FOR_ALL_PAIRS = 1000
_MOST_PARTS = 3
_MOST_POINTS_OF_A_SCALE = 7
# In standard errors.
_TWO_PEAKS = 4


@dataclass(frozen=True)
class Screen:
    """A column with two values is an indicator, and indicators that exclude each other make one category.

    blocks: each category's columns. low, high: every column's range.
    ignored, means: the columns of noise, and of categories that go with no other feature. Groups show in
        features that vary together, so such a category could only cut the rows into lumps of its own.
    are_unrelated: the table holds nothing but such categories, so they cannot be ignored.
    """

    blocks: tuple[Array, ...] = ()
    low: Array = field(default_factory=lambda: np.empty(0))
    high: Array = field(default_factory=lambda: np.empty(0))
    ignored: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    means: Array = field(default_factory=lambda: np.empty(0))
    are_unrelated: bool = False

    def applied_to(self, X: Array) -> Array:
        """X with the ignored columns made constant, so that they add to no distance."""
        if not len(self.ignored):
            return X
        screened = X.copy()
        screened[:, self.ignored] = self.means
        return screened

    @property
    def columns(self) -> Array:
        return np.concatenate([np.empty(0, dtype=int), *self.blocks])

    def indicators(self, X: Array, columns: Array) -> Array:
        """These columns on a scale from 0 to 1."""
        return (X[:, columns] - self.low[columns]) / (self.high - self.low)[columns]

    def levels(self, X: Array) -> Array:
        """Each category's indicators, then one for “none of those”. They are all 0 where it is missing."""
        parts = [np.empty((len(X), 0))]
        for block in self.blocks:
            indicators = np.clip(self.indicators(X, block), 0, 1)
            parts += [indicators, np.maximum(1 - indicators.sum(axis=1, keepdims=True), 0)]
        return np.nan_to_num(np.hstack(parts))


def screen_for(estimator: Any, X: Array, features: Array | None = None) -> Screen:
    """As its `robust` and `ignore` ask. features: the one that each column belongs to, if not its own."""
    n_clusters = getattr(estimator, "n_clusters", 2)
    if estimator.ignore is None:
        return screen_of(X, n_clusters) if estimator.robust else Screen()
    features = np.arange(X.shape[1]) if features is None else features
    given = np.asarray(estimator.ignore)
    if given.ndim != 1 or given.dtype == bool or not np.isin(given, features).all():
        raise InputError(f"ignore must list positions of columns, from 0 to {features[-1]}.", "ignore")
    ignored = np.flatnonzero(np.isin(features, given))
    if len(ignored) and count_distinct(np.nan_to_num(np.delete(X, ignored, axis=1)), n_clusters) < max(
        n_clusters, 2
    ):
        raise InputError("Too few rows differ in the features that are left. Set fewer aside.", "ignore")
    blocks = [block[~np.isin(block, ignored)] for block in (indicator_blocks(X) if estimator.robust else [])]
    means = np.nanmean(X[:, ignored], axis=0)
    return Screen(tuple(filter(len, blocks)), np.fmin.reduce(X), np.fmax.reduce(X), ignored, means)


@remembered
def screen_of(X: Array, n_clusters: int = 2) -> Screen:
    """X may have gaps. Nothing is ignored if that would leave fewer distinct rows than clusters."""
    blocks = indicator_blocks(X)
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    sample, graded = screened_sample(X)
    is_unrelated = _unrelated(sample, sample == high, blocks) if blocks else np.empty(0, dtype=bool)
    unrelated = [blocks[k] for k in np.flatnonzero(is_unrelated)]
    ignored = np.sort(np.concatenate([_drowning_noise(sample, graded), *unrelated]))
    if not len(ignored):
        return Screen(tuple(blocks), low, high)
    rest = np.nan_to_num(np.delete(sample, ignored, axis=1))
    if len(np.unique(rest, axis=0)) < max(n_clusters, 2):
        return Screen(tuple(blocks), low, high, are_unrelated=not np.ptp(rest, axis=0).any())
    kept = tuple(blocks[k] for k in np.flatnonzero(~is_unrelated))
    return Screen(kept, low, high, ignored, np.nanmean(X[:, ignored], axis=0))


def most_spread_of_noise(mean_spread: float, n_rows: int, n_features: int) -> float:
    """Along the widest direction of independent features (Marchenko and Pastur), with a margin."""
    return 1.1 * mean_spread * (1 + (n_features / n_rows) ** 0.5) ** 2


def screened_sample(X: Array) -> tuple[Array, Array]:
    """Some of the rows, and the positions of the columns that hold numbers."""
    sample = X[sample_positions(len(X), _SAMPLE)]
    return sample, np.flatnonzero(((sample > np.fmin.reduce(X)) & (sample < np.fmax.reduce(X))).any(axis=0))


def could_drown(numbers: Array) -> bool:
    """Among many features with no direction that stands out, k-means cuts noise and misses groups."""
    n_rows, n_features = numbers.shape
    if n_features < _FEWEST_FOR_NOISE or np.isfinite(numbers).sum(axis=0).min() < _FEWEST_ROWS:
        return False
    centred = standard_frame(np.nan_to_num(numbers - np.nanmean(numbers, axis=0)))[0]
    widest = randomized_svd(centred, 1, random_state=0)[1][0] ** 2
    return bool(widest <= most_spread_of_noise(n_rows / n_features, n_rows, n_features))


def _drowning_noise(sample: Array, graded: Array) -> Array:
    """The numbers that show no sign of groups, if most are such, but not all."""
    plain = graded[_related_sets(sample, graded)[0][graded] < 0] if could_drown(sample[:, graded]) else graded
    return plain if len(graded) / 2 < len(plain) < len(graded) else graded[:0]


def _related_sets(sample: Array, graded: Array) -> tuple[Array, Array]:
    """A number for each column, shared by those that vary together; and how far each dips between two peaks.

    Groups show in features that vary together, in two peaks, or as the odd shape among bell curves. A column
    with none of those signs gets −1.
    """
    n_rows, n_columns = sample.shape
    numbers = standard_frame(np.nan_to_num(sample[:, graded] - np.nanmean(sample[:, graded], axis=0)))[0]
    numbers = np.where(np.isnan(sample[:, graded]), np.nan, unrounded(numbers))
    dips = np.zeros(n_columns)
    keep_alive()
    ends = np.nanquantile(numbers, [0.02, 0.98], axis=0)
    dips[graded] = [dip(column, low, high, 1 / 7) for column, low, high in zip(numbers.T, *ends, strict=True)]
    is_odd = dips > _TWO_PEAKS
    keep_alive()
    with np.errstate(all="ignore"):
        is_bell = normaltest(numbers, nan_policy="omit").pvalue * len(graded) > _LEVEL
    is_odd[graded] |= ~is_bell & (2 * is_bell.sum() > len(graded))
    # Like a category, a short scale is lumps whatever its shape.
    is_odd &= (np.diff(np.sort(sample, axis=0), axis=0) > 0).sum(axis=0) >= _MOST_POINTS_OF_A_SCALE

    ranks, distances = rank_scores(sample)
    distances = distances - ranks * (ranks * distances).mean(axis=0)
    tried = np.flatnonzero(is_odd | (n_columns <= _MOST_FOR_ALL_PAIRS))[:_MOST_FOR_ALL_PAIRS]
    keep_alive()
    statistics = sum(
        (ours[:, tried].T @ theirs) ** 2 for ours in (ranks, distances) for theirs in (ranks, distances)
    )
    n_tests = n_columns * np.where(is_odd[tried], is_odd.sum(), n_columns / 2)
    links = np.zeros((n_columns, n_columns), dtype=bool)
    links[tried] = statistics / n_rows > chi2.isf(_LEVEL / n_tests, 4)[:, None]
    sets = connected_components(links, directed=False)[1]
    return np.where(is_odd | (np.bincount(sets)[sets] > 1), sets, -1), dips


def unrounded(values: Array) -> Array:
    """Each value moved at random within its column's step, so that the points of a scale are no peaks."""
    return values + steps_of(values) * np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)


def steps_of(values: Array) -> Array:
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    steps = gaps.min(axis=0, where=gaps > 0, initial=np.inf)
    return np.where(np.isfinite(steps), steps, 0)


def dip(values: Array, start: float, end: float, width: float) -> float:
    """How far values thin out between two peaks, in standard errors. width: a window's share of the way."""
    centres = np.linspace(start, end, round(3 / width))
    counts = (np.abs(values[:, None] - centres) < width * (end - start) / 2).sum(axis=0)
    banks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return float(((banks - counts) / np.sqrt(banks + counts + 1)).max())


def ways_to_ignore(X: Array) -> list[list[int]]:
    """The columns with no sign of groups. Then, if the others fall into unrelated sets, all but each set."""
    screen = screen_of(X)
    sample, graded = screened_sample(X)
    varies = screen.high > screen.low
    if not len(graded) or np.isfinite(sample[:, graded]).sum(axis=0).min() < _FEWEST_ROWS:
        return [screen.ignored.tolist()]
    sets, dips = _related_sets(sample, graded)
    sets[screen.ignored] = -1
    if (sets[graded] < 0).all():
        return [screen.ignored.tolist()]
    related = sorted(set(sets[graded]) - {-1}, key=lambda number: -dips[sets == number].max())
    kept = [sets >= 0] + [sets == number for number in related[:_MOST_PARTS] if len(related) > 1]
    return [np.flatnonzero(varies & ~_with_their_blocks(each, screen.blocks)).tolist() for each in kept]


def alike_in_all_groups(X: Array, sampled: Array, labels: Array, ignored: list[int]) -> list[int]:
    """The columns that do not differ between groups. labels: the sample's, found without the `ignored`."""
    members = labels[:, None] == np.unique(labels)
    p_values = kruskal_wallis(members, rank_scores(X[sampled]))
    p_values[ignored] *= len(ignored)
    differs = _with_their_blocks(p_values < _LEVEL, indicator_blocks(X))
    return (
        np.flatnonzero(~differs & (np.fmax.reduce(X) > np.fmin.reduce(X))).tolist()
        if differs.any()
        else ignored
    )


def _with_their_blocks(chosen: Array, blocks: Sequence[Array]) -> Array:
    whole = chosen.copy()
    for block in blocks:
        whole[block] = chosen[block].any()
    return whole


def indicator_blocks(X: Array) -> list[Array]:
    """The columns of each category. Runs that give every row one level, as encoders write them, go first."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    columns = np.flatnonzero((high > low) & ~((low < X) & (high > X)).any(axis=0))
    sample = X[sample_positions(len(X), _SAMPLE)]
    is_high = sample == high
    is_gap = np.isnan(sample)
    blocks = []
    others = []
    start = 0
    while start < len(columns):
        keep_alive()
        counts = np.zeros(len(is_high), dtype=int)
        for end in range(start, len(columns)):
            counts += is_high[:, columns[end]]
            is_whole = ((counts == 1) | is_gap[:, columns[end]]).all()
            if is_whole or counts.max() > 1:
                break
        if is_whole:
            blocks.append(columns[start : end + 1])
        else:
            others.append(columns[start])
        start = end + 1 if is_whole else start + 1

    # Each of the others joins the first block with which it means no row.
    flags = is_high[:, others].astype(np.float32)
    overlap = flags.T @ flags > 0
    block_of = np.arange(len(others))
    for k in range(len(others)):
        block_of[k] = np.setdiff1d(block_of[: k + 1], block_of[:k][overlap[k, :k]])[0]
    return blocks + [np.array(others)[block_of == k] for k in np.unique(block_of)]


def _unrelated(sample: Array, is_high: Array, blocks: list[Array]) -> Array:
    """Which categories go with no other column, after Bonferroni's correction."""
    scores = rank_scores(sample)
    n_varying = scores[0].any(axis=0).sum()
    indicators = np.concatenate(blocks)
    verdicts = []
    for block in blocks:
        levels = np.column_stack([is_high[:, block], ~is_high[:, block].any(axis=1)])
        p_values = kruskal_wallis(levels, scores)
        p_values[block] = 1
        # A town and its region are one category. But where all are categories, that is how groups show.
        if n_varying > len(indicators):
            related = indicators[p_values[indicators] < _LEVEL]
            p_values[related[_are_nested(levels, is_high[:, related])]] = 1
        n_others = n_varying - len(block)
        has_rows = len(sample) >= max(_FEWEST_ROWS, _ROWS_PER_LEVEL * levels.any(axis=0).sum())
        verdicts.append(has_rows and p_values.min() * n_others > _LEVEL)
    return np.array(verdicts)


def _are_nested(levels: Array, flags: Array) -> Array:
    """Which flags follow from the level, or are set within one level only. A row or two show neither."""
    counts = levels.T.astype(float) @ flags
    follow = ((counts == 0) | (counts == levels.sum(axis=0)[:, None])).all(axis=0)
    is_within_one = (counts > 0).sum(axis=0) == 1
    return (follow | is_within_one) & (counts.sum(axis=0) >= _ROWS_PER_LEVEL)


def rank_scores(sample: Array) -> Array:
    """(2, n, p), standardised: the ranks, and their distances from the middle, where any gap lies."""
    ranks = rankdata(sample, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - (np.isfinite(sample).sum(axis=0) + 1) / 2)
    scores = np.stack([ranks, np.abs(ranks) - np.abs(ranks).mean(axis=0)])
    spreads = scores.std(axis=1, keepdims=True)
    return scores / np.where(spreads > 1e-9, spreads, np.inf)


def kruskal_wallis(levels: Array, scores: Array) -> Array:
    """For each column, the p-value that neither of its scores differs between the (n, k) levels."""
    keep_alive()
    levels = levels[:, levels.any(axis=0)].astype(float)
    statistics = ((levels.T @ scores) ** 2 / levels.sum(axis=0)[:, None]).sum(axis=1)
    return len(scores) * chi2.sf(statistics.max(axis=0), max(levels.shape[1] - 1, 1))
