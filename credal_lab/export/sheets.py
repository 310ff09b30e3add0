"""Tables as CSV files and workbooks. They are written block by block, and never touch the disk."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evcore._utils.limits import require_memory
from evcore._utils.progress import report
from evcore.data.table import Table
from evcore.errors import TooLargeError

_CELLS_PER_BLOCK = 100_000
_BYTES_PER_BLOCK = 4_000_000
_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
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
# XML has no way to write these, so a workbook spells them _x0001_, and escapes text that looks like that.
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_SPELT_OUT = "x[0-9A-Fa-f]{4}_"


def as_written(table: Table) -> pd.DataFrame:
    """The user's columns: whole numbers stay whole beside gaps, and cells such as "<2.0" are back."""
    frame = table.frame.copy(deep=False)
    if table.is_matrix:
        return frame
    for name, column in table.frame.items():
        if column.dtype.kind == "f" and column.hasnans and _is_whole(column.dropna()):
            frame[name] = column.astype("Int64")
        if unread := table.unread.get(name):
            cells = frame[name].to_numpy(object, copy=True)
            # JSON turns the positions into text.
            cells[[int(position) for position in unread]] = list(unread.values())
            frame[name] = pd.Series(cells, frame.index, dtype="str" if column.dtype == "str" else object)
    return frame


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a mark, for Excel. An apostrophe keeps text that looks like a formula from being run."""
    file = io.BytesIO()
    titles = _guarded(pd.Series(table.columns, dtype="str"))
    file.write(_csv_lines([titles.tolist()]).encode("utf-8-sig"))
    with_times = np.array([_has_times(column) for _, column in table.items()])
    for block in _blocks(table, "Writing the CSV file"):
        cells = np.full(block.shape, "", dtype=object)
        for part in _parts(block):
            is_text = part.values.dtype == "str"
            cells[part.rows, part.columns] = _guarded(part.values) if is_text else _as_text(part, with_times)
        lines = _csv_lines(cells.tolist())
        _require_room(file, len(lines))
        file.write(lines.encode())
    return file.getvalue()


def to_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """XlsxWriter lays out the sheets, and their rows are streamed into its archive.

    Given the rows too, it would keep them in temporary files, or else hold hundreds of bytes for each cell.
    """
    if any(len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS for table in sheets.values()):
        raise TooLargeError("This table is larger than a worksheet can be. Download it as CSV.")
    layout, styles = _empty_workbook(sheets)
    members = {f"xl/worksheets/sheet{number}.xml": name for number, name in enumerate(sheets, 1)}
    file = io.BytesIO()
    with (
        zipfile.ZipFile(layout) as empty,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive,
    ):
        for member in empty.namelist():
            if member not in members:
                archive.writestr(member, empty.read(member))
                continue
            name = members[member]
            with archive.open(member, "w") as sheet:
                size = 0
                for piece in _sheet_xml(empty.read(member).decode(), sheets[name], styles[name]):
                    _require_room(file, len(piece))
                    size += len(piece)
                    if size > zipfile.ZIP64_LIMIT:
                        raise TooLargeError("This table is too large for a workbook. Download it as CSV.")
                    sheet.write(piece)
    return file.getvalue()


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
class _Part:
    """Cells of a block that have one type, with the row and the column of each."""

    values: pd.Series
    rows: np.ndarray
    columns: np.ndarray


def _parts(block: pd.DataFrame) -> Iterator[_Part]:
    """The cells that are not gaps. Columns of one type go together, so that wide tables are quick too."""
    types = np.array([str(dtype) for dtype in block.dtypes])
    for name in dict.fromkeys(types):
        columns = np.flatnonzero(types == name)
        alike = block.iloc[:, columns]
        rows, places = np.nonzero(alike.notna().to_numpy())
        dtype = alike.dtypes.iloc[0]
        if isinstance(dtype, np.dtype) and dtype.kind in "biufM":
            yield _Part(pd.Series(alike.to_numpy()[rows, places]), rows, columns[places])
            continue
        cells = alike.to_numpy(object)[rows, places]
        if dtype == "str":
            yield _Part(pd.Series(cells, dtype="str"), rows, columns[places])
            continue
        kinds = np.array([_dtype_of(cell) for cell in cells])
        for kind in np.unique(kinds):
            chosen = kinds == kind
            yield _Part(_typed(cells[chosen], kind), rows[chosen], columns[places[chosen]])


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


def _moments(column: pd.Series) -> Iterator[datetime.datetime]:
    """The dates in a column of mixed cells."""
    cells = column.dropna().tolist() if column.dtype == object else []
    return (cell for cell in cells if isinstance(cell, datetime.datetime))


def _has_times(column: pd.Series) -> bool:
    if column.dtype.kind == "M":
        return bool((column.dt.normalize() < column).any())
    return any(moment.time() != datetime.time() for moment in _moments(column))


def _as_text(part: _Part, with_times: np.ndarray) -> pd.Series:
    """Numbers in their shortest exact form, so 31 and not 31.0; dates with a time if their column has any."""
    if part.values.dtype.kind in "bO":
        return part.values.astype("str")
    text = pd.Series(pa.array(part.values).cast(_TEXT), dtype="str")
    if part.values.dtype.kind != "M":
        return text
    text = text.str.replace(r"\.0+$", "", regex=True)
    return text.where(with_times[part.columns], text.str.removesuffix(" 00:00:00"))


def _guarded(text: pd.Series) -> pd.Series:
    # Signs alone, such as a dash for a gap or ++ for a grade, compute nothing.
    is_formula = text.str.startswith(_FORMULA_STARTS, na=False) & ~text.str.fullmatch("[-+]+", na=False)
    return text.mask(is_formula, "'" + text)


def _empty_workbook(sheets: Mapping[str, pd.DataFrame]) -> tuple[io.BytesIO, dict[str, np.ndarray]]:
    """A workbook with headings, widths and filters, and for each sheet the numbers of its columns' styles."""
    import xlsxwriter

    file = io.BytesIO()
    chosen: dict[str, list[Any]] = {name: [] for name in sheets}
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "align": "center"})
        styles = {code: book.add_format({"num_format": code}) for code in (_GENERAL, _SHARE, _DAY, _MOMENT)}
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for index, (title, column) in enumerate(table.items()):
                report("Laying out the workbook", index / table.shape[1])
                chosen[name].append(styles[_number_format(str(title), column)])
                sheet.set_column(index, index, _width(column), chosen[name][-1])
                sheet.write_string(0, index, str(title)[:_CELL_CHARACTERS], heading)
            sheet.set_row(0, 48)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), max(table.shape[1] - 1, 0))
    # A style gets its number when the workbook is closed.
    return file, {name: np.array([style.xf_index or 0 for style in chosen[name]]) for name in sheets}


