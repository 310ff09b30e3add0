"""Nearest neighbours with a stable tie rule: of rows equally far, the earlier one is nearer."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from evcore._cache import remembered
from evcore._progress import report
from evcore._types import Array
from evcore.limits import require_memory

_MAX_TREE_FEATURES = 15
_BLOCK = 2_000_000
# Distances this close count as equal, so that rounding, and hence the unit of measure, decides no tie.
_TIE = 1e-10


@remembered
def nearest(rows: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """The squared distances and positions, both (m, k), of each query's k nearest rows."""
    require_memory(6 * len(queries) * k, f"Finding {k} neighbours of each row", "Lower K.")
    squared, positions = _search(rows, queries, min(k + 1, len(rows)))
    if k < len(rows):
        tied = np.flatnonzero(squared[:, k] <= squared[:, k - 1] * (1 + _TIE))
        if tied.size:
            squared[tied, :k], positions[tied, :k] = _settle_ties(rows, queries[tied], k)
    return squared[:, :k], positions[:, :k]


def nearest_others(rows: Array, k: int) -> tuple[Array, Array]:
    """Like `nearest(rows, rows, k)`, with each row left out of its own neighbours."""
    squared, positions = nearest(rows, rows, k + 1)
    keep = positions != np.arange(len(rows))[:, None]
    keep[keep.all(axis=1), -1] = False
    return squared[keep].reshape(len(rows), k), positions[keep].reshape(len(rows), k)


def _search(rows: Array, queries: Array, k: int) -> tuple[Array, Array]:
    tree = KDTree(rows, balanced_tree=False) if rows.shape[1] <= _MAX_TREE_FEATURES else None
    squared = np.empty((len(queries), k))
    positions = np.empty((len(queries), k), dtype=np.intp)
    size = max(1, _BLOCK // (len(rows) if tree is None else 20 * k))
    for start in range(0, len(queries), size):
        report("Finding neighbours", start / len(queries))
        block = slice(start, start + size)
        if tree is None:
            squared[block], positions[block] = smallest(cdist(queries[block], rows, "sqeuclidean"), k)
        else:
            distances, found = tree.query(queries[block], k)
            squared[block] = distances.reshape(-1, k) ** 2
            positions[block] = found.reshape(-1, k)
    return squared, positions


def smallest(distances: Array, k: int) -> tuple[Array, Array]:
    """The k smallest entries of each row, in order, and their columns."""
    columns = np.argpartition(distances, k - 1, axis=1)[:, :k]
    columns = np.take_along_axis(columns, np.take_along_axis(distances, columns, 1).argsort(axis=1), 1)
    return np.take_along_axis(distances, columns, 1), columns


def _settle_ties(rows: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """Widen the search until it holds every row at the k-th distance, then prefer the earliest."""
    candidates = _first_copies(rows, k)
    queries, copy_of = np.unique(queries, axis=0, return_inverse=True)
    squared = np.empty((len(queries), k))
    positions = np.empty((len(queries), k), dtype=np.intp)
    waiting = np.arange(len(queries))
    width = k
    while waiting.size:
        width = min(2 * width + 2, len(candidates))
        require_memory(6 * len(waiting) * width, "Settling ties between neighbours", "Add features.")
        distances, found = _search(rows[candidates], queries[waiting], width)
        edge = distances[:, k - 1 : k]
        ranked = np.where(np.abs(distances - edge) <= _TIE * edge, edge, distances)
        order = np.lexsort((found, ranked))[:, :k]
        squared[waiting] = np.take_along_axis(distances, order, 1)
        positions[waiting] = candidates[np.take_along_axis(found, order, 1)]
        waiting = waiting[(ranked[:, -1] == edge[:, 0]) & (width < len(candidates))]
    return squared[copy_of], positions[copy_of]


def _first_copies(rows: Array, k: int) -> Array:
    """All rows but those that have k earlier duplicates, and so can never be chosen."""
    order = np.lexsort(rows.T)
    surplus = np.zeros(len(rows), dtype=bool)
    surplus[order[k:]] = (rows[order[k:]] == rows[order[:-k]]).all(axis=1)
    return np.flatnonzero(~surplus)
