"""The sets on which a conjunctive combination of labels can land.

Commonalities multiply under the conjunctive rule, so on a family closed under intersection the pooled
masses follow from one small Möbius inversion, without 2^c columns.
"""

import numpy as np

from evcore._utils.cache import cached_property
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses

MAX_SETS = 1024


class Lattice:
    """`sets` holds the singletons first, then the other intersections of the labels' focal sets, but not Ω.

    When those would pass MAX_SETS, `complete` is false and `sets` holds the singletons alone.
    """

    def __init__(self, labels: Masses) -> None:
        n_classes = len(labels.classes)
        wider = _closure(labels.focal)
        self.complete = wider is not None
        self.sets = np.eye(n_classes, dtype=bool)
        if wider is not None:
            self.sets = np.vstack([self.sets, wider])
        self.simple = self.complete and len(self.sets) == n_classes

        # Each label's commonality above m(Ω), kept only for the sets where it is not 0.
        require_memory(3 * len(labels) * len(self.sets), "Pooling these labels", "Use simpler labels.")
        self.doubt = labels.mass(labels.classes)
        is_informative = sets.contained(self.sets, labels.focal) & ~labels.focal.all(axis=1)
        excess = labels.values @ is_informative.T
        width = max(1, int(np.count_nonzero(excess, axis=1).max()))
        self.columns = np.argsort(excess == 0, axis=1, kind="stable")[:, :width].copy()
        self.excess = np.take_along_axis(excess, self.columns, 1)

    @property
    def focal(self) -> Array:
        return np.vstack([self.sets, np.ones(self.sets.shape[1], dtype=bool)])

    @cached_property
    def mobius(self) -> Array:
        """The matrix that turns commonalities of `focal` into masses."""
        return np.rint(np.linalg.inv(sets.contained(self.focal, self.focal).T.astype(float)))

    def normaliser(self) -> Array:
        """Coefficients of the commonalities of `focal` in the total mass outside ∅.

        On an incomplete lattice the sum of the contour stands in for that total.
        """
        if self.simple:
            return np.append(np.ones(len(self.sets)), 1.0 - len(self.sets))
        if not self.complete:
            return np.append(np.ones(len(self.sets)), 0.0)
        return self.mobius.sum(axis=1)


def scaled_commonality(log_commonality: Array) -> Array:
    """Commonalities, with that of Ω last, scaled so that the largest of each row is 1."""
    logs = np.column_stack([log_commonality, np.zeros(len(log_commonality))])
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def _closure(focal: Array) -> Array | None:
    """All intersections with two or more classes, other than Ω; None if there are too many."""
    generators = focal[(focal.sum(axis=1) > 1) & ~focal.all(axis=1)]
    found = generators[:0]
    for members in generators:
        found = np.vstack([found, members, found & members])
        found = sets.distinct(found[found.sum(axis=1) > 1])[0]
        if len(found) > MAX_SETS:
            return None
    return found
