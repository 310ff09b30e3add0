"""Comparing credal partitions through what they say of pairs (Denœux, Li and Sriboonchitta 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evcore._utils.blocks import block_size, blocks
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.labels import with_doubt
from evcore.belief.masses import Masses
from evcore.errors import InputError

MAX_PAIRS = 2_000_000
# A pair's frame is {same cluster, different clusters}; its subsets are empty, same, different, unknown.
_PAIR_SETS = sets.power_set(2)
_PAIR_CONFLICT = (sets.overlap_sizes(_PAIR_SETS, _PAIR_SETS) == 0).astype(float)
_EMPTY_OR_UNKNOWN = slice(0, 4, 3)
_PAIR_JACCARD = np.array([[1, 0, 0, 0], [0, 1, 0, 0.5], [0, 0, 1, 0.5], [0, 0.5, 0.5, 1]])


@dataclass(frozen=True)
class Comparison:
    """
    consistency: the credal Rand index as 1 − mean conflict. Vagueness does not lower it.
    similarity: the credal Rand index as 1 − mean Jousselme distance.
    nonspecificity: of each partition, the mean mass that it leaves on "empty" or "unknown" for a pair.
    exact: false when the means come from a fixed sample of two million pairs.
    """

    consistency: float
    similarity: float
    nonspecificity: tuple[float, float]
    exact: bool


def disjointness(focal: Array) -> Array:
    """C, with 1 where two focal sets share no cluster: the conflict of two rows is m_iᵀ C m_j."""
    return (sets.overlap_sizes(focal, focal) == 0).astype(float)


def conflict_matrix(masses: Masses) -> Array:
    return np.clip(masses.values @ disjointness(masses.focal) @ masses.values.T, 0, 1)


def pair_conflict(masses: Masses, first: Array, second: Array) -> Array:
    return _Pairs(masses).conflict(first, second)


def some_pairs(n_rows: int, at_most: int) -> tuple[Array, Array]:
    """All pairs of different rows, or a fixed random sample of them."""
    if n_rows * (n_rows - 1) // 2 <= at_most:
        return np.triu_indices(n_rows, 1)
    rng = np.random.default_rng(0)
    first = rng.integers(n_rows, size=at_most)
    return first, (first + rng.integers(1, n_rows, size=at_most)) % n_rows


class _Pairs:
    def __init__(self, masses: Masses) -> None:
        self._values = masses.values
        self._clash = masses.values @ disjointness(masses.focal)
        self._empty = masses.mass(())
        self._alone = masses.singletons()

    def conflict(self, first: Array, second: Array) -> Array:
        return np.clip(np.einsum("ij,ij->i", self._values[first], self._clash[second]), 0, 1)

    def masses(self, first: Array, second: Array) -> Array:
        empty = 1 - (1 - self._empty[first]) * (1 - self._empty[second])
        same = np.einsum("ij,ij->i", self._alone[first], self._alone[second])
        conflict = self.conflict(first, second)
        return np.column_stack([empty, same, conflict - empty, 1 - same - conflict])


def compare_partitions(first: Masses | ArrayLike, second: Masses | ArrayLike) -> Comparison:
    """The credal Rand indices of two partitions of the same rows.

    Each partition gives every pair of rows a mass on “same”, “different”, “unknown” and ∅. An index is 1 less
    the mean, over the pairs, of the conflict or of Jousselme's distance between those two mass functions.

    Parameters
    ----------
    first, second : Masses or array of shape (n_rows,)
        A credal partition, or one label a row.

    Returns
    -------
    Comparison
        Its `consistency` (by conflict), `similarity` (by distance), `nonspecificity` and `exact`.

    References
    ----------
    Denœux, Li and Sriboonchitta (2018). Evaluating and comparing soft partitions: an approach based on
    Dempster-Shafer theory. IEEE Trans. Fuzzy Systems 26, 1231-1244.

    Examples
    --------
    >>> from evcore import compare_partitions
    >>> compare_partitions(["a", "a", "b", "b"], [1, 1, 1, 2]).consistency
    0.5
    """
    partitions = [as_masses(first), as_masses(second)]
    n_rows = len(partitions[0])
    if n_rows != len(partitions[1]) or n_rows < 2:
        raise InputError("Both partitions must describe the same rows, and there must be two or more.")
    left, right = some_pairs(n_rows, MAX_PAIRS)
    size = block_size(30 + 2 * max(len(partition.focal) for partition in partitions))
    sides = [_Pairs(partition) for partition in partitions]
    totals = np.zeros(4)
    for block in blocks(len(left), size, "Comparing pairs of rows"):
        a, b = (side.masses(left[block], right[block]) for side in sides)
        squared = np.einsum("ij,ij->i", (a - b) @ _PAIR_JACCARD, a - b) / 2
        distance = np.sqrt(np.maximum(squared, 0))
        conflicts = a @ _PAIR_CONFLICT * b
        totals += (
            conflicts.sum(),
            distance.sum(),
            a[:, _EMPTY_OR_UNKNOWN].sum(),
            b[:, _EMPTY_OR_UNKNOWN].sum(),
        )
    conflict, apart, vague_first, vague_second = np.clip(totals / len(left), 0, 1).tolist()
    exact = len(left) == n_rows * (n_rows - 1) // 2
    return Comparison(1 - conflict, 1 - apart, (vague_first, vague_second), exact)


def as_masses(partition: Masses | ArrayLike) -> Masses:
    if isinstance(partition, Masses):
        return partition
    labels = np.asarray(partition)
    if (gaps := pd.isna(labels)).any():
        raise InputError(f"The label at position {gaps.argmax()} is missing. Give every row one.")
    names, codes = np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)
    return with_doubt(codes.ravel(), 0.0, names.tolist())
