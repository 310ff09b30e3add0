"""A table, with what is known of how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd


@dataclass(frozen=True)
class Declaration:
    """What a file says of one column, besides its cells.

    Parameters
    ----------
    level : {"nominal", "ordinal", "scale"}, optional
        The level of measurement.
    categories : tuple of str
        The values that a column of text may take, in the file's order.
    value_labels : mapping
        Each code's label. The column holds the labels if it has `categories`, and otherwise the codes.
    gap_codes : tuple of float
        The codes that stand for no answer. They are gaps in the column.
    unit : {"", "hours", "seconds"}
        The unit in which times and durations are held.
    is_time_of_day : bool
        Whether the numbers are hours since midnight.
    """

    level: Literal["nominal", "ordinal", "scale"] | None = None
    categories: tuple[str, ...] = ()
    value_labels: Mapping[float | str, str] = field(default_factory=dict)
    gap_codes: tuple[float, ...] = ()
    unit: Literal["", "hours", "seconds"] = ""
    is_time_of_day: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A file's content, with what was assumed in reading it.

    `read_table`, `read_dissimilarities` and `load_example` return one, and `prepare` takes it.

    Parameters
    ----------
    frame : DataFrame
        The cells. Each column holds numbers, text or dates.
    notes : tuple of str
        What was assumed, merged or skipped, in plain sentences.
    options : mapping
        The value used for each keyword of the reader that applies to the file's format.
    sheets : tuple of str
        The names of a workbook's sheets.
    is_matrix : bool
        Whether `frame` is a square matrix of dissimilarities.
    unread : mapping
        By column and row position, the text of cells that `frame` does not hold as written, such as "<2.0".
    labels : mapping
        What the file says each column is: a variable's label, or a survey's question.
    declared : mapping
        A `Declaration` for each column whose level, categories, codes or unit the file gives.

    Examples
    --------
    >>> from evcore import load_example
    >>> table = load_example("iris")
    >>> table
    <Table of 150 rows and 5 columns>
    >>> table.frame.shape
    (150, 5)
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    is_matrix: bool = False
    unread: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    declared: Mapping[str, Declaration] = field(default_factory=dict)

    def __repr__(self) -> str:
        n_rows, n_columns = self.frame.shape
        if self.is_matrix:
            content = f"dissimilarities between {n_rows:,} objects"
        else:
            content = f"{n_rows:,} row{'s' * (n_rows != 1)} and {n_columns:,} column{'s' * (n_columns != 1)}"
        notes = f", with {len(self.notes)} note{'s' * (len(self.notes) > 1)}" if self.notes else ""
        return f"<Table of {content}{notes}>"
