"""What the known part of a Gaussian row says of the rest. Rows are centred, with 0 for a gap.

A row costs by its gaps or by its known values, whichever are fewer.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from evcore._utils.blocks import block_size, blocks
from evcore._utils.cache import cached_property
from evcore._utils.limits import require_memory
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array

# In standard units. It keeps features that repeat each other from promising too much.
_RIDGE = 0.02
# Of the ridge, what counts in a gap's variance. On a short table, all of it would outweigh the known values.
_MOST_COUNTED = 0.15
_N_FACTORS = 20
_N_ROUNDS = 4


def _ridge(rows: Array) -> float:
    """The fewer rows there are for each feature, the less their correlations are believed."""
    n_rows, n_columns = rows.shape
    return _RIDGE + n_columns / n_rows / 2


class FullCovariance:
    """Many gaps are solved for through the covariance of the known values, and few through its inverse."""

    def __init__(self, rows: Array) -> None:
        n_columns = rows.shape[1]
        require_memory(6 * n_columns**2, "Keeping rows with gaps", "Fill them, or choose fewer features.")
        keep_alive()
        self._matrix = rows.T @ rows / len(rows) + _ridge(rows) * np.eye(n_columns)
        self._inverse = np.linalg.inv(self._matrix)
        self._uncounted = max(_ridge(rows) - _MOST_COUNTED, 0)

    @cached_property
    def _square(self) -> Array:
        return self._matrix @ self._matrix

    def expected(self, rows: Array, missing: Array) -> Array:
        """(n, p): each gap's expected value. The other cells mean nothing."""
        guesses = np.zeros(rows.shape)
        for chosen, gaps in _few(missing):
            pulls = np.take_along_axis(rows[chosen] @ self._inverse, gaps, axis=1)
            guesses[chosen[:, None], gaps] = -_solved(self._inverse, gaps, pulls[..., None])[..., 0]
        for chosen, known in _most(missing):
            values = rows[chosen[:, None], known, None]
            guesses[chosen[:, None], known] = _solved(self._matrix, known, values)[..., 0]
            guesses[chosen] = guesses[chosen] @ self._matrix
        return guesses

    def lost_share(self, offsets: Array, missing: Array) -> Array:
        """(n,): how much of the squared Mahalanobis length of the (p, c) offsets goes with the gaps."""
        pulls = self._inverse @ offsets
        whole = (pulls * offsets).sum()
        lost = np.zeros(len(missing))
        for chosen, gaps in _few(missing):
            lost[chosen] = (pulls[gaps] * _solved(self._inverse, gaps, pulls[gaps])).sum(axis=(1, 2))
        for chosen, known in _most(missing):
            kept = (offsets[known] * _solved(self._matrix, known, offsets[known])).sum(axis=(1, 2))
            lost[chosen] = whole - kept
        return lost / (whole + 1e-12)

    def unexplained(self, missing: Array) -> Array:
        """(n,): the sum of the gaps' variances, given the known values."""
        variances = np.zeros(len(missing))
        for chosen, gaps in _few(missing):
            variances[chosen] = np.linalg.inv(_parts(self._inverse, gaps)).trace(axis1=1, axis2=2)
        for chosen, known in _most(missing):
            explained = _solved(self._matrix, known, _parts(self._square, known)).trace(axis1=1, axis2=2)
            variances[chosen] = self._matrix.trace() - explained
        return variances - self._uncounted * missing.sum(axis=1)


