"""Which rows of a table are used, and what they are called."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evcore._utils.limits import MAX_ROWS, from_environment
from evcore._utils.types import Array
from evcore.data.cells import as_text, is_numeric, is_whole
from evcore.data.findings import Finding, Infinities, RowsWithGaps
from evcore.data.table import Table
from evcore.errors import InputError, TooLargeError

_LARGEST = 1e100


def finite_frame(columns: Mapping[str, pd.Series]) -> tuple[pd.DataFrame, list[Finding]]:
    """An infinity counts as a gap."""
    frame = pd.DataFrame(columns)
    numbers = frame.select_dtypes("number")
    sizes = np.abs(numbers.to_numpy(float))
    is_infinite = np.isinf(sizes)
    if (is_huge := ((sizes > _LARGEST) & ~is_infinite).any(axis=0)).any():
        raise InputError(
            f"“{numbers.columns[is_huge][0]}” holds numbers beyond {_LARGEST:g}. Use a larger unit."
        )
    if not is_infinite.any():
        return frame, []
    names = numbers.columns[is_infinite.any(axis=0)]
    frame[names] = frame[names].replace([np.inf, -np.inf], np.nan)
    return frame, [Infinities(int(is_infinite.sum()), names[0])]


def without_gaps(frame: pd.DataFrame, gaps: str) -> tuple[pd.DataFrame, pd.Series, list[Finding]]:
    """The rows that the rule for `gaps` keeps, the reason for each other, and a finding if any has a gap."""
    missing = frame.isna()
    is_incomplete = missing.any(axis=1)
    count = int(is_incomplete.sum())
    is_dropped = is_incomplete & (gaps == "drop")
    if is_dropped.all():
        raise InputError(
            f"Every row has a gap, most often under “{missing.sum().idxmax()}”. "
            "Leave that column out, or keep the rows with a gap.",
            "gaps",
        )
    reasons = "no usable value for " + missing[is_dropped].idxmax(axis=1).astype("str")
    return frame[~is_dropped], reasons, [RowsWithGaps(count, len(frame), gaps)] if count else []


def row_counts(column: pd.Series) -> Array:
    """How many cases each row of a frequency table stands for: none, if it does not say."""
    if is_numeric(column):
        column = column.astype(float).replace(np.inf, np.nan).fillna(0)
    if not is_whole(column) or column.min() < 0:
        raise InputError(
            f"“{column.name}” cannot count rows: each of its cells must be a whole number, 0 or more. "
            "Mend it, or give it another role.",
            "counts",
        )
    most = from_environment("MAX_ROWS", MAX_ROWS)
    if (total := column.sum()) > most:
        raise TooLargeError(
            f"“{column.name}” counts {total:,.0f} rows, and the limit is {most:,}. "
            "Divide the counts, or give it another role.",
            "counts",
        )
    return column.to_numpy(int)


def row_names(frame: pd.DataFrame, column: str | None) -> Array:
    numbers = pd.Series(np.arange(1, len(frame) + 1), frame.index).astype("str")
    return (numbers if column is None else as_text(frame[column]).fillna("row " + numbers)).to_numpy(object)


def index_of(table: Table | pd.DataFrame) -> pd.Index:
    return (table.frame if isinstance(table, Table) else table).index
