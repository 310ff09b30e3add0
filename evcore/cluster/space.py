"""Dissimilarities between rows, computed on demand so that no n × n matrix is ever built from features."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from evcore._utils.cache import cached_property, digest
from evcore._utils.checks import check_choice
from evcore._utils.gaps import checked_rows, gaps_of, keeps_gaps
from evcore._utils.neighbors import Neighborhoods, neighborhoods, neighborhoods_by, smallest_by_blocks
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster.comparison import some_pairs
from evcore.cluster.screening import Columns, Screen, screen_for
from evcore.errors import InputError

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "correlation", "gower", "precomputed")
# Each metric is one of these, once the rows are rescaled.
_BASE = {
    "manhattan": "cityblock",
    "gower": "cityblock",
    "cosine": "sqeuclidean",
    "correlation": "sqeuclidean",
}
MATRIX_AXES = 20
_LANDMARKS = 500
_QUANTILE_PAIRS = 500_000


class Space:
    """The rows that an estimator was fitted on, under its metric. given: as they were read, with any gaps."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.metric = check_choice("metric", estimator.metric, METRICS)
        self._base = _BASE.get(self.metric, self.metric)
        self._gower = _Gower(X) if self.metric == "gower" else None
        self.screen = Screen()
        self.given = self.read(estimator, X, reset=True)
        self.gaps = gaps_of(self.given) if keeps_gaps(estimator) and self.metric != "precomputed" else None
        if self.metric != "precomputed":
            self.screen = screen_for(estimator, self.given, self._gower.features if self._gower else None)
        elif estimator.ignore is not None:
            raise InputError("A matrix of dissimilarities has no features to ignore.", "ignore")
        self.rows = self.locate(self.given)
        if self.metric == "precomputed":
            _require_dissimilarities(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ignored_features(self) -> Array:
        return self.features_of(self.screen.ignored)

    def features_of(self, columns: Array) -> Array:
        return np.unique(self._gower.features[columns]) if self._gower else columns

    @cached_property
    def digest(self) -> str:
        return digest(self.metric, self.rows)

    def part(self, positions: Array) -> "Space":
        """The same dissimilarities, among some of the rows."""
        part = Space.__new__(Space)
        part.metric = self.metric
        part._base = self._base
        is_matrix = self.metric == "precomputed"
        part.rows = self.rows[np.ix_(positions, positions)] if is_matrix else self.rows[positions]
        return part

    def read(self, estimator: Any, X: Any, reset: bool = False) -> Array:
        """Checked rows; or, if precomputed, dissimilarities to the fitted rows."""
        if self._gower:
            validate_data(estimator, X, skip_check_array=True, reset=reset)
            return self._gower.encode(X, keeps_gaps(estimator))
        rows = checked_rows(estimator, X, fitting=reset, copy=reset and self._base != "precomputed")
        if self.metric == "precomputed" and np.isnan(rows).any():
            raise InputError("A matrix of dissimilarities can have no gaps (NaN). Fill them.")
        if self.metric == "precomputed" and (rows < 0).any():
            raise InputError(
                "Negative values in data: a dissimilarity must be 0 or more. Shift or clip them."
            )
        return rows

    def locate(self, given: Array) -> Array:
        """Rows from `read`, filled and rescaled for the metric."""
        rows = self.screen.applied_to(self.gaps.filled(given) if self.gaps else given)
        if self.metric == "correlation":
            rows = rows - rows.mean(axis=1, keepdims=True)
        if self._base == "sqeuclidean":
            norms = np.sqrt(2 * (rows**2).sum(axis=1, keepdims=True))
            rows = rows / np.where(norms > 0, norms, 1)
        return rows

    def to(self, located: Array, columns: Array | slice) -> Array:
        """(m, k): the dissimilarities from located rows to some of the fitted rows."""
        if self.metric == "precomputed":
            return located[:, columns]
        return cdist(located, self.rows[columns], self._base)

    def between(self, first: Array, second: Array) -> Array:
        """The dissimilarity of each listed pair of fitted rows."""
        if self.metric == "precomputed":
            return self.rows[first, second]
        result = np.zeros(len(first))
        for column in self._columns:
            keep_alive()
            gaps = np.abs(column.take(first) - column.take(second))
            if self._base == "chebyshev":
                np.maximum(result, gaps, out=result)
            else:
                result += gaps if self._base == "cityblock" else gaps * gaps
        return np.sqrt(result) if self._base == "euclidean" else result

    @cached_property
    def _columns(self) -> Array:
        return np.ascontiguousarray(self.rows.T)

    def quantile(self, share: float) -> float:
        """A quantile of the dissimilarities, above 0; from a fixed sample of pairs beyond 1,000 rows."""
        values = self.between(*some_pairs(len(self), _QUANTILE_PAIRS))
        positive = values[values > 0]
        if not positive.size:
            return 1.0
        return float(np.quantile(values, share)) or float(positive.min())

    def neighborhoods(
        self, places: Array, copies: Array, k: int, located: Array | None = None
    ) -> Neighborhoods:
        """The k nearest of the fitted rows at `places`, each of which stands for its `copies`.

        Without `located`, for those rows themselves, each with one copy left out of its own neighbours.
        """
        own = np.arange(len(places)) if located is None else None
        if self._base in ("euclidean", "sqeuclidean"):
            rows = self.rows[places]
            found = neighborhoods(rows, copies, rows if located is None else located, k, own)
            # Where the dissimilarity is itself a squared distance, it has yet to be squared.
            return found if self._base == "euclidean" else replace(found, squared=found.squared**2)

        def measure(chosen: Array) -> Array:
            queries = self.rows[places[chosen]] if located is None else located[chosen]
            return self.to(queries, places) ** 2

        def search(chosen: Array, width: int) -> tuple[Array, Array]:
            return smallest_by_blocks(measure, chosen, len(self), width)

        return neighborhoods_by(search, copies, len(places if located is None else located), k, own)

    @cached_property
    def coordinates(self) -> Array:
        """Points whose Euclidean distances roughly follow the metric: for starts and cluster numbers."""
        return classical_scaling(self.rows, MATRIX_AXES) if self.metric == "precomputed" else self.rows


class _Measuring(BaseEstimator):
    def __init__(self, metric: str, robust: bool, ignore: Columns, gaps: str) -> None:
        self.metric = metric
        self.robust = robust
        self.ignore = ignore
        self.gaps = gaps


def space_of(X: Any, metric: str, robust: bool = False, ignore: Columns = None) -> Space:
    """The dissimilarities of rows that no estimator is being fitted on."""
    has_gaps = np.any(X != X)  # Only NaN differs from itself, in an array or a frame.
    return Space(_Measuring(metric, robust, ignore, "unknown" if has_gaps else "refuse"), X)


def classical_scaling(matrix: Array, n_axes: int) -> Array:
    """Multidimensional scaling; beyond 500 objects, the others are placed from 500 landmarks."""
    landmarks = np.sort(np.random.default_rng(0).permutation(len(matrix))[:_LANDMARKS])
    squared = matrix[:, landmarks] ** 2
    squared = squared - squared[landmarks].mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    values, vectors = eigh(-squared[landmarks] / 2)
    values = values[::-1][:n_axes]
    vectors = vectors[:, ::-1][:, :n_axes]
    usable = values > 1e-10 * max(values[0], 0)
    points = np.zeros((len(matrix), n_axes))
    points[:, : usable.sum()] = -squared @ (vectors[:, usable] / np.sqrt(values[usable])) / 2
    return points * np.where(points[0] > 0, -1, 1)


def _require_dissimilarities(matrix: Array) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"A dissimilarity matrix is square; this one is {matrix.shape}. Choose another metric."
        )
    tolerance = 1e-6 * matrix.max()
    if np.abs(matrix - matrix.T).max() > tolerance:
        raise InputError("The dissimilarity matrix is not symmetric. Average it with its transpose.")
    if matrix.diagonal().max() > tolerance:
        raise InputError("The matrix's diagonal is not 0. If it holds similarities, convert them first.")