class FactorCovariance:
    """The same for wide tables: columns are related only through a few factors, which each row solves for."""

    def __init__(self, rows: Array) -> None:
        self._loadings = _loadings(rows)
        self._noise = (rows**2).mean(axis=0) - (self._loadings**2).sum(axis=1) + _ridge(rows)
        self._weights = self._loadings / self._noise[:, None]
        self._identity = np.eye(self._loadings.shape[1])

    def expected(self, rows: Array, missing: Array) -> Array:
        guesses = np.zeros(rows.shape)
        for chosen, precision in self._precisions(missing):
            factors = np.linalg.solve(precision, (rows[chosen] @ self._weights)[..., None])[..., 0]
            guesses[chosen] = factors @ self._loadings.T
        return guesses

    def lost_share(self, offsets: Array, missing: Array) -> Array:
        whole = self._length(offsets, np.zeros((1, len(offsets)), dtype=bool))
        return (whole - self._length(offsets, missing)) / (whole + 1e-12)

    def unexplained(self, missing: Array) -> Array:
        """A column's variance counts as 1. The ridge is left out, as here it may be many times that."""
        variances = missing.sum(axis=1, dtype=float)
        products = _Products(self._loadings, self._loadings)
        for chosen, precision in self._precisions(missing):
            learnt = self._identity - np.linalg.inv(precision)
            variances[chosen] -= (learnt * products.summed(missing[chosen])).sum(axis=(1, 2))
        return variances

    def _length(self, offsets: Array, missing: Array) -> Array:
        """(n,): the offsets' squared Mahalanobis length in the known columns, by Woodbury's identity."""
        lengths = np.zeros(len(missing))
        alone = (offsets**2).sum(axis=1) / self._noise
        products = _Products(self._weights, offsets)
        for chosen, precision in self._precisions(missing, offsets.shape[1]):
            known = ~missing[chosen]
            pulls = products.summed(known)
            lengths[chosen] = known @ alone - (pulls * np.linalg.solve(precision, pulls)).sum(axis=(1, 2))
        return lengths

    def _precisions(self, missing: Array, n_groups: int = 0) -> Iterator[tuple[slice, Array]]:
        """Blocks of rows, with the (m, r, r) precisions of their factors, given the known values."""
        products = _Products(self._weights, self._loadings)
        numbers_per_row = 4 * (missing.shape[1] + _N_FACTORS * (_N_FACTORS + n_groups))
        for chosen in blocks(len(missing), block_size(numbers_per_row)):
            yield chosen, self._identity + products.summed(~missing[chosen])


class _Products:
    """The outer product of a (p, a) and a (p, b) array at each of the p columns."""

    def __init__(self, left: Array, right: Array) -> None:
        self._each = (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
        self._total = left.T @ right

    def summed(self, marked: Array) -> Array:
        """(n, a, b): over the columns that each row marks."""
        is_most = _is_most(marked)
        fewer = csr_array(marked ^ is_most[:, None])
        sums = (fewer @ self._each).reshape(-1, *self._total.shape)
        return np.where(is_most[:, None, None], self._total - sums, sums)


def _loadings(rows: Array) -> Array:
    """(p, r): nearly the leading principal axes, by subspace iteration, each as long as its spread."""
    # It starts from the longest rows, so that no order of rows or columns matters. Copies count once.
    by_length = np.unique((rows**2).sum(axis=1), return_index=True)[1]
    loadings = rows[by_length[-_N_FACTORS:]].T
    for _ in range(_N_ROUNDS):
        keep_alive()
        scores = np.linalg.qr(rows @ loadings)[0]
        loadings = rows.T @ scores / np.sqrt(len(rows))
    return loadings


def _parts(matrix: Array, columns: Array) -> Array:
    return matrix[columns[:, :, None], columns[:, None, :]]


def _solved(matrix: Array, columns: Array, values: Array) -> Array:
    return np.linalg.solve(_parts(matrix, columns), values)


def _is_most(marked: Array) -> Array:
    return 2 * marked.sum(axis=1) > marked.shape[1]


def _few(missing: Array) -> Iterator[tuple[Array, Array]]:
    """Rows with few gaps, and the columns of those."""
    return _alike(missing, missing.any(axis=1) & ~_is_most(missing))


def _most(missing: Array) -> Iterator[tuple[Array, Array]]:
    """Rows that are mostly gaps, and their known columns."""
    return _alike(~missing, _is_most(missing))


def _alike(marked: Array, wanted: Array) -> Iterator[tuple[Array, Array]]:
    """Wanted rows with equally many marks can be solved together: their (m,) positions and (m, k) columns."""
    counts = marked.sum(axis=1)
    for count in np.unique(counts[wanted]):
        rows = np.flatnonzero(wanted & (counts == count))
        for block in blocks(len(rows), block_size(4 * count * (count + 10) + 2 * marked.shape[1])):
            chosen = rows[block]
            yield chosen, np.nonzero(marked[chosen])[1].reshape(len(chosen), count)
