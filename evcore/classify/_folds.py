"""Which rows are held out together."""

from typing import Any

import numpy as np

from evcore._utils.groups import group_numbers
from evcore._utils.types import Array
from evcore.errors import InputError

N_FOLDS = 5
# A group that is most of the table would leave too little to learn from.
_LARGEST_FOLD = 2 / 3


def checked_groups(groups: Any, n_rows: int) -> Array | None:
    """None also for a single group, which cannot be held out."""
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups must hold one value for each of the {n_rows} rows of X.", "groups")
    numbers = group_numbers(groups)
    return numbers if numbers.any() else None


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
