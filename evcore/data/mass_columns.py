"""Telling which columns of a table hold a mass function, or other results."""

import numpy as np
import pandas as pd

from evcore.belief.masses import ROUNDED_TOTAL
from evcore.belief.set_names import EXPORTED, is_empty_set, is_set_name

_SAMPLE = 200
_MAX_SETS = 1024
_RESULT_OPENINGS = ("belief: ", "plausibility: ")
_RESULT_NAMES = {"ignorance", "conflict", "decision", "status", "cluster", "recorded class", "misjudged"}
_RESULT_NAMES |= {"confidence", "result from", "used for training", "left out because of"}


def mass_columns(frame: pd.DataFrame) -> list[str]:
    """Those named as sets; with them, or after an empty first one, a run of columns that adds up to 1."""
    numbers = frame.head(_SAMPLE).select_dtypes("number")
    names = [str(name) for name in numbers]
    if exported := [name for name in names if name.startswith(EXPORTED)]:
        return exported
    braced = [name for name in names if is_set_name(name) and "|" not in name]
    values = numbers.to_numpy(float, na_value=0.0)
    is_share = ((values >= 0) & (values <= 1)).all(axis=0)
    totals = np.cumsum(np.column_stack([np.zeros(len(values)), np.where(is_share, values, 0)]), axis=1)
    is_named = np.array([is_set_name(name) for name in names], dtype=bool)
    for start in np.flatnonzero(is_share):
        # R's packages and the public credal data sets list every subset, and put nothing on the first.
        opens_a_power_set = is_empty_set(names[start]) or not values[:, start].any()
        longest = min(int(np.append(is_share[start:], False).argmin()), _MAX_SETS)
        if not (opens_a_power_set or is_named[start : start + longest].any()):
            continue
        sums = totals[:, start + 1 : start + longest + 1] - totals[:, [start]]
        adds_up = ((np.abs(sums - 1) <= ROUNDED_TOTAL) | (sums == 0)).all(axis=0) & (sums > 0).any(axis=0)
        for count in np.flatnonzero(adds_up)[::-1] + 1:
            run = slice(start, start + count)
            is_power_set = opens_a_power_set and count >= 4 and count & (count - 1) == 0
            # Columns of 0 and 1 alone are likelier the categories of a feature.
            if is_named[run].any() or (is_power_set and (values[:, run] % 1).any()):
                return names[run]
    return braced


def result_columns(frame: pd.DataFrame) -> list[str]:
    """What the app adds to a table that it exports, beside the masses."""
    bounds = [name for name in frame if str(name).startswith(_RESULT_OPENINGS)]
    return [*bounds, *(name for name in frame if name in _RESULT_NAMES)] if bounds else []
