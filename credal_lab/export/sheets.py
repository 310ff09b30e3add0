"""Tables as CSV files and workbooks. They are written in memory, and never touch the disk."""

import csv
import datetime
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from credal_lab.phrases import clock_text
from evcore._utils.limits import require_memory
from evcore._utils.progress import report
from evcore.data.table import Declaration, Table
from evcore.errors import TooLargeError

# A workbook is held whole in memory, and takes several times as long to write as the CSV.
WORKBOOK_ROWS = 100_000
WORKBOOK_CELLS = 2_000_000
_NUMBERS_PER_WORKBOOK_CELL = 40
_CELLS_PER_BLOCK = 100_000
_BYTES_PER_BLOCK = 4_000_000
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
# Signs alone, such as a dash for a gap or ++ for a grade, compute nothing.
_FORMULA_START = re.compile(r'^(?=[\t\r])|(?<![^;\t\r\n])(?![-+]++\Z)(?=[ "]*+[-=+@])')
_TEXT = pa.large_string()
_COMPUTED_TITLE = re.compile(r"(belief|plausibility|mass): .*|(ignorance|conflict|confidence)( \(result\))*")
_GENERAL = "General"
_SHARE = "0.000"
_DAY = "yyyy-mm-dd"
_MOMENT = "yyyy-mm-dd hh:mm:ss"
# A spreadsheet keeps 15 digits, and its calendar is right from March 1900 to the year 9999.
_LARGEST_WHOLE = 10**15
_DAY_ZERO = np.datetime64("1899-12-30", "us")
_FIRST_DAY = np.datetime64("1900-03-01", "us")
_END_OF_DAYS = np.datetime64("10000-01-01", "us")


def as_written(table: Table) -> pd.DataFrame:
    """The user's columns: whole numbers stay whole beside gaps, and cells such as "<2.0" are back."""
    frame = table.frame.copy(deep=False)
    if table.is_matrix:
        return frame
    for name, column in table.frame.items():
        if table.declared.get(name, Declaration()).unit == "hours":
            frame[name] = _as_clock_times(column)
        elif column.dtype.kind == "f" and column.hasnans and _is_whole(column.dropna()):
            frame[name] = column.astype("Int64")
        if unread := table.unread.get(name):
            cells = frame[name].to_numpy(object, copy=True)
            # JSON turns the positions into text.
            cells[[int(position) for position in unread]] = list(unread.values())
            frame[name] = pd.Series(cells, frame.index, dtype="str" if frame[name].dtype == "str" else object)
    return frame


def _as_clock_times(hours: pd.Series) -> pd.Series:
    times = hours.where(np.isfinite(hours)).map(clock_text, na_action="ignore").astype("str")
    has_seconds = times.str.count(":") == 2
    return times.where(has_seconds, times + ":00") if has_seconds.any() else times


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a mark, for Excel. An apostrophe keeps text that looks like a formula from being run."""
    file = io.BytesIO()
    titles = _escape_formulas(pd.Series(table.columns, dtype="str"))
    file.write(_csv_lines([titles.tolist()]).encode("utf-8-sig"))
    with_times = np.array([_has_times(column) for _, column in table.items()])
    for block in _blocks(table, "Writing the CSV file"):
        cells = np.full(block.shape, "", dtype=object)
        for group in _cells_by_type(block):
            is_text = group.values.dtype == "str"
            cells[group.rows, group.columns] = (
                _escape_formulas(group.values) if is_text else _as_text(group, with_times)
            )
        lines = _csv_lines(cells.tolist())
        _require_room(file, len(lines))
        file.write(lines.encode())
    return file.getvalue()


def to_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each table. Text stays text, whatever it looks like."""
    _require_a_workbooks_size(list(sheets.values()))
    file = io.BytesIO()
    book = Workbook(file, {"in_memory": True})
    for name, table in sheets.items():
        sheet = _laid_out_sheet(book, name, table)
        with_times = np.array([_has_times(column) for _, column in table.items()])
        first_row = 1
        for block in _blocks(table, "Writing the workbook"):
            for group in _cells_by_type(block):
                rows = (first_row + group.rows).tolist()
                cells = _workbook_cells(group, with_times)
                for row, column, cell in zip(rows, group.columns.tolist(), cells, strict=True):
                    (sheet.write_string if isinstance(cell, str) else sheet.write)(row, column, cell)
            first_row += len(block)
    book.close()
    return file.getvalue()


