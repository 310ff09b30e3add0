"""Rows that belong together, such as one patient's."""

from typing import Any

import numpy as np
import pandas as pd

from evcore._utils.types import Array


def group_numbers(values: Any) -> Array:
    """A number for each row, from 0 in order of appearance. A row with a gap is a group of its own."""
    numbers, named = pd.factorize(pd.Series(values))
    gaps = numbers < 0
    numbers[gaps] = len(named) + np.arange(gaps.sum())
    return pd.factorize(numbers)[0]
