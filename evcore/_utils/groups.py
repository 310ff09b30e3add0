"""Rows that belong together, such as one patient's."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evcore._utils.cache import remembered
from evcore._utils.neighbors import first_copies
from evcore._utils.types import Array

# As against a few sites or batches.
FEWEST_SUBJECTS = 10
_LARGEST_CHAIN = 0.2
# A row is unusual if chance would put fewer rows than this on its values.
_UNUSUAL = 0.2
# Correlated features coincide a few times more often than independent ones. A copy or two prove nothing.
_BEYOND_CHANCE = 5
# Fewer copies than this share of the table cannot move a held-out figure.
_FEW_COPIES = 0.02


def group_numbers(values: Any) -> Array:
    """A number for each row, from 0 in order of appearance. A row with a gap is a group of its own."""
    numbers, named = pd.factorize(pd.Series(values))
    gaps = numbers < 0
    numbers[gaps] = len(named) + np.arange(gaps.sum())
    return pd.factorize(numbers)[0]


def with_copies_together(X: Any, groups: Array | None = None) -> Array | None:
    """`groups`, or new ones, such that copies of a row share a group, where chance cannot explain them.

    X is an array or a data frame. Identical rows are left apart where they are only to be expected, as with
    a few categories: new cases will then meet their like too. Without copies, `groups` comes back as it is.
    """
    originals = _originals(X)
    if originals is None:
        return groups
    if groups is None:
        return group_numbers(originals)
    n_groups = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[originals])), shape=(n_groups, n_groups))
    merged = connected_components(links, directed=False)[1][groups]
    # A few copies can chain whole sites together, which would leave nothing to hold out.
    return merged if np.bincount(merged).max() <= _LARGEST_CHAIN * len(groups) else groups


@remembered
def _originals(X: Any) -> Array | None:
    """For each row, the position of the row that it copies, or else its own. None if copies are few."""
    if hasattr(X, "iloc"):
        X = np.column_stack([pd.factorize(column)[0] for _, column in X.items()])
    positions = np.arange(len(X))
    first = first_copies(X)
    is_copy = first != positions
    if is_copy.mean() <= _FEW_COPIES:
        return None
    expected = np.full(len(X), float(len(X)))
    for column in X.T:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        shares = np.bincount(codes)[codes] / len(X)
        # A value that most rows have is no surprise. So a category's 0/1 columns count once.
        expected *= np.where(shares > 0.5, 1, shares)
    is_unusual = expected < _UNUSUAL
    by_chance = expected[is_unusual].sum() / 2
    if (is_copy & is_unusual).sum() <= max(_BEYOND_CHANCE * (by_chance + 0.5), _FEW_COPIES * len(X)):
        return None
    return np.where(is_unusual, first, positions)
