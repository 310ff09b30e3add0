"""The categories among a table's columns, and which of them have nothing to do with the rest."""

from dataclasses import dataclass, field

import numpy as np
from scipy.stats import chi2, rankdata

from evcore._utils.cache import remembered
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions

_SAMPLE = 3000
_LEVEL = 0.01
# With fewer rows, even a strong association could pass for chance.
_FEWEST_ROWS = 30
_ROWS_PER_LEVEL = 5


@dataclass(frozen=True)
class Categories:
    """A column with two values is an indicator, and indicators that exclude each other make one category.

    blocks: each category's columns. low, high: every column's range.
    ignored, shares: the columns of the categories that go with no other feature, and their means. Groups show
        in features that vary together, so such a category could only cut the rows into lumps of its own.
    are_unrelated: the table holds nothing else, so they cannot be ignored.
    """

    blocks: tuple[Array, ...] = ()
    low: Array = field(default_factory=lambda: np.empty(0))
    high: Array = field(default_factory=lambda: np.empty(0))
    ignored: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    shares: Array = field(default_factory=lambda: np.empty(0))
    are_unrelated: bool = False

    def screened(self, X: Array) -> Array:
        """X with the ignored columns made constant, so that they add to no distance."""
        if not len(self.ignored):
            return X
        screened = X.copy()
        screened[:, self.ignored] = self.shares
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


@remembered
def categories_of(X: Array, n_clusters: int = 2) -> Categories:
    """X may have gaps. Nothing is ignored if that would leave fewer distinct rows than clusters."""
    blocks = indicator_blocks(X)
    if not blocks:
        return Categories()
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    sample = X[sample_positions(len(X), _SAMPLE)]
    is_unrelated = _unrelated(sample, sample == high, blocks)
    if not is_unrelated.any():
        return Categories(tuple(blocks), low, high)
    ignored = np.sort(np.concatenate([blocks[k] for k in np.flatnonzero(is_unrelated)]))
    rest = np.nan_to_num(np.delete(sample, ignored, axis=1))
    if len(np.unique(rest, axis=0)) < max(n_clusters, 2):
        return Categories(tuple(blocks), low, high, are_unrelated=not np.ptp(rest, axis=0).any())
    kept = tuple(blocks[k] for k in np.flatnonzero(~is_unrelated))
    return Categories(kept, low, high, ignored, np.nanmean(X[:, ignored], axis=0))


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

    # Each of the others joins the first block with which it shares no row.
    flags = is_high[:, others].astype(np.float32)
    overlap = flags.T @ flags > 0
    block_of = np.arange(len(others))
    for k in range(len(others)):
        block_of[k] = np.setdiff1d(block_of[: k + 1], block_of[:k][overlap[k, :k]])[0]
    return blocks + [np.array(others)[block_of == k] for k in np.unique(block_of)]


def _unrelated(sample: Array, is_high: Array, blocks: list[Array]) -> Array:
    """Kruskal and Wallis's test of each category against every other column, and against that column's
    distance from its middle, with Bonferroni's correction."""
    ranks = rankdata(sample, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - (np.isfinite(sample).sum(axis=0) + 1) / 2)
    scores = np.stack([ranks, np.abs(ranks) - np.abs(ranks).mean(axis=0)])
    spreads = scores.std(axis=1, keepdims=True)
    scores /= np.where(spreads > 1e-9, spreads, np.inf)
    verdicts = []
    for block in blocks:
        keep_alive()
        levels = np.column_stack([is_high[:, block], ~is_high[:, block].any(axis=1)])
        levels = levels[:, levels.any(axis=0)].astype(float)
        statistics = ((levels.T @ scores) ** 2 / levels.sum(axis=0)[:, None]).sum(axis=1)
        statistics[:, block] = 0
        n_tests = np.count_nonzero(statistics)
        is_testable = n_tests > 0 or len(blocks) > 1
        has_rows = len(sample) >= max(_FEWEST_ROWS, _ROWS_PER_LEVEL * levels.shape[1])
        p_value = chi2.sf(statistics.max(), levels.shape[1] - 1) * max(n_tests, 1)
        verdicts.append(is_testable and has_rows and p_value > _LEVEL)
    return np.array(verdicts)
