"""PHYLIP matrices: a count, then each object's name and distances, which may run over several lines."""

import re
from collections.abc import Callable, Iterator

from credal_lab.files.reading.grid import Grid, build_grid
from credal_lab.files.reading.numerals import is_number
from credal_lab.files.reading.source import require_shape
from credal_lab.files.reading.table import ReadState

_COUNT = re.compile(r"\s*+([0-9]{1,6})(?:[ \t]++\1)?[ \t]*+[\r\n]")
# How many values the row at a position holds: square, lower, lower with its diagonal, and upper.
_LAYOUTS: tuple[Callable[[int, int], int], ...] = (
    lambda row, size: size,
    lambda row, size: row,
    lambda row, size: row + 1,
    lambda row, size: size - row - 1,
)


class _MismatchError(Exception):
    pass


def read_phylip(text: str, reading: ReadState) -> Grid | None:
    """The matrix with names on both sides; None if the text is not laid out so."""
    count = _COUNT.match(text)
    if not count or not 3 <= (size := int(count[1])) < len(text) ** 0.5:
        return None
    lines = [line for line in text[count.end() :].splitlines() if line.strip()]
    for layout in _LAYOUTS:
        try:
            names = [name for name, _ in _records(lines, size, layout)]
        except _MismatchError:
            continue
        # In a bare triangle of numbers, the first of each line is a value and no name.
        if all(map(is_number, names)) and not (all(map(str.isdecimal, names)) and len(set(names)) == size):
            return None
        require_shape(size, size)
        reading.notes.append(f"The file was read as a PHYLIP matrix of {size:,} objects.")
        reading.decimal = reading.decimal or ("," if "," in lines[-1] else ".")
        return build_grid(enumerate(_rows(lines, names, layout), 1), reading, size)
    return None


def _records(
    lines: list[str], size: int, layout: Callable[[int, int], int]
) -> Iterator[tuple[str, list[str]]]:
    waiting = map(str.split, lines)
    for row in range(size):
        name, *values = next(waiting, [""])
        while values and not is_number(values[0]):
            name += f" {values.pop(0)}"
        while len(values) < layout(row, size) and (more := next(waiting, None)) and is_number(more[0]):
            values += more
        if not name or len(values) != layout(row, size):
            raise _MismatchError
        yield name, values
    if next(waiting, None):
        raise _MismatchError


def _rows(lines: list[str], names: list[str], layout: Callable[[int, int], int]) -> Iterator[list[str]]:
    size = len(names)
    yield ["name", *names]
    for row, (name, values) in enumerate(_records(lines, size, layout)):
        if layout is _LAYOUTS[-1]:
            values = [""] * row + ["0", *values]
        elif len(values) == row:
            values.append("0")
        yield [name, *values, *[""] * (size - len(values))]
