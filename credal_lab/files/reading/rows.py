"""What the steps that find a table ask of its rows."""

import numpy as np

from credal_lab.files.reading.grid import Grid
from credal_lab.files.reading.numerals import is_label, is_limit, is_number
from credal_lab.files.reading.table import ReadState, listed, quoted

SAMPLE_ROWS = 100
SAMPLE_CELLS = 100_000
Row = list[str]


def drop(grid: Grid, unwanted: np.ndarray, reason: str, reading: ReadState) -> Grid:
    rows = np.flatnonzero(unwanted)
    if not len(rows):
        return grid
    shown = [f"line {grid.row_numbers[i]} ({quoted(' '.join(grid.row(i)))})" for i in rows[:3]]
    reading.notes.append(f"Skipped {reason}: {listed(shown, len(rows))}.")
    return grid[~unwanted]


def sample_rows(grid: Grid) -> list[Row]:
    n_rows = min(SAMPLE_ROWS, SAMPLE_CELLS // int(grid.extents.max(initial=1)), len(grid))
    return [grid.row(index) for index in range(n_rows)]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_comment(row: Row) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


def cell_at(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def _vote_for_numbers(cell: str) -> int:
    return 0 if is_limit(cell) else is_number(cell) - is_label(cell)


def numeric_columns(rows: list[Row]) -> list[int]:
    """Judged by the lower half, which is clear of titles and headers."""
    rows = rows[len(rows) // 2 :][:10]
    return [
        index
        for index in range(max(map(len, rows), default=0))
        if sum(_vote_for_numbers(cell_at(row, index)) for row in rows) > 0
    ]


def has_words_in_numeric_columns(row: Row, numeric: list[int]) -> bool:
    """Whether the row has words, and no numbers, where the table has numbers."""
    cells = [cell_at(row, index) for index in numeric]
    return any(_vote_for_numbers(cell) < 0 for cell in cells) and not any(map(is_number, cells))
