"""Which rows are held out together."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evcore._utils.cache import remembered
from evcore._utils.groups import group_numbers
from evcore._utils.neighbors import first_copies
from evcore._utils.types import Array
from evcore.errors import InputError

N_FOLDS = 5
# A group that is most of the table would leave too little to learn from.
_LARGEST_FOLD = 2 / 3
# A row is unusual if chance would put fewer rows than this on its values.
_UNUSUAL = 0.2
# Correlated features coincide a few times more often than independent ones. A copy or two prove nothing.
_BEYOND_CHANCE = 5
# Fewer copies than this share of the table cannot move a held-out figure.
_FEW_COPIES = 0.02


def checked_groups(groups: Any, n_rows: int) -> Array | None:
    """None also for a single group, which cannot be held out."""
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups must hold one value for each of the {n_rows} rows of X.", "groups")
    numbers = group_numbers(groups)
    return numbers if numbers.any() else None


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
    return merged if np.bincount(merged).max() <= len(groups) / N_FOLDS else groups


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


def folds(strata: Array, n_folds: int = N_FOLDS, seed: int = 0, groups: Array | None = None) -> list[Array]:
    """Test masks that share out each stratum evenly. Without groups, a stratum of one row is in none."""
    if groups is None:
        fold = _dealt(strata, n_folds, seed)
        fold[np.bincount(strata)[strata] == 1] = -1
    else:
        _, first_rows, of_row = np.unique(groups, return_index=True, return_inverse=True)
        fold = _dealt(strata[first_rows], n_folds, seed)[of_row]
    return [fold == number for number in np.unique(fold[fold >= 0])]


def _dealt(strata: Array, n_folds: int, seed: int) -> Array:
    """Not scikit-learn's splitters, whose other folds would move the numbers of every saved analysis."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    fold = np.empty(len(strata), dtype=int)
    fold[by_stratum] = np.arange(len(strata)) % n_folds
    return fold


def usable_folds(
    support: Array, seed: int = 0, groups: Array | None = None, n_folds: int = N_FOLDS
) -> list[Array]:
    """Folds by likeliest class, less any whose removal would leave a class without support."""
    tests = folds(support.argmax(axis=1), n_folds, seed, groups)
    if groups is not None:
        kept_in = _holds_a_whole_class(support, groups)
        tests = [test & ~kept_in for test in tests]
        tests = [test for test in tests if 0 < test.mean() <= _LARGEST_FOLD]
    return [test for test in tests if (support[~test].any(axis=0) == support.any(axis=0)).all()]


def _holds_a_whole_class(support: Array, groups: Array) -> Array:
    """Whether each row's group is the only one of some class."""
    of_classes = [np.unique(groups[column > 0]) for column in support.T]
    return np.isin(groups, [found[0] for found in of_classes if len(found) == 1])


def group_folds(support: Array, groups: Array | None) -> list[Array]:
    """Empty if there are no groups, or none can be held out. Tuning then goes by single rows."""
    return [] if groups is None else usable_folds(support, groups=groups)
