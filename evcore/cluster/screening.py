"""The categories among a table's columns, and the columns that would only hide its groups."""

from dataclasses import dataclass, field

import numpy as np
from scipy.stats import chi2, normaltest, rankdata
from sklearn.utils.extmath import randomized_svd

from evcore._utils.cache import remembered
from evcore._utils.kmeans import standard_frame
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions

_SAMPLE = 3000
_LEVEL = 0.01
# With fewer rows, even a strong association could pass for chance.
_FEWEST_ROWS = 30
_ROWS_PER_LEVEL = 5
_FEWEST_FOR_NOISE = 10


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


@remembered
def screen_of(X: Array, n_clusters: int = 2) -> Screen:
    """X may have gaps. Nothing is ignored if that would leave fewer distinct rows than clusters."""
    blocks = indicator_blocks(X)
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    sample = X[sample_positions(len(X), _SAMPLE)]
    is_unrelated = _unrelated(sample, sample == high, blocks) if blocks else np.empty(0, dtype=bool)
    graded = np.flatnonzero(((sample > low) & (sample < high)).any(axis=0))
    unrelated = [blocks[k] for k in np.flatnonzero(is_unrelated)]
    ignored = np.sort(np.concatenate([graded[_is_noise(sample[:, graded])], *unrelated]))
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


def _is_noise(numbers: Array) -> Array:
    """Among many features that are scaled alike, k-means would rather cut noise than find groups in a few.

    So if no direction stands out by its spread, and most features are plain bell curves, those are noise.
    """
    n_rows, n_features = numbers.shape
    none = np.zeros(n_features, dtype=bool)
    if n_features < _FEWEST_FOR_NOISE or np.isfinite(numbers).sum(axis=0).min() < _FEWEST_ROWS:
        return none
    centred = standard_frame(np.nan_to_num(numbers - np.nanmean(numbers, axis=0)))[0]
    widest = randomized_svd(centred, 1, random_state=0)[1][0] ** 2
    if widest > most_spread_of_noise(n_rows / n_features, n_rows, n_features):
        return none
    keep_alive()
    with np.errstate(all="ignore"):
        p_values = normaltest(np.where(np.isnan(numbers), np.nan, centred), nan_policy="omit").pvalue
    is_bell = p_values * n_features > _LEVEL
    if not n_features / 2 < is_bell.sum() < n_features:
        return none
    # A feature can hold groups and still look like a bell. It then varies with one that does not.
    scores = _rank_scores(numbers)
    least = np.ones(n_features)
    for ranks in scores[0].T[~is_bell]:
        thirds = np.digitize(ranks, np.quantile(ranks, [1 / 3, 2 / 3]))
        least = np.minimum(least, _kruskal_wallis(np.eye(3, dtype=bool)[thirds], scores))
    return is_bell & (least * n_features * (~is_bell).sum() > _LEVEL)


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
    scores = _rank_scores(sample)
    n_varying = scores[0].any(axis=0).sum()
    verdicts = []
    for block in blocks:
        levels = np.column_stack([is_high[:, block], ~is_high[:, block].any(axis=1)])
        p_values = np.delete(_kruskal_wallis(levels, scores), block)
        n_others = n_varying - len(block)
        has_rows = len(sample) >= max(_FEWEST_ROWS, _ROWS_PER_LEVEL * levels.any(axis=0).sum())
        verdicts.append(has_rows and p_values.min(initial=1) * n_others > _LEVEL)
    return np.array(verdicts)


def _rank_scores(sample: Array) -> Array:
    """(2, n, p), standardised: the ranks, and their distances from the middle, where any gap lies."""
    ranks = rankdata(sample, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - (np.isfinite(sample).sum(axis=0) + 1) / 2)
    scores = np.stack([ranks, np.abs(ranks) - np.abs(ranks).mean(axis=0)])
    spreads = scores.std(axis=1, keepdims=True)
    return scores / np.where(spreads > 1e-9, spreads, np.inf)


def _kruskal_wallis(levels: Array, scores: Array) -> Array:
    """For each column, the p-value that neither of its scores differs between the (n, k) levels."""
    keep_alive()
    levels = levels[:, levels.any(axis=0)].astype(float)
    statistics = ((levels.T @ scores) ** 2 / levels.sum(axis=0)[:, None]).sum(axis=1)
    return len(scores) * chi2.sf(statistics.max(axis=0), max(levels.shape[1] - 1, 1))
