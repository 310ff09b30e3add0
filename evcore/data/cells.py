"""The cells of a column, as numbers or as text."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_whole(column: pd.Series) -> bool:
    return is_numeric(column) and bool((column.dropna() % 1 == 0).all())


def cell_text(cell: Any) -> str:
    """As people write it: 1, not 1.0."""
    return f"{cell:.15g}" if isinstance(cell, float | np.floating) else str(cell)


def as_text(column: pd.Series) -> pd.Series:
    """Gaps stay gaps."""
    if column.dtype.kind != "f":
        return column.astype("str")
    codes, values = pd.factorize(column)
    texts = pd.array([cell_text(value) for value in values], dtype="str")
    return pd.Series(texts.take(codes, allow_fill=True), column.index, name=column.name)


def with_gaps(frame: pd.DataFrame, gap_codes: Mapping[str, Collection[Any]]) -> pd.DataFrame:
    """`gap_codes` are by column."""
    if not gap_codes:
        return frame
    return pd.DataFrame(
        {name: without_codes(column, gap_codes.get(name, ())) for name, column in frame.items()}
    )


def without_codes(column: pd.Series, gap_codes: Collection[Any]) -> pd.Series:
    """With a gap for each of those codes, whether it is given as a number or as text."""
    if not len(gap_codes):
        return column
    texts = pd.Series([cell_text(code) for code in gap_codes], dtype="str")
    if is_numeric(column):
        return column.mask(column.isin(pd.to_numeric(texts, errors="coerce")))
    return column.mask(as_text(column).isin(texts))
