"""The two ways in: a table of features, and a matrix of dissimilarities."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.files.reading.columns import assemble, convert
from credal_lab.files.reading.decoding import decode
from credal_lab.files.reading.delimited import read_delimited
from credal_lab.files.reading.grid import Grid
from credal_lab.files.reading.layout import find_columns
from credal_lab.files.reading.marks import LIMIT_RULES
from credal_lab.files.reading.matrix import (
    HINT_SIZE,
    checked_dissimilarities,
    has_matrix_pattern,
    looks_like_matrix,
)
from credal_lab.files.reading.matrix_layout import MOST_TITLES, find_matrix
from credal_lab.files.reading.parquet import as_grid, full_square, read_parquet
from credal_lab.files.reading.phylip import read_phylip
from credal_lab.files.reading.source import Source, format_of, load
from credal_lab.files.reading.statistical import is_arff, read_arff, read_statistical
from credal_lab.files.reading.table import TABLE_KEYWORDS, Reading
from credal_lab.files.reading.workbook import list_sheets, read_workbook
from evcore.data.table import Table
from evcore.errors import InputError

REPAIRS = ("similarities", "symmetrize", "zero_diagonal", "fill_gaps", "clip_negative")


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    keep_case: bool = False,
    subheaders: int | None = None,
    footer_rows: int | None = None,
    fill_merged: bool | None = None,
    gap_marks: Sequence[str | float] | None = None,
    not_gaps: Sequence[str] | None = None,
    limits: str | None = None,
    value_labels: bool | None = None,
) -> Table:
    """Read delimited text, a workbook, Parquet, SPSS, Stata, SAS or ARFF from a path, bytes or a binary file.

    A keyword left at None is detected, and one that does not apply to the format is ignored.
    `separator` is one character, where " " means runs of white space. `decimal` is "." or ",".
    `skip_rows` counts the lines above the header. `keep_case` keeps names such as AA and Aa apart.
    `subheaders` and `footer_rows` count the rows to skip under the header, and at the end.
    `gap_marks` also stand for gaps, and `not_gaps` do not. `limits` is "half", "limit" or "gap", for <0.5.
    False for `fill_merged` leaves merged cells alone, and for `value_labels` keeps a file's codes.
    Raises InputError for a file that cannot be used.
    """
    reading = Reading(
        sheet,
        encoding,
        separator,
        decimal,
        header,
        skip_rows,
        keep_case or None,
        subheaders,
        footer_rows,
        fill_merged,
        _marks("gap_marks", gap_marks),
        _marks("not_gaps", not_gaps),
        limits,
        value_labels,
    )
    return _table(_open(source, reading), reading)


def read_dissimilarities(
    source: Source,
    *,
    similarities: bool = False,
    symmetrize: bool = False,
    zero_diagonal: bool = False,
    fill_gaps: bool = False,
    clip_negative: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a full or triangular matrix, with or without names, as an n × n frame.

    A fault raises InputError, whose `option` is the keyword that repairs it. The last four keywords
    are those of `read_table`.
    """
    reading = Reading(sheet, encoding, separator, decimal)
    repairs = {
        "similarities": similarities,
        "symmetrize": symmetrize,
        "zero_diagonal": zero_diagonal,
        "fill_gaps": fill_gaps,
        "clip_negative": clip_negative,
    }
    return _checked(*_matrix(_open(source, reading), reading, similarities), reading, repairs)


def read_table_or_matrix(content: bytes, *, repairs: Mapping[str, bool], **keywords: Any) -> Table:
    """A dissimilarity matrix if the file looks like one, and a table otherwise.

    `keywords` are those of `read_table`, and `repairs` those of `read_dissimilarities`.
    """
    reading = Reading(**keywords)
    reading.keep_case = reading.keep_case or None
    opened = _open(content, reading)
    chosen = {name: repairs.get(name, False) for name in REPAIRS}
    unset: dict[str, Any] = dict.fromkeys(TABLE_KEYWORDS)
    as_matrix = replace(reading, notes=list(reading.notes), **unset)
    if reading.header is None and reading.skip_rows is None and _is_large_square(opened):
        # Converting the cells is most of the work, so they go straight to the likelier form.
        attempt = replace(as_matrix, notes=list(reading.notes))
        found = None
        with suppress(InputError):
            found = _matrix(opened, attempt, chosen["similarities"])
        if found and has_matrix_pattern(found[0]):
            del opened  # The cells' text is as large as the values.
            return _checked(*found, attempt, chosen)
    table = _table(opened, reading)
    if not looks_like_matrix(table):
        return table
    return _checked(*_matrix(opened, as_matrix, chosen["similarities"]), as_matrix, chosen)


