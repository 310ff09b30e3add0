"""Prepared rows must suit any estimator, yet tell ours of gaps and subjects without being asked."""

from typing import Any

import numpy as np

from evcore._utils.types import Array


class MarkedRows(np.ndarray):
    """An array with `is_filled`, (n, p) booleans for the cells that were gaps, and `groups`, (n,).

    Indexing and `copy` keep the marks. Anything else that makes a new array drops them.
    A cell that is assigned to is no longer a gap.
    """

    is_filled: Array | None = None
    groups: Array | None = None

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if np.ndim(part) != 2:
            return part
        groups = None if self.groups is None else np.broadcast_to(self.groups[:, None], self.shape)[key]
        return marked(
            part,
            None if self.is_filled is None else self.is_filled[key],
            None if groups is None or not groups.size else groups[:, 0].copy(),
        )

    def __setitem__(self, key: Any, values: Any) -> None:
        np.asarray(self)[key] = values
        if self.is_filled is not None:
            given = filled_cells(values)
            self.is_filled[key] = False if given is None else given

    def copy(self, order: Any = "C") -> Any:
        is_filled = None if self.is_filled is None else self.is_filled.copy()
        return marked(np.asarray(self).copy(order), is_filled, self.groups)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return marked, (np.asarray(self), self.is_filled, self.groups)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def marked(X: Array, is_filled: Array | None = None, groups: Array | None = None) -> Array:
    if is_filled is None and groups is None:
        return np.asarray(X)
    rows = np.asarray(X).view(MarkedRows)
    rows.is_filled = is_filled
    rows.groups = groups
    return rows


def filled_cells(X: Any) -> Array | None:
    return X.is_filled if isinstance(X, MarkedRows) else None


def groups_of(X: Any) -> Array | None:
    return X.groups if isinstance(X, MarkedRows) else None


def unmarked(X: Any, with_gaps: bool = False) -> Any:
    """With `with_gaps`, each cell that was filled is NaN again."""
    if not isinstance(X, MarkedRows):
        return X
    if with_gaps and X.is_filled is not None and X.is_filled.any():
        return np.where(X.is_filled, np.nan, np.asarray(X))
    return np.asarray(X)