def _require_a_workbooks_size(tables: list[pd.DataFrame]) -> None:
    n_cells = sum(table.size for table in tables)
    is_too_wide = any(table.shape[1] > _SHEET_COLUMNS for table in tables)
    if is_too_wide or n_cells > WORKBOOK_CELLS or any(len(table) > WORKBOOK_ROWS for table in tables):
        raise TooLargeError(
            f"A workbook is written for up to {WORKBOOK_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{WORKBOOK_CELLS:,} cells, and this table has more. Download it as CSV."
        )
    require_memory(_NUMBERS_PER_WORKBOOK_CELL * n_cells, "Writing this workbook", "Download it as CSV.")


def _is_whole(numbers: pd.Series) -> bool:
    return bool(((numbers.abs() <= 2**53) & (numbers == numbers.round())).all())


def _csv_lines(rows: list[list[str]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue()


def _require_room(file: io.BytesIO, block_bytes: int) -> None:
    """The file may move as it grows, and a block exists in several forms at once."""
    n_bytes = 2 * file.tell() + 8 * block_bytes
    require_memory(n_bytes / 8, "Writing this file", "Export fewer rows or columns.")


def _blocks(table: pd.DataFrame, step: str) -> Iterator[pd.DataFrame]:
    n_bytes = table.memory_usage(index=False).sum()
    n_blocks = max(1, table.size / _CELLS_PER_BLOCK, n_bytes / _BYTES_PER_BLOCK)
    n_rows = max(1, int(len(table) / n_blocks))
    for start in range(0, len(table), n_rows):
        report(step, start / len(table))
        yield table.iloc[start : start + n_rows]


@dataclass(frozen=True)
class _CellGroup:
    """Cells of a block that have one type, with the row and the column of each."""

    values: pd.Series
    rows: np.ndarray
    columns: np.ndarray


def _cells_by_type(block: pd.DataFrame) -> Iterator[_CellGroup]:
    """The cells that are not gaps. Columns of one type go together, so that wide tables are quick too."""
    types = np.array([str(dtype) for dtype in block.dtypes])
    for name in dict.fromkeys(types):
        columns = np.flatnonzero(types == name)
        alike = block.iloc[:, columns]
        rows, places = np.nonzero(alike.notna().to_numpy())
        dtype = alike.dtypes.iloc[0]
        if isinstance(dtype, np.dtype) and dtype.kind in "biufM":
            yield _CellGroup(pd.Series(alike.to_numpy()[rows, places]), rows, columns[places])
            continue
        cells = alike.to_numpy(object)[rows, places]
        if dtype == "str":
            yield _CellGroup(pd.Series(cells, dtype="str"), rows, columns[places])
            continue
        kinds = np.array([_dtype_of(cell) for cell in cells])
        for kind in np.unique(kinds):
            chosen = kinds == kind
            yield _CellGroup(_typed(cells[chosen], kind), rows[chosen], columns[places[chosen]])


def _dtype_of(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "bool"
    if isinstance(cell, int | np.integer):
        return "int64" if abs(int(cell)) < _LARGEST_WHOLE else "str"
    if isinstance(cell, Real):
        return "float64"
    return "datetime64[us]" if isinstance(cell, datetime.datetime) else "str"


def _typed(cells: np.ndarray, dtype: str) -> pd.Series:
    if dtype == "datetime64[us]":
        return pd.Series([cell.replace(tzinfo=None) for cell in cells], dtype=dtype)
    return pd.Series(cells, dtype=object).astype(dtype)


def _datetimes_in(column: pd.Series) -> Iterator[datetime.datetime]:
    """The dates in a column of mixed cells."""
    cells = column.dropna().tolist() if column.dtype == object else []
    return (cell for cell in cells if isinstance(cell, datetime.datetime))


def _has_times(column: pd.Series) -> bool:
    if column.dtype.kind == "M":
        return bool((column.dt.normalize() < column).any())
    return any(moment.time() != datetime.time() for moment in _datetimes_in(column))


def _as_text(group: _CellGroup, with_times: np.ndarray) -> pd.Series:
    """Numbers in their shortest exact form, so 31 and not 31.0; dates with a time if their column has any."""
    if group.values.dtype.kind in "bO":
        return group.values.astype("str")
    text = pd.Series(pa.array(group.values).cast(_TEXT), dtype="str")
    if group.values.dtype.kind != "M":
        return text
    text = text.str.replace(r"\.0+$", "", regex=True)
    return text.where(with_times[group.columns], text.str.removesuffix(" 00:00:00"))


def _escape_formulas(text: pd.Series) -> pd.Series:
    """A cell may start after any ; or tab too, as many countries' spreadsheets split the file there."""
    is_suspect = text.str.contains("[-=+@\t\r]", na=False)
    return text.mask(is_suspect, text[is_suspect].str.replace(_FORMULA_START, "'", regex=True))


class _ReportingSheet(Worksheet):
    """Closing a workbook writes all its rows in one call, which would otherwise be silent for seconds."""

    def _write_row(self, row: int, *details: Any, **options: Any) -> None:
        report("Packing the workbook", row / (self.dim_rowmax + 1))
        super()._write_row(row, *details, **options)


def _laid_out_sheet(book: Workbook, name: str, table: pd.DataFrame) -> Worksheet:
    """A sheet with its headings, widths, number formats and filters."""
    sheet = book.add_worksheet(name, _ReportingSheet)
    heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "align": "center"})
    styles = {code: book.add_format({"num_format": code}) for code in (_GENERAL, _SHARE, _DAY, _MOMENT)}
    for index, (title, column) in enumerate(table.items()):
        report("Laying out the workbook", index / table.shape[1])
        sheet.set_column(index, index, _width(column), styles[_number_format(str(title), column)])
        sheet.write_string(0, index, str(title)[:_CELL_CHARACTERS], heading)
    sheet.set_row(0, 48)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(table.shape[1] - 1, 0))
    return sheet


