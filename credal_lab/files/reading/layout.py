"""Find the table in a grid: its header and rows, without titles, comments and totals."""

import re
from itertools import pairwise
from statistics import median_high

import numpy as np
import pyarrow.compute as pc

from credal_lab.files.reading.columns import DATE, ROW_NAME
from credal_lab.files.reading.grid import Cells, Grid, matches
from credal_lab.files.reading.headings import stacked_names
from credal_lab.files.reading.margins import without_footer, without_subheaders
from credal_lab.files.reading.numerals import is_label, is_number
from credal_lab.files.reading.rows import (
    Row,
    cell_at,
    drop,
    filled,
    has_words_in_numeric_columns,
    is_comment,
    numeric_columns,
    sample_rows,
)
from credal_lab.files.reading.source import require_shape
from credal_lab.files.reading.table import ReadState, counted, listed, unique_names
from credal_lab.files.reading.totals import without_totals
from evcore._utils.progress import report
from evcore.errors import InputError

YEAR = re.compile(r"(19|20)[0-9]{2}")


def find_columns(grid: Grid, reading: ReadState) -> tuple[dict[str, Cells], np.ndarray]:
    """The cells under each name, and the number of each row in the file."""
    report("Finding the header", 0)
    grid = _without_titles(grid, reading)
    reading.skip_rows = int(grid.row_numbers[0]) - 1
    first, *below = sample_rows(grid)
    if reading.header is None:
        reading.header = _is_header(first, [row for row in below if not is_comment(row)])
        if not reading.header:
            reading.notes.append("The first row looks like data, so the columns were numbered.")
        elif any(map(is_number, first)):
            reading.notes.append("The first row holds numbers but was taken for the column names.")

    names = first if reading.header else []
    body = grid[1:] if reading.header else grid
    report("Finding the header", 0.3)
    body = without_comments(body, reading)
    report("Finding the header", 0.6)
    body = without_footer(body, reading)
    if reading.header:
        names, body = without_subheaders(names, body, reading)
    body = without_totals(body, reading)
    if not len(body):
        raise InputError(
            "The file has column names but no rows. Add data, or read it as having no header.", "header"
        )
    if reading.separator:
        names = _check_row_widths(names, max(int(grid.widths[0]), len(names)), body, reading)

    width = max(len(names), int(body.extents.max()))
    names += [""] * (width - len(names))
    columns = []
    for index, name in enumerate(names):
        report("Finding the columns", index / width)
        cells = body.column(index)
        if index == 0 and reading.header and not name and _are_names(cells):
            columns.append((ROW_NAME, cells))
        elif name or not matches(cells.texts, "").all():
            columns.append((name, cells))
    require_shape(len(body), len(columns))
    if reading.header and not all(name for name, _ in columns):
        reading.notes.append("Columns without a name were numbered.")
    names = unique_names([name or f"column {n}" for n, (name, _) in enumerate(columns, 1)], reading)
    if any(
        name == "redcap_repeat_instance" and not matches(cells.texts, "").all() for name, cells in columns
    ):
        reading.notes.append(
            "Each record spans several rows here, one for each repeat of a REDCap form, "
            "and every row is taken "
            "as a case of its own. Export one row a record, or only the forms that do not repeat."
        )
    if n_blank := int(np.ptp(grid.row_numbers)) + 1 - len(grid):
        reading.notes.append(f"{counted(n_blank, 'line')} without a row of data went unused.")
    return {name: cells for name, (_, cells) in zip(names, columns, strict=True)}, body.row_numbers


def without_comments(grid: Grid, reading: ReadState) -> Grid:
    first = grid.column(0).texts
    alone = (grid.widths == 1) & (grid.extents.max(initial=0) > 1)
    comments = matches(first, "#( .*)?") | (alone & matches(first, "#.*"))
    # Where all full rows begin so, the sign is part of their names.
    full = grid.widths == np.bincount(grid.widths, minlength=1).argmax()
    if comments[full].all() and (grid.widths[full] > 1).all() and (comments <= full).all():
        return grid
    return drop(grid, comments, "as comments", reading)


def _is_header(first: Row, below: list[Row]) -> bool:
    numeric = numeric_columns(below)
    if any(is_label(cell_at(first, index)) for index in numeric):
        return True
    if any(map(DATE.fullmatch, first)):
        return False
    if numbered := [index for index in numeric if is_number(cell_at(first, index))]:
        values = [cell_at(row, index) for row in below for index in numbered]
        return _are_numbered_names([first[index] for index in numbered], values, has_corner=not first[0])
    recurring = sum(any(cell == cell_at(row, i) for row in below) for i, cell in enumerate(first) if cell)
    return any(map(is_label, first)) and 2 * recurring < len(first)


def _are_numbered_names(names: list[str], values: list[str], has_corner: bool) -> bool:
    """Years, wavelengths or a count from 0, above values of another kind."""
    if not all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        return False
    # pandas leaves the corner blank, above its index.
    if has_corner and names in (["0"], ["1", "2"]):
        return True
    steps = {int(right) - int(left) for left, right in pairwise(names)}
    if all(map(YEAR.fullmatch, names)) and len(steps) == 1 and 0 not in steps:
        return 2 * sum(bool(YEAR.fullmatch(value)) for value in values) < len(values)
    regular = len(steps) == 1 and min(steps) > 0 and (len(names) > 2 or names == ["0", "1"])
    return regular and (has_corner or 2 * sum(value.isdecimal() for value in values) < len(values))


