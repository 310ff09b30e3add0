"""Keeping the rows that meet some simple conditions."""

import operator
from typing import Any, TypeAlias

import pandas as pd

from evcore._utils.checks import check_choice
from evcore._utils.types import Array
from evcore.data.cells import as_text, cell_text, is_numeric
from evcore.errors import InputError

# A column, a comparison and a value, as in ("age", ">=", 18).
Filter: TypeAlias = tuple[str, str, Any]
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def meets(column: pd.Series, comparison: str, value: Any) -> Array:
    """A gap meets no condition."""
    compare = COMPARISONS[check_choice("filters", comparison, COMPARISONS)]
    if is_numeric(column) or column.dtype.kind == "M":
        convert, what = (
            (pd.to_numeric, "number") if is_numeric(column) else (_as_date, "date, as in 2024-12-31")
        )
        limit = convert(cell_text(value) if column.dtype.kind == "M" else value, errors="coerce")
        if pd.isna(limit):
            raise InputError(f"“{column.name}” cannot be compared with “{value}”. Give a {what}.", "filters")
        cells = column if is_numeric(column) else column.dt.tz_localize(None)
        met = compare(cells, limit)
    elif comparison in ("==", "!="):
        met = compare(as_text(column), cell_text(value))
    else:
        raise InputError(
            f"“{column.name}” holds text, so it can only be equal to a value, or not.", "filters"
        )
    return (met & column.notna()).to_numpy(bool)


def _as_date(text: str, errors: str) -> Any:
    return pd.to_datetime(text, format="ISO8601", errors=errors, utc=True).tz_localize(None)