def _number_format(title: str, column: pd.Series) -> str:
    if column.dtype.kind == "M" or any(_datetimes_in(column)):
        return _MOMENT if _has_times(column) else _DAY
    return _SHARE if column.dtype.kind == "f" and _COMPUTED_TITLE.fullmatch(title) else _GENERAL


def _width(column: pd.Series) -> int:
    if column.dtype.kind not in "OM":
        return 14
    longest = max((len(str(cell)) for cell in column.head(200).dropna()), default=0)
    return min(max(14, longest + 2), 45)


def _workbook_cells(group: _CellGroup, with_times: np.ndarray) -> list[Any]:
    """What a spreadsheet cannot hold as a number or a date is written as text."""
    if group.values.dtype == "str":
        return group.values.str.slice(0, _CELL_CHARACTERS).tolist()
    values = group.values.to_numpy()
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
        fits = (values >= _FIRST_DAY) & (values < _END_OF_DAYS)
        values = (values - _DAY_ZERO) / np.timedelta64(1, "D")
    elif values.dtype.kind == "f":
        fits = np.isfinite(values)
    else:
        fits = np.abs(values.astype(float)) < _LARGEST_WHOLE
    if fits.all():
        return values.tolist()
    return np.where(fits, values.astype(object), _as_text(group, with_times).to_numpy(object)).tolist()