def _without_titles(grid: Grid, reading: ReadState) -> Grid:
    if reading.skip_rows is None:
        # Comments can be many, and only the last of them can be a header.
        comments = matches(grid.column(0).texts, "#( .*)?")
        start = max(int(comments.argmin()) - 1, 0)
        start += _count_titles(sample_rows(grid[start:]), grid.row_numbers[start:], reading.separator)
        if start and reading.subheaders is None and _begins_with_headings(grid[start - 1 :]):
            start -= 1
        grid = drop(grid, np.arange(len(grid)) < start, "above the table", reading)
    # NumPy writes its header as a comment.
    if (
        reading.separator == " "
        and grid.row(0)[0] == "#"
        and len(grid) > 1
        and grid.widths[0] > grid.widths[1]
    ):
        grid = grid.without_first_cell()
    return grid


def _begins_with_headings(grid: Grid) -> bool:
    rows = sample_rows(grid)
    if len(rows) < 3 or is_comment(rows[0]) or grid.row_numbers[1] > grid.row_numbers[0] + 1:
        return False
    return stacked_names(rows[0], rows[1], rows[2:]) is not None


def _count_titles(rows: list[Row], row_numbers: np.ndarray, separator: str | None) -> int:
    lower_half = rows[len(rows) // 2 :]
    usual_filled = median_high(map(filled, lower_half))
    width = median_high(map(len, lower_half))
    numeric = numeric_columns(rows)

    def is_title(index: int) -> bool:
        row = rows[index]
        following = rows[index + 1]
        names_follow = has_words_in_numeric_columns(following, numeric)
        if is_comment(row):
            return names_follow or not numeric or len(row) - (row[0] == "#" and separator == " ") != width
        if filled(row) == 1 and len(row) < width and is_label(row[-1]):
            return True
        if not names_follow:
            return False
        groups_columns = len(set(row)) < len(row) <= len(following) == len(set(following))
        return groups_columns or (
            filled(row) < filled(following) and (len(following) != len(row) + 1 or 0 in numeric)
        )

    # Details of an export are narrower than the header that comes after them.
    start = 0
    for index in range(1, min(len(rows) - 1, 50)):
        follows_blank_line = row_numbers[index] > row_numbers[index - 1] + 1
        is_names = has_words_in_numeric_columns(rows[index], numeric) or (
            follows_blank_line and _is_header(rows[index], rows[index + 1 :])
        )
        if len(rows[index]) >= width:
            is_wider = max(map(len, rows[:index])) < width - (index == 1 and not follows_blank_line)
            if is_names and is_wider and 2 * filled(rows[index]) > usual_filled:
                start = index
            break
    start = max(start, _count_notes(rows, numeric, usual_filled))
    while start < len(rows) - 1 and is_title(start):
        start += 1
    return start


def _count_notes(rows: list[Row], numeric: list[int], usual_filled: int) -> int:
    """Notes may be strewn across the whole width, but they leave cells empty where the header has none."""
    for index, row in enumerate(rows[: min(len(rows) - 1, 50)]):
        if filled(row) >= usual_filled:
            names_every_number = all(is_label(cell_at(row, column)) for column in numeric)
            is_header = (
                numeric and names_every_number and len(set(row)) == len(row) and not any(map(is_number, row))
            )
            return index if is_header and index > 1 else 0
    return 0


def _are_names(cells: Cells) -> bool:
    return len(pc.unique(cells.texts)) == len(cells.texts) and not matches(cells.texts, "").any()


def _check_row_widths(names: Row, header_width: int, body: Grid, reading: ReadState) -> Row:
    """Account for rows that are longer or shorter than the header."""
    if len(body) > 2 and set(np.diff(body.widths)) in ({1}, {-1}):
        return names  # a triangular matrix
    width = header_width if reading.header else int(np.bincount(body.widths).argmax())
    one_longer = reading.header and (body.widths == width + 1).all() and (body.extents > width).any()
    if one_longer and _are_names(body.column(0)):
        reading.notes.append("The header is one name short, so the first column was read as row names.")
        return [ROW_NAME, *names]
    short = body.widths < (len(names) or width)
    # Between runs of spaces, nothing shows which cell of a short row is missing.
    wrong = (body.extents > width) | (short & (reading.separator == " "))
    if wrong.any():
        index = wrong.argmax()
        raise InputError(
            f"Line {body.row_numbers[index]} has {counted(body.widths[index], 'cell')}, but the table has "
            f"{counted(width, 'column')}. Correct that line and put quotation marks around cells that hold "
            "the separator, or choose another separator or number of rows to skip.",
            "separator",
        )
    if short.any():
        rows = listed([str(number) for number in body.row_numbers[short][:5]], int(short.sum()))
        reading.notes.append(f"Rows that end early were completed with gaps: line {rows}.")
    return names
