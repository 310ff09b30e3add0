"""Nearest neighbours. Rows tied at the K-th distance share the places left, so their order cannot matter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from evcore._utils.blocks import block_size, timed_blocks
from evcore._utils.cache import remembered
from evcore._utils.compile import kernel
from evcore._utils.limits import require_memory
from evcore._utils.progress import keep_alive, reported
from evcore._utils.types import Array

# Up to so many rows for each feature, measuring them all costs less than walking a tree.
_SCANNED_A_FEATURE = 200
_MAX_SCANNED = 100
_SPARE_IN_A_SCAN = 4
_MAX_TREE_FEATURES = 15
# The screen keeps each query's neighbours in order as it goes, which pays only for a few.
_MAX_SCREENED = 200
# Rows and queries at a time, so that their products stay in the processor's cache.
_TILE = (512, 128)
# Distances this close count as equal, so that rounding, and hence the unit of measure, decides no tie.
_TIE = 1e-10
# What one neighbour costs to find and to keep.
NUMBERS_PER_NEIGHBOR = 8

# Given the positions of some queries and a width: their nearest rows' squared distances and positions.
Search = Callable[[Array, int], tuple[Array, Array]]


@dataclass(frozen=True)
class Neighborhoods:
    """The neighbours of m queries in flat arrays: query i owns `offsets[i]:offsets[i + 1]`, nearest first.

    positions, squared: each neighbour's row, and its squared distance.
    shares: how many of the K places it fills. A query's shares add up to K.
    """

    offsets: Array
    positions: Array
    squared: Array
    shares: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, queries: slice) -> Self:
        offsets = self.offsets[queries.start : queries.stop + 1]
        own = slice(offsets[0], offsets[-1])
        return type(self)(offsets - offsets[0], self.positions[own], self.squared[own], self.shares[own])

    def query_of_each(self) -> Array:
        """The query of each neighbour."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def to_nearest_unequal(self) -> Array:
        """The squared distance to the nearest neighbour that is no copy, for the queries that have one."""
        least = np.minimum.reduceat(np.where(self.squared > 0, self.squared, np.inf), self.offsets[:-1])
        return least[np.isfinite(least)]

    def total(self, values: Array) -> Array:
        """For each query, the sum of `values` over its neighbours."""
        return np.add.reduceat(values, self.offsets[:-1], axis=0)

    def in_blocks(self, numbers_per_neighbor: float) -> Iterator[tuple[slice, Self]]:
        """Runs of queries that are small enough to work on at once, each with its neighbourhoods."""
        size = block_size(numbers_per_neighbor)
        start = 0
        while start < len(self):
            keep_alive()
            last_that_fits = np.searchsorted(self.offsets, self.offsets[start] + size, side="right") - 1
            queries = slice(start, max(start + 1, int(last_that_fits)))
            yield queries, self[queries]
            start = queries.stop

    def first(self, k: int) -> Self:
        """The neighbourhoods that a search for a smaller k would have found."""
        starts_a_tie = np.append(True, self.squared[1:] > self.squared[:-1] * (1 + _TIE))
        starts_a_tie[self.offsets[:-1]] = True
        tie = np.cumsum(starts_a_tie) - 1
        places_before = np.cumsum(self.shares) - self.shares
        places_before -= places_before[self.offsets[:-1]][self.query_of_each()]
        # Rounded, since the running total carries the error of every earlier query.
        places_left = np.round(k - places_before[starts_a_tie])
        shares = self.shares * np.clip(places_left / np.bincount(tie, self.shares), 0, 1)[tie]
        kept = shares > 0
        offsets = np.append(0, np.cumsum(kept))[self.offsets]
        return type(self)(offsets, self.positions[kept], self.squared[kept], shares[kept])

    def one_place_each(self) -> Self:
        """The same, with a neighbour that fills several places listed once for each."""
        if self.shares.max() <= 1:
            return self
        repeats = np.ceil(self.shares).astype(np.intp)
        offsets = np.append(0, np.cumsum(repeats))[self.offsets]
        fields = (self.positions, self.squared, self.shares / repeats)
        return type(self)(offsets, *(np.repeat(field, repeats) for field in fields))


