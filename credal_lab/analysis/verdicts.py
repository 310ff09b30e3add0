"""One named outcome a row: a decision for a classifier, a status for a clustering."""

from dataclasses import dataclass

import numpy as np

from evcore._utils.types import Array


@dataclass(frozen=True)
class Verdicts:
    """Row i has the outcome `codes[i]`, which keeps the classes `members[codes[i]]`.

    leaning: the outcomes that keep one cluster, but without the grounds to be sure of it.
    """

    codes: Array
    members: Array
    names: list[str]
    tints: list[str]
    leaning: Array | bool = False

    @property
    def sizes(self) -> Array:
        """How many classes each row keeps."""
        return self.members.sum(axis=1)[self.codes]

    @property
    def sure_outcomes(self) -> Array:
        return (self.members.sum(axis=1) == 1) & np.logical_not(self.leaning)

    @property
    def is_sure(self) -> Array:
        return self.sure_outcomes[self.codes]

    @property
    def leans(self) -> Array:
        return (self.sizes == 1) & ~self.is_sure

    @property
    def row_names(self) -> Array:
        return np.array(self.names, dtype=object)[self.codes]

    def approximation_sizes(self) -> Array:
        """(c, 2): how many rows are surely, and possibly, in each cluster."""
        counts = np.bincount(self.codes, minlength=len(self.members))
        return np.column_stack([(counts * self.sure_outcomes) @ self.members, counts @ self.members])