def _number_format(title: str, column: pd.Series) -> str:
    if column.dtype.kind == "M" or any(_moments(column)):
        return _MOMENT if _has_times(column) else _DAY
    return _SHARE if column.dtype.kind == "f" and _COMPUTED_TITLE.fullmatch(title) else _GENERAL


def _width(column: pd.Series) -> int:
    if column.dtype.kind not in "OM":
        return 14
    longest = max((len(str(cell)) for cell in column.head(200).dropna()), default=0)
    return min(max(14, longest + 2), 45)


def _sheet_xml(empty: str, table: pd.DataFrame, styles: np.ndarray) -> Iterator[bytes]:
    from xlsxwriter.utility import xl_col_to_name, xl_range

    extent = xl_range(0, 0, len(table), max(table.shape[1] - 1, 0))
    empty = re.sub('<dimension ref="[^"]*"', f'<dimension ref="{extent}"', empty)
    head, end_of_rows, tail = empty.partition("</sheetData>")
    yield head.encode()
    letters = pa.array([xl_col_to_name(index) for index in range(table.shape[1])], _TEXT)
    with_times = np.array([_has_times(column) for _, column in table.items()])
    first = 2
    for block in _blocks(table, "Writing the workbook"):
        numbers = np.arange(first, first + len(block))
        cells = np.full(block.shape, "", dtype=object)
        for part in _parts(block):
            places = _joined(letters.take(part.columns), numbers[part.rows])
            xml = _joined('<c r="', places, '" s="', styles[part.columns], '"', _contents(part, with_times))
            cells[part.rows, part.columns] = xml.to_numpy(zero_copy_only=False)
        rows = zip(numbers.tolist(), cells.tolist(), strict=True)
        yield "".join(f'<row r="{number}">{"".join(row)}</row>' for number, row in rows).encode()
        first += len(block)
    yield (end_of_rows + tail).encode()


def _joined(*pieces: Any) -> pa.Array:
    """Cell by cell, where a piece is one text for all the cells or a value for each."""
    arrays = (pa.scalar(piece) if isinstance(piece, str) else pa.array(piece) for piece in pieces)
    joined = pc.binary_join_element_wise(*(array.cast(_TEXT) for array in arrays), pa.scalar("", _TEXT))
    return joined.combine_chunks() if isinstance(joined, pa.ChunkedArray) else joined


def _contents(part: _Part, with_times: np.ndarray) -> pa.Array:
    """The rest of each cell's XML. What a spreadsheet cannot hold as a number is written as text."""
    if part.values.dtype == "str":
        return _text_contents(part.values)
    values = part.values.to_numpy()
    if values.dtype.kind == "b":
        return _joined(' t="b"><v>', values.astype(int), "</v></c>")
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
        fits = (values >= _FIRST_DAY) & (values < _END_OF_DAYS)
        values = (values - _DAY_ZERO) / np.timedelta64(1, "D")
    elif values.dtype.kind == "f":
        fits = np.isfinite(values)
    else:
        fits = np.abs(values.astype(float)) < _LARGEST_WHOLE
    numbers = _joined("><v>", values, "</v></c>")
    return numbers if fits.all() else pc.if_else(fits, numbers, _text_contents(_as_text(part, with_times)))


def _text_contents(text: pd.Series) -> pa.Array:
    text = text.str.slice(0, _CELL_CHARACTERS)
    if text.str.contains(f"{_UNWRITABLE}|_{_SPELT_OUT}").any():
        escaped = re.compile(f"{_UNWRITABLE}|_(?={_SPELT_OUT})")
        text = text.str.replace(escaped, lambda found: f"_x{ord(found[0]):04X}_", regex=True)
    text = text.str.replace("&", "&amp;").str.replace("<", "&lt;").str.replace(">", "&gt;")
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")