def require_room_for_neighbors(n_queries: int, k: int, numbers_each: int = 6) -> None:
    work = f"Finding {k:,} neighbours for each of {n_queries:,} rows"
    require_memory(numbers_each * n_queries * k, work, "Lower K.")


@remembered
def neighborhoods(
    rows: Array, copies: Array, queries: Array, k: int, own: Array | None = None
) -> Neighborhoods:
    """The k nearest rows by Euclidean distance. The other arguments are those of `neighborhoods_by`."""
    n_rows, n_features = rows.shape
    if n_features > _MAX_TREE_FEATURES:
        return neighborhoods_by(_screened_search(rows, queries), copies, len(queries), k, own)
    if n_rows > _SCANNED_A_FEATURE * n_features or k > _MAX_SCANNED:
        return neighborhoods_by(_tree_search(rows, queries), copies, len(queries), k, own)
    return neighborhoods_by(_scan_search(rows, queries), copies, len(queries), k, own, _SPARE_IN_A_SCAN)


def neighborhoods_by(
    search: Search, copies: Array, n_queries: int, k: int, own: Array | None, spare: int = 1
) -> Neighborhoods:
    """The k nearest rows under any metric.

    copies: how many rows of the table each row stands for.
    own: for leave-one-out, the row that stands for each query; one of its copies is left out.
    spare: how many further rows to ask for at first, in case they tie with the k-th.
    """
    require_room_for_neighbors(n_queries, min(k, len(copies)))
    left_out = np.full(n_queries, -1) if own is None else own
    sizes = np.zeros(n_queries, dtype=np.intp)
    parts = []
    n_kept = 0
    waiting = np.arange(n_queries)
    width = k + spare + (own is not None)
    # The search widens until it holds every row at the k-th distance.
    while waiting.size:
        width = min(width, len(copies))
        for block in timed_blocks(len(waiting), block_size(6 * width), "Finding neighbours"):
            chosen = waiting[block]
            squared, positions = search(chosen, width)
            shares = _share_places(squared, positions, copies, left_out[chosen], k)
            kept = shares > 0
            sizes[chosen] = kept.sum(axis=1)
            n_kept += sizes[chosen].sum()
            require_memory(6 * n_kept, "Keeping all the tied neighbours", "Add features, or use fewer rows.")
            parts.append((chosen, sizes[chosen], positions[kept], squared[kept], shares[kept]))
        waiting = waiting[sizes[waiting] == 0]
        width *= 2
    return in_order_of_queries(parts, sizes)


def interleaved(searches: list[tuple[Array, Neighborhoods]]) -> Neighborhoods:
    """Several searches as one. Each comes with a mask of the queries that it served."""
    sizes = np.zeros(len(searches[0][0]), dtype=np.intp)
    parts = []
    for queries, found in searches:
        sizes[queries] = np.diff(found.offsets)
        parts.append((queries.nonzero()[0], sizes[queries], found.positions, found.squared, found.shares))
    return in_order_of_queries(parts, sizes)


def in_order_of_queries(parts: list[tuple[Array, Array, Array, Array, Array]], sizes: Array) -> Neighborhoods:
    """Each part has some queries, their sizes, and their neighbours' positions, squares and shares."""
    offsets = np.append(0, np.cumsum(sizes))
    n_kept = offsets[-1]
    result = Neighborhoods(offsets, np.empty(n_kept, dtype=np.intp), np.empty(n_kept), np.empty(n_kept))
    while parts:
        keep_alive()
        chosen, counts, positions, squared, shares = parts.pop()
        starts_in_part = np.cumsum(counts) - counts
        destinations = np.arange(len(positions)) + np.repeat(offsets[chosen] - starts_in_part, counts)
        result.positions[destinations] = positions
        result.squared[destinations] = squared
        result.shares[destinations] = shares
    return result


