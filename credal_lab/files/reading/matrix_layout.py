"""Find a square matrix in a grid, whatever names and triangle it was saved with."""

import numpy as np

from credal_lab.files.reading.grid import CELLS_PER_BATCH, Grid
from credal_lab.files.reading.layout import without_comments
from credal_lab.files.reading.numerals import Numerals, detect_decimal, is_label, is_number
from credal_lab.files.reading.source import require_shape
from credal_lab.files.reading.table import ReadState, counted, quoted, unique_names
from evcore._utils.limits import require_memory
from evcore._utils.progress import report
from evcore.errors import InputError

# The cells as text, their positions, the values and the copies that checking them takes.
NUMBERS_PER_PAIR = 8
MOST_TITLES = 50


def find_matrix(grid: Grid, reading: ReadState, similarities: bool) -> tuple[np.ndarray, list[str]]:
    """The n × n values, with NaN for gaps, and the n names. A triangle is mirrored."""
    report("Finding the names", 0)
    grid, titles = _without_titles(without_comments(grid, reading), reading)
    has_top, has_side = _where_names_are(grid)
    top = grid.row(0) if has_top else []
    body = grid[1:] if has_top else grid
    side = body.column(0).texts.to_pylist() if has_side else []
    block = _square_block(body.without_first_column() if has_side else body, reading)

    known = ~np.isnan(block)
    is_lower = not np.triu(known, 1).any()
    is_upper = not np.tril(known, -1).any()
    names = _names(top, side, len(block), reading)
    if is_lower or is_upper:
        # Without its diagonal, a triangle has one row fewer than there are objects.
        could_lack_diagonal = not _has_diagonal(block, similarities)
        if could_lack_diagonal and is_lower and side and titles and not top:
            names = [titles.pop(), *side]
        if len(names) > len(block) or (could_lack_diagonal and not names):
            block = np.pad(block, ((1, 0), (0, 1)) if is_lower else ((0, 1), (1, 0)), constant_values=np.nan)
            reading.notes.append("The triangle was read as having no diagonal.")
        block = np.where(np.isnan(block), block.T, block)
        reading.notes.append(f"The {'lower' if is_lower else 'upper'} triangle was mirrored.")
    elif side and top[-len(side) :] != side and sorted(top[-len(side) :]) == sorted(set(side)):
        position = {name: index for index, name in enumerate(top[-len(side) :])}
        block = block[:, [position[name] for name in side]]
        names = side
        reading.notes.append("The columns were put in the order of the rows.")

    if names and len(names) != len(block):
        raise InputError(
            f"The matrix has {counted(len(block), 'row')} but {counted(len(names), 'name')}. "
            "Give it one row and one column for each object."
        )
    if len(block) < 2:
        raise InputError("A dissimilarity matrix needs at least two objects. Add the others.")
    require_shape(len(block), len(block))
    if titles:
        reading.notes.append(f"Skipped {counted(len(titles), 'row')} above the matrix: {quoted(titles[0])}.")
    names = [name or str(number) for number, name in enumerate(names or [""] * len(block), 1)]
    return block, unique_names(names, reading)


def _without_titles(grid: Grid, reading: ReadState) -> tuple[Grid, list[str]]:
    if not len(grid):
        raise InputError("The file holds only comments. Check that it was saved with its data.")
    titles: list[str] = []
    while len(grid) > 1 and len(titles) < MOST_TITLES:
        row = grid.row(0)
        following = grid.row(1)
        # PHYLIP files begin with the number of objects.
        is_count = row == [str(len(grid) - 1)] and is_label(following[0])
        is_above_names = len(following) > 2 and all(map(is_label, following[1:])) and is_label(row[0])
        if not (is_count or is_above_names or (len(row) == 1 and is_label(row[0]))):
            break
        titles.append(" ".join(row))
        grid = grid[1:]
    return grid, titles


def _mostly_labels(cells: list[str]) -> bool:
    return sum(map(is_label, cells)) > sum(map(is_number, cells))


def _are_numbered(cells: list[str]) -> bool:
    return all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)