def sheet_names(content: bytes) -> tuple[str, ...]:
    """A workbook's sheets. Any other file has none, nor has a workbook that cannot be opened."""
    try:
        return list_sheets(load(content)) if format_of(content) == "workbook" else ()
    except InputError:
        return ()


def _table(opened: Grid | pd.DataFrame, reading: Reading) -> Table:
    if isinstance(opened, pd.DataFrame):
        return reading.finish(opened)
    columns, row_numbers = find_columns(opened, reading)
    return reading.finish(assemble(convert(columns, row_numbers, reading), reading))


def _is_large_square(opened: Grid | pd.DataFrame) -> bool:
    if not isinstance(opened, Grid):
        return False
    width = int(opened.extents.max())
    return width > HINT_SIZE and -1 <= len(opened) - width <= MOST_TITLES


def _matrix(
    opened: Grid | pd.DataFrame, reading: Reading, similarities: bool
) -> tuple[np.ndarray, list[str]]:
    if isinstance(opened, Grid):
        return find_matrix(opened, reading, similarities)
    return full_square(opened) or find_matrix(as_grid(opened, reading), reading, similarities)


def _checked(values: np.ndarray, names: list[str], reading: Reading, repairs: Mapping[str, bool]) -> Table:
    values = checked_dissimilarities(values, names, reading.notes, **repairs)
    return reading.finish(pd.DataFrame(values, columns=names, copy=False), repairs)


def _open(source: Source, reading: Reading) -> Grid | pd.DataFrame:
    _check_keywords(reading)
    data = load(source)
    kind = format_of(data)
    if kind != "workbook":
        reading.sheet = None
    if kind == "text":
        return _open_text(decode(data, reading), reading)
    reading.encoding = None
    reading.separator = None
    if kind == "workbook":
        return read_workbook(data, reading)
    reading.header = None
    reading.skip_rows = None
    return read_parquet(data, reading) if kind == "parquet" else read_statistical(data, kind, reading)


def _open_text(text: str, reading: Reading) -> Grid | pd.DataFrame:
    if is_arff(text):
        return read_arff(text, reading)
    is_left_to_detect = reading.separator is None and not reading.skip_rows
    return (is_left_to_detect and read_phylip(text, reading)) or read_delimited(text, reading)


def _marks(keyword: str, given: Any) -> list[str] | None:
    marks = [given] if isinstance(given, str | Real) else given
    if marks is not None and not isinstance(marks, list | tuple | set):
        raise InputError("Give the marks as a list, such as ['-99', 'refused'].", keyword)
    return [str(mark).strip() for mark in marks] if marks else None


def _check_keywords(reading: Reading) -> None:
    separator = reading.separator
    rules = {
        "sheet": (isinstance(reading.sheet, str), "Give the sheet by its name."),
        "encoding": (isinstance(reading.encoding, str), "Give the encoding by its name, such as utf-8."),
        "separator": (
            isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n\0',
            "The separator must be one character, and not a quotation mark or a line end.",
        ),
        "decimal": (reading.decimal in (".", ","), "The decimal mark must be a point or a comma."),
        "header": (
            isinstance(reading.header, bool),
            "Say whether there is a header with True or False, and where it is with the rows to skip.",
        ),
        "limits": (reading.limits in tuple(LIMIT_RULES), "The rule for limits must be half, limit or gap."),
    }
    for keyword in ("skip_rows", "subheaders", "footer_rows"):
        count = getattr(reading, keyword)
        is_count = isinstance(count, Integral) and int(count) >= 0
        rules[keyword] = (is_count, "The number of rows to skip must be a whole number, 0 or more.")
    for keyword, (is_valid, message) in rules.items():
        if getattr(reading, keyword) is not None and not is_valid:
            raise InputError(message, keyword)
