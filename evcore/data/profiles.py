"""What the guesses need to know of a column, worked out once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._utils.types import Array
from evcore.data.cells import as_text, is_numeric
from evcore.data.vocabulary import words_of


@dataclass(frozen=True, eq=False)
class Profile:
    """values: the distinct ones, sorted if they are numbers. counts: how many rows hold each."""

    name: str
    words: list[str]
    column: pd.Series
    values: Array
    counts: Array
    is_numeric: bool
    is_whole: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Profile":
        name = str(column.name)
        if not is_numeric(column):
            tally = as_text(column).value_counts(sort=False)
            return cls(name, words_of(name), column, tally.index.to_numpy(), tally.to_numpy(), False, False)
        numbers = column.to_numpy(float, na_value=np.nan)
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        return cls(name, words_of(name), column, values, counts, True, not (values % 1).any())

    @property
    def n_values(self) -> int:
        return len(self.values)

    @property
    def n_known(self) -> int:
        return int(self.counts.sum())

    @property
    def is_unique(self) -> bool:
        return self.n_values == len(self.column)

    @property
    def is_discrete(self) -> bool:
        """Whether it holds text or whole numbers."""
        return self.is_whole or (not self.is_numeric and self.column.dtype.kind != "M")

    @property
    def density(self) -> float:
        """The share of the whole numbers between its ends that it holds."""
        return self.n_values / (np.ptp(self.values) + 1) if self.is_whole and self.n_values else 0.0