@kernel
def _share_places(squared: Array, positions: Array, copies: Array, left_out: Array, k: int) -> Array:
    """How many of the k places each row fills; none at all for a query whose tie may run past the last."""
    n_queries, width = squared.shape
    shares = np.zeros((n_queries, width))
    for i in range(n_queries):
        counted = 0.0
        edge = 0.0
        for j in range(width):
            shares[i, j] = copies[positions[i, j]]
            if positions[i, j] == left_out[i]:
                shares[i, j] -= 1
            if counted < k:
                edge = squared[i, j]
            counted += shares[i, j]
        low = edge * (1 - _TIE)
        high = edge * (1 + _TIE)
        if width < len(copies) and squared[i, width - 1] <= high:
            shares[i] = 0.0
            continue
        n_nearer = 0.0
        n_tied = 0.0
        for j in range(width):
            if squared[i, j] < low:
                n_nearer += shares[i, j]
            elif squared[i, j] <= high:
                n_tied += shares[i, j]
        for j in range(width):
            if squared[i, j] > high:
                shares[i, j] = 0.0
            elif squared[i, j] >= low:
                shares[i, j] = shares[i, j] * (k - n_nearer) / n_tied
    return shares


def _scan_search(rows: Array, queries: Array) -> Search:
    columns = np.ascontiguousarray(rows.T, dtype=float)
    return lambda chosen, k: _scan(columns, np.ascontiguousarray(queries[chosen], dtype=float), k)


