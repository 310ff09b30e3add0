"""The two ways in: a table of features, and a matrix of dissimilarities."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, BinaryIO, Literal

import numpy as np
import pandas as pd

from credal_lab.files.reading.columns import assemble, convert
from credal_lab.files.reading.decoding import decode, is_encoding
from credal_lab.files.reading.delimited import read_delimited
from credal_lab.files.reading.grid import Grid
from credal_lab.files.reading.layout import find_columns
from credal_lab.files.reading.marks import LIMIT_RULES, note_gaps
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
from credal_lab.files.reading.statistical import read_statistical
from credal_lab.files.reading.table import TABLE_KEYWORDS, ReadState, quoted
from credal_lab.files.reading.weka import is_arff, read_arff
from credal_lab.files.reading.workbook import list_sheets, read_workbook
from evcore.data.second_table import typed_like
from evcore.data.table import Table
from evcore.errors import InputError

REPAIRS = ("similarities", "symmetrize", "zero_diagonal", "fill_gaps", "clip_negative")


def read_table(
    source: str | PathLike[str] | bytes | BinaryIO,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    keep_case: bool | None = None,
    subheaders: int | None = None,
    footer_rows: int | None = None,
    fill_merged: bool | None = None,
    gap_marks: Sequence[str | float] | None = None,
    not_gaps: Sequence[str] | None = None,
    limits: Literal["half", "limit", "gap"] | None = None,
    value_labels: bool | None = None,
    like: Table | None = None,
) -> Table:
    """Read a table of cases from a file, as people really save it.

    It takes delimited text, Excel, ODS, Parquet, SPSS, Stata, SAS and ARFF, and tells the format from the
    content. A keyword left at None is detected, and one that does not apply to the format is ignored.

    Parameters
    ----------
    source : path, bytes or binary file
        The file.
    sheet : str, optional
        A workbook's sheet. By default, the visible one that spans the most cells.
    encoding : str, optional
        Any name that Python's codecs know, such as "cp1252".
    separator : str, optional
        One character. " " stands for any run of white space.
    decimal : {".", ","}, optional
        The decimal mark of the whole file.
    header : bool, optional
        Whether the first row names the columns.
    skip_rows : int, optional
        The number of lines above the header.
    keep_case : bool, optional
        Whether names that differ only in case stay apart. By default words merge, and so do rare
        spellings of a code; codes that are each common, such as AA and Aa, stay apart.
    subheaders : int, optional
        The number of rows to skip under the header, such as a row of units.
    footer_rows : int, optional
        The number of rows to skip at the end, such as totals.
    fill_merged : bool, optional
        If False, a cell merged down a column of an Excel sheet counts for its first row only.
    gap_marks : list of str or float, optional
        Further values that stand for a gap, such as -99.
    not_gaps : list of str, optional
        Values to keep that usually stand for a gap, such as "NA".
    limits : {"half", "limit", "gap"}, optional
        What a value such as "<0.5" becomes: half its limit, which is the default; its limit; or a gap.
    value_labels : bool, optional
        If False, a statistical file keeps its codes in place of their labels.
    like : Table, optional
        A table read before, such as the training rows. Its marks for gaps and its rule for limits apply,
        and the columns that both have get its types and spellings: 1 becomes "01", or its label.

    Returns
    -------
    Table
        The cells in `frame`, what was assumed in `notes`, and each keyword's value in `options`.

    Raises
    ------
    InputError
        If the file cannot be used. Where a keyword would settle the matter, the error's `option` names it.

    See Also
    --------
    read_dissimilarities : Read a square matrix.

    Examples
    --------
    >>> from evcore import read_table
    >>> table = read_table(b"length;kind\\n1,5;oak\\n-99;elm\\n", gap_marks=[-99])
    >>> table.frame
       length kind
    0     1.5  oak
    1     NaN  elm
    >>> table.options["decimal"]
    ','
    """
    reading = ReadState(
        sheet,
        encoding,
        separator,
        decimal,
        header,
        skip_rows,
        keep_case,
        subheaders,
        footer_rows,
        fill_merged,
        _marks("gap_marks", gap_marks),
        _marks("not_gaps", not_gaps),
        limits,
        value_labels,
        like,
    )
    if like is not None:
        _inherit_keywords(reading)
    return _table(_open(source, reading), reading)


def read_dissimilarities(
    source: str | PathLike[str] | bytes | BinaryIO,
    *,
    similarities: bool = False,
    symmetrize: bool = False,
    zero_diagonal: bool = False,
    fill_gaps: bool = False,
    clip_negative: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Table:
    """Read a matrix of dissimilarities: full or triangular, with or without names, or in PHYLIP's layout.

    Parameters
    ----------
    source : path, bytes or binary file
        The file, in any format that `read_table` takes.
    similarities : bool, default False
        Whether the values are similarities. Each s then becomes max − s.
    symmetrize : bool, default False
        Whether to average opposite cells that differ.
    zero_diagonal : bool, default False
        Whether to set the diagonal to zero.
    fill_gaps : bool, default False
        Whether to fill a gap from the opposite cell, or else with the mean dissimilarity.
    clip_negative : bool, default False
        Whether to set negative values to zero.
    sheet : str, optional
        A workbook's sheet. By default, the visible one that spans the most cells.
    encoding : str, optional
        Any name that Python's codecs know. Detected by default.
    separator : str, optional
        One character. " " stands for any run of white space. Detected by default.
    decimal : {".", ","}, optional
        The decimal mark. Detected by default.

    Returns
    -------
    Table
        Its `frame` is n × n, and its columns are the objects' names, or "1" to "n".

    Raises
    ------
    InputError
        If the matrix has a fault. The error's `option` is the keyword that repairs it.

    Examples
    --------
    >>> from evcore import read_dissimilarities
    >>> read_dissimilarities(b",a,b,c\\na,0\\nb,2,0\\nc,5,4,0\\n").frame
         a    b    c
    0  0.0  2.0  5.0
    1  2.0  0.0  4.0
    2  5.0  4.0  0.0
    """
    reading = ReadState(sheet, encoding, separator, decimal)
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
    reading = ReadState(**keywords)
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


def _table(opened: Grid | pd.DataFrame, reading: ReadState) -> Table:
    frame = opened
    if isinstance(opened, Grid):
        frame = assemble(convert(*find_columns(opened, reading), reading), reading)
    if reading.like:
        as_read = replace(reading.finish(frame), notes=())
        typed = typed_like(as_read, reading.like)
        frame = typed.frame
        reading.notes += typed.notes
        reading.unread = {name: dict(cells) for name, cells in typed.unread.items()}
        reading.labels = dict(typed.labels)
        reading.declared = dict(typed.declared)
    note_gaps(frame, reading)
    return reading.finish(frame)


def _inherit_keywords(reading: ReadState) -> None:
    """What cells mean carries over to a second file. Its layout may well differ."""
    if not isinstance(reading.like, Table):
        raise InputError("Give as `like` the Table that read_table returned for the first file.", "like")
    for keyword in ("gap_marks", "not_gaps", "limits", "value_labels"):
        if getattr(reading, keyword) is None:
            setattr(reading, keyword, reading.in_first_table(keyword))
    if reading.keep_case is None:
        # The first table's spellings decide which names are one.
        reading.keep_case = True


def _is_large_square(opened: Grid | pd.DataFrame) -> bool:
    if not isinstance(opened, Grid):
        return False
    width = int(opened.extents.max())
    return width > HINT_SIZE and -1 <= len(opened) - width <= MOST_TITLES


def _matrix(
    opened: Grid | pd.DataFrame, reading: ReadState, similarities: bool
) -> tuple[np.ndarray, list[str]]:
    if isinstance(opened, Grid):
        return find_matrix(opened, reading, similarities)
    return full_square(opened) or find_matrix(as_grid(opened, reading), reading, similarities)


def _checked(values: np.ndarray, names: list[str], reading: ReadState, repairs: Mapping[str, bool]) -> Table:
    values = checked_dissimilarities(values, names, reading.notes, **repairs)
    return reading.finish(pd.DataFrame(values, columns=names, copy=False), repairs)


def _open(source: Source, reading: ReadState) -> Grid | pd.DataFrame:
    _check_keywords(reading)
    data = load(source)
    kind = format_of(data)
    if kind != "workbook":
        reading.sheet = None
    if kind == "text":
        return _open_text(decode(data, reading), reading)
    if kind in ("workbook", "parquet", "por"):
        reading.encoding = None
    reading.separator = None
    if kind == "workbook":
        return read_workbook(data, reading)
    reading.header = None
    reading.skip_rows = None
    return read_parquet(data, reading) if kind == "parquet" else read_statistical(data, kind, reading)


def _open_text(text: str, reading: ReadState) -> Grid | pd.DataFrame:
    if is_arff(text):
        return read_arff(text, reading)
    is_left_to_detect = reading.separator is None and not reading.skip_rows
    return (is_left_to_detect and read_phylip(text, reading)) or read_delimited(text, reading)


def _marks(keyword: str, given: Any) -> list[str] | None:
    marks = [given] if isinstance(given, str | Real) else given
    if marks is not None and not isinstance(marks, list | tuple | set):
        raise InputError("Give the marks as a list, such as ['-99', 'refused'].", keyword)
    return [str(mark).strip() for mark in marks] if marks else None


def _check_keywords(reading: ReadState) -> None:
    separator = reading.separator
    rules = {
        "sheet": (isinstance(reading.sheet, str), "Give the sheet by its name."),
        "encoding": (
            is_encoding(reading.encoding),
            f"There is no encoding named {quoted(str(reading.encoding))}. Try utf-8 or cp1252.",
        ),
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
