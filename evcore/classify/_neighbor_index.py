"""The training rows of a nearest-neighbour classifier, with crowds of copies summed up."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from evcore._utils.cache import cached_property, remembered
from evcore._utils.neighbors import (
    Neighborhoods,
    first_copies,
    interleaved,
    neighborhoods,
    require_room_for_neighbors,
)
from evcore._utils.types import Array
from evcore.belief.labels import class_support
from evcore.belief.masses import Masses, without_idle_sets
from evcore.classify._folds import folds
from evcore.classify._lattice import Lattice
from evcore.classify._training import spread_sample

_SAMPLE = 2000
_LEAST_SAMPLE_A_CLASS = 100


class NeighborIndex:
    """An entry is one training row, or a crowd of identical rows whose labels favour the same class.

    Rows repeated more than K + 1 times are only ever found as part of a tie. Giving each crowd one entry,
    with its mean label, keeps the cost of that tie from growing with the table.

    rows, labels: one an entry. sources: its first row in the table. copies: how many rows it stands for.
    """

    def __init__(self, X: Array, labels: Masses, k: int, groups: Array | None = None) -> None:
        self._k = k
        labels = without_idle_sets(labels)
        first = first_copies(X)
        crowded = np.bincount(first)[first] > k + 1
        support = class_support(labels)
        n_classes = support.shape[1]
        favourite = np.where(support.any(axis=1), support.argmax(axis=1), n_classes)
        keys = np.where(crowded, first, np.arange(len(X))) * (n_classes + 1) + favourite
        _, self.sources, self._of_row, self.copies = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        sums = np.column_stack([np.bincount(self._of_row, column) for column in labels.values.T])
        self.labels = Masses._of(sums / self.copies[:, None], labels.focal, labels.classes)
        self.rows = X[self.sources]
        self._favourite = favourite
        self._tests = [] if groups is None else folds(favourite, groups=groups)

    def weighted(self, feature_weights: Array) -> Self:
        """The same entries, with each feature multiplied by its weight."""
        index = copy(self)
        index.rows = self.rows * feature_weights
        return index

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.labels)

    @cached_property
    def class_shares(self) -> Array:
        """(entries, c), adding up to 1."""
        support = class_support(self.labels) + np.finfo(float).tiny
        return support / support.sum(axis=1, keepdims=True)

    @cached_property
    def sample_of_each_class(self) -> tuple[Array, Array]:
        """Some training rows, and (rows, c) how many of each class they stand for."""
        support = class_support(self.labels)[self._of_row]
        at_most = max(_SAMPLE // support.shape[1], _LEAST_SAMPLE_A_CLASS)
        chosen = []
        for k in range(support.shape[1]):
            members = np.flatnonzero(self._favourite == k)
            chosen.append(members[spread_sample(self.rows[self._of_row[members]], at_most)])
            support[members] *= max(1, len(members) / at_most)
        rows = np.sort(np.concatenate(chosen))
        return rows, support[rows]

    def near(self, X: Array) -> Neighborhoods:
        return neighborhoods(self.rows, self.copies, X, self._k).one_place_each()

    def near_training_rows(self, chosen: Array | slice = slice(None)) -> Neighborhoods:
        """The chosen training rows' neighbours, each without the row itself, or else its fold of groups."""
        rows = np.arange(len(self._of_row))[chosen]
        require_room_for_neighbors(len(rows), min(self._k, len(self._of_row) - 1))
        found = self._across_folds(rows) if self._tests else self._leaving_out(rows)
        return found.one_place_each()

    def _leaving_out(self, rows: Array) -> Neighborhoods:
        own = self._of_row[rows]
        return neighborhoods(self.rows, self.copies, self.rows[own], min(self._k, len(self._of_row) - 1), own)

    def _among(self, others: Array, rows: Array) -> Neighborhoods:
        entries, copies = np.unique(self._of_row[others], return_counts=True)
        k = min(self._k, int(copies.sum()))
        found = neighborhoods(self.rows[entries], copies, self.rows[self._of_row[rows]], k)
        return replace(found, positions=entries[found.positions])

    def _across_folds(self, rows: Array) -> Neighborhoods:
        """A row whose class lies in no other fold could only be wrong there, so it searches its own too."""
        searches = []
        is_alone = np.ones(len(rows), dtype=bool)
        for test in self._tests:
            is_held_out = test[rows] & np.isin(self._favourite[rows], self._favourite[~test])
            searches.append((is_held_out, self._among(~test, rows[is_held_out])))
            is_alone &= ~is_held_out
        searches.append((is_alone, self._leaving_out(rows[is_alone])))
        return interleaved(searches)


@remembered
def index_of(X: Array, labels: Masses, k: int, groups: Array | None) -> NeighborIndex:
    """Models that differ only in α or γ share one."""
    return NeighborIndex(X, labels, k, groups)


def shared_reliability(reliability: Array, strength: Array, neighbors: Neighborhoods) -> Array:
    """The reliability r′ that leaves a neighbour only its share s of its weight of evidence, −ln(1 − r u).

    u is its label's entry in `strength`, so 1 − r′ u = (1 − r u)^s. `reliability` has a row a neighbour,
    and is overwritten.
    """
    tied = np.flatnonzero(neighbors.shares < 1)
    exponent = neighbors.shares[tied].reshape(-1, *[1] * (reliability.ndim - 1))
    # The floor gives the limit, r′ = s r, for a label that says nothing.
    floored = np.maximum(strength[neighbors.positions[tied]], 1e-100)
    reliability[tied] = -np.expm1(exponent * np.log1p(-reliability[tied] * floored)) / floored
    return reliability