@kernel
def _scan(columns: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """Each query starts from the last one's neighbours, which on a map are nearly in order already.

    Tied rows go by position, so that no digit depends on the other queries.
    """
    n_features, n_rows = columns.shape
    squared = np.empty((len(queries), k))
    positions = np.empty((len(queries), k), dtype=np.intp)
    order = np.arange(n_rows)
    distances = np.empty(n_rows)
    for i in range(len(queries)):
        distances[:] = 0.0
        for feature in range(n_features):
            value = queries[i, feature]
            for row in range(n_rows):
                distances[row] += (value - columns[feature, row]) ** 2
        for j in range(n_rows):
            row = order[j]
            place = min(j, k - 1)
            if j >= k:
                if (distances[row], row) > (squared[i, place], order[place]):
                    continue
                order[j] = order[place]
            while place and (squared[i, place - 1], order[place - 1]) > (distances[row], row):
                squared[i, place] = squared[i, place - 1]
                order[place] = order[place - 1]
                place -= 1
            squared[i, place] = distances[row]
            order[place] = row
        for place in range(k):
            positions[i, place] = order[place]
    return squared, positions


def _tree_search(rows: Array, queries: Array) -> Search:
    tree = KDTree(rows, balanced_tree=False)

    def search(chosen: Array, k: int) -> tuple[Array, Array]:
        distances, positions = tree.query(queries[chosen], k)
        return distances.reshape(-1, k) ** 2, positions.reshape(-1, k)

    return search


def _screened_search(rows: Array, queries: Array) -> Search:
    """|q − r|² = |q|² + |r|² − 2 q·r is quick but loses digits, so it only rules rows out."""
    rows = np.ascontiguousarray(rows, dtype=float)
    kept = 1 - 4 * (rows.shape[1] + 4) * np.finfo(float).eps
    lengths = kept * np.einsum("ij,ij->i", rows, rows)

    def search(chosen: Array, k: int) -> tuple[Array, Array]:
        asked = np.ascontiguousarray(queries[chosen], dtype=float)
        if k > _MAX_SCREENED:
            return smallest_by_blocks(lambda some: cdist(some, rows, "sqeuclidean"), asked, len(rows), k)
        own = kept * np.einsum("ij,ij->i", asked, asked)
        squared = np.full((len(asked), k), np.inf)
        positions = np.zeros((len(asked), k), dtype=np.intp)
        for first, start in product(range(0, len(rows), _TILE[0]), range(0, len(asked), _TILE[1])):
            part = slice(start, start + _TILE[1])
            products = asked[part] @ rows[first : first + _TILE[0]].T
            _keep_nearer(
                rows, lengths, first, asked[part], own[part], products, squared[part], positions[part]
            )
        return squared, positions

    return search


@kernel
def _keep_nearer(
    rows: Array,
    lengths: Array,
    first: int,
    queries: Array,
    own: Array,
    products: Array,
    squared: Array,
    positions: Array,
) -> None:
    """Measures the rows from `first` on that the screen leaves, and inserts those that are nearer."""
    for i in range(len(queries)):
        edge = squared[i, -1] - own[i]
        for j in range(products.shape[1]):
            if lengths[first + j] - 2 * products[i, j] > edge:
                continue
            exact = 0.0
            for feature in range(rows.shape[1]):
                exact += (queries[i, feature] - rows[first + j, feature]) ** 2
            place = squared.shape[1] - 1
            if exact >= squared[i, place]:
                continue
            while place and squared[i, place - 1] > exact:
                squared[i, place] = squared[i, place - 1]
                positions[i, place] = positions[i, place - 1]
                place -= 1
            squared[i, place] = exact
            positions[i, place] = first + j
            edge = squared[i, -1] - own[i]


def smallest_by_blocks(
    measure: Callable[[Array], Array], queries: Array, n_rows: int, k: int
) -> tuple[Array, Array]:
    """The k smallest entries in each row of `measure(queries)`, in order, and their columns."""
    smallest = np.empty((len(queries), k))
    positions = np.empty((len(queries), k), dtype=np.intp)
    size = block_size(3 * n_rows)
    for start in range(0, len(queries), size):
        block = slice(start, start + size)
        distances = measure(queries[block])
        columns = np.argpartition(distances, k - 1, axis=1)[:, :k]
        order = np.take_along_axis(distances, columns, 1).argsort(axis=1)
        positions[block] = np.take_along_axis(columns, order, 1)
        smallest[block] = np.take_along_axis(distances, positions[block], 1)
    return smallest, positions


@remembered
def first_copies(rows: Array) -> Array:
    """For each row, the position of the first row that equals it."""
    # Column by column, since a wide table's rows are soon told apart, and it is never copied.
    kinds = np.zeros(len(rows), dtype=np.intp)
    for column in reported(rows.T, "Looking for copies"):
        codes, values = pd.factorize(column, use_na_sentinel=False)
        kinds, distinct = pd.factorize(kinds * len(values) + codes)
        if len(distinct) == len(rows):
            return kinds
    return np.unique(kinds, return_index=True)[1][kinds]


def nearest(rows: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """The squared distances and positions, both (m, k), of exactly k rows; of tied ones, the earliest.

    For uses in which any near rows will do. Evidence comes from `neighborhoods`.
    """
    require_room_for_neighbors(len(queries), k)
    candidates = _first_of_each(first_copies(rows), k)
    found = neighborhoods(rows[candidates], np.ones(len(candidates), dtype=np.intp), queries, k)
    squared = np.empty((len(queries), k))
    positions = np.empty((len(queries), k), dtype=np.intp)
    for block, part in found.in_blocks(NUMBERS_PER_NEIGHBOR):
        ranked = np.where(part.shares < 1, np.inf, part.squared)
        order = np.lexsort((part.positions, ranked, part.query_of_each()))
        chosen = order[part.offsets[:-1, None] + np.arange(k)]
        squared[block] = part.squared[chosen]
        positions[block] = candidates[part.positions[chosen]]
    return squared, positions


def nearest_others(rows: Array, k: int) -> tuple[Array, Array]:
    """Like `nearest(rows, rows, k)`, with each row left out of its own neighbours."""
    squared, positions = nearest(rows, rows, k + 1)
    keep = positions != np.arange(len(rows))[:, None]
    keep[keep.all(axis=1), -1] = False
    return squared[keep].reshape(len(rows), k), positions[keep].reshape(len(rows), k)


def _first_of_each(groups: Array, k: int) -> Array:
    """The positions of the first k members of every group."""
    order = np.argsort(groups, kind="stable")
    surplus = np.zeros(len(groups), dtype=bool)
    surplus[order[k:]] = groups[order[k:]] == groups[order[:-k]]
    return np.flatnonzero(~surplus)