def _where_names_are(grid: Grid) -> tuple[bool, bool]:
    """Whether there are names along the top, and down the side."""
    first = grid.row(0)
    side = grid[1 : 1 + len(first) + 1_000].column(0).texts.to_pylist()
    if not side:
        return False, is_label(first[0])
    # Numbers serve as names when they stand along both edges, around a corner that is not a value.
    if first[1:] == side and not is_number(first[0]):
        has_diagonal = all(map(is_number, grid.row(1)[1:2])) and len(grid.row(1)) > 1
        counts_up = side in ([str(n + start) for n in range(len(side))] for start in (0, 1))
        if is_label(first[0]) or has_diagonal or counts_up:
            return True, True
    is_printed_by_r = [*first, side[-1]] == ["1", *side] == [str(n + 1) for n in range(len(side) + 1)]
    if (is_printed_by_r and len(side) > 1) or (first == side and _are_numbered(side)):
        return True, True
    has_top = _mostly_labels(first[1:])
    has_side = _mostly_labels(side)
    if has_top or has_side:
        is_wider = grid.extents[1:].max() == len(grid) and len(set(side)) == len(side) and all(side)
        return has_top or first == side or (not first[0] and len(first) > 1), has_side or bool(is_wider)
    if (grid.extents == len(first)).all():
        has_top = len(grid) == len(first) + 1 and _are_numbered(first)
        has_side = len(grid) == len(first) - 1 and _are_numbered([first[0], *side])
    return has_top, has_side


def _square_block(body: Grid, reading: ReadState) -> np.ndarray:
    size = len(body)
    width = int(body.extents.max(initial=0))
    if size and width == size + 1 and not any(body.column(0).texts.to_pylist()):
        body = body.without_first_column()
        width = size
    if not width or width not in (size, size - 1):
        raise InputError(
            f"A dissimilarity matrix is square, but this has {counted(size, 'row')} and "
            f"{counted(width, 'column')} of values. Correct it, or read the file as a table of features."
        )
    require_memory(NUMBERS_PER_PAIR * size**2, f"A matrix of {size:,} objects", "Keep fewer objects.")
    block = _values(body, reading)
    if (body.extents == width - np.arange(size)).all():
        # An upper triangle whose rows all start at the left edge.
        return np.array([np.roll(row, size - n) for row, n in zip(block, body.extents, strict=True)])
    if width < size and np.triu(~np.isnan(block), 1).any():
        raise InputError(
            f"A dissimilarity matrix is square, but this has {size:,} rows and {counted(width, 'column')} "
            "of values. Correct it, or read the file as a table of features."
        )
    return block


def _values(body: Grid, reading: ReadState) -> np.ndarray:
    """The square of numbers, converted a few rows at a time so that the work can be watched and ended."""
    size = len(body)
    step = max(1, CELLS_PER_BATCH // size)
    starts = range(0, size, step)
    parts = []
    for start in starts:
        report("Finding the numbers", start / size)
        parts.append(Numerals.find(body[start : start + step].block(np.arange(size))))
    decimal = detect_decimal(parts, reading)
    block = np.empty((size, size))
    for start, numerals in zip(starts, parts, strict=True):
        report("Converting the numbers", start / size)
        values = numerals.values(decimal)
        if (unusable := ~np.isfinite(values) & ~numerals.gaps).any():
            index = int(unusable.argmax())
            cell = quoted(numerals.cells.texts[index].as_py())
            raise InputError(
                f"Line {body.row_numbers[start + index // size]} holds {cell}, "
                "which is not a finite number. Correct it, or read the file as a table of features."
            )
        block[start : start + step] = values.reshape(-1, size)
    return block


def _has_diagonal(triangle: np.ndarray, similarities: bool) -> bool:
    diagonal = triangle.diagonal()
    if np.isnan(diagonal).all():
        return True
    largest = np.nanmax(triangle)
    if len(diagonal) > 1 and (diagonal == largest).all() and (similarities or largest in (1, 100)):
        return True
    return bool(2 * (np.abs(diagonal) <= 1e-9 * abs(largest)).sum() > len(diagonal))


def _names(top: list[str], side: list[str], size: int, reading: ReadState) -> list[str]:
    if not top or not side:
        return side or top
    above = top[-size:]
    if len(top) == size + 2 and side in (top[1:-1], top[2:]):
        return top[1:]
    if sorted(above) == sorted(side):
        return side
    # R prints a triangle without the first row's name and the last column's.
    if size > 1 and above[1:] == side[:-1]:
        return [above[0], *side]
    if size > 1 and above[:-1] == side[1:]:
        return [side[0], *above]
    reading.notes.append("The names above the columns differ from those of the rows, which were used.")
    return side