class _Gower:
    """Rescales mixed columns so that the city-block distance is Gower's: the mean of |gap| / range or 0/1."""

    def __init__(self, X: Any) -> None:
        self._columns: list[Any] = []
        for _, column in _table(X).items():
            if column.dtype.kind in "iuf":
                self._columns.append(float(np.ptp(column.dropna()) if column.count() else 0) or 1.0)
            else:
                self._columns.append(list(column.dropna().unique()))
        widths = [1 if isinstance(known, float) else len(known) + 1 for known in self._columns]
        self.features = np.repeat(np.arange(len(widths)), widths)

    def encode(self, X: Any, with_gaps: bool) -> Array:
        table = _table(X)
        if not with_gaps and table.isna().any(axis=None):
            raise InputError('These rows have gaps. Fill them, or pass gaps="unknown".', "gaps")
        if table.shape[1] != len(self._columns):
            raise InputError(
                f"X has {table.shape[1]} columns. Give the {len(self._columns)} that were fitted."
            )
        parts = []
        for (_, column), known in zip(table.items(), self._columns, strict=True):
            if isinstance(known, float):
                parts.append(column.to_numpy(float, na_value=np.nan) / known)
            else:
                parts += [column.isin([level]).to_numpy(bool) / 2 for level in known]
                parts.append(~column.isin(known).to_numpy(bool) / 2)
        is_gap = table.isna().to_numpy()[:, self.features]
        return np.where(is_gap, np.nan, np.column_stack(parts) / len(self._columns))


def _table(X: Any) -> Any:
    import pandas as pd

    table = pd.DataFrame(X).infer_objects()
    if table.empty or table.isin([np.inf, -np.inf]).any(axis=None):
        raise InputError("Gower's metric needs rows, and no infinities. Drop or replace those first.")
    return table
