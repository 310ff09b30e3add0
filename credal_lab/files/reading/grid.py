"""The cells of a file as text, before anything is known about their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.source import require_shape
from credal_lab.files.reading.table import ReadState
from evcore._utils.progress import report
from evcore.errors import InputError

CELLS_PER_BATCH = 100_000
TEXT = pa.large_string()


@dataclass(frozen=True)
class Cells:
    """Trimmed texts. `stored` marks numbers that the file holds as such, whatever its decimal mark."""

    texts: pa.Array
    stored: np.ndarray

    def take(self, positions: np.ndarray) -> "Cells":
        return Cells(self.texts.take(positions), self.stored[positions])


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank. They may differ in length, so their cells lie end to end."""

    cells: Cells  # ends with an empty cell, which pads short rows
    starts: np.ndarray
    widths: np.ndarray
    extents: np.ndarray  # widths without trailing empty cells
    row_numbers: np.ndarray  # as an editor or a spreadsheet shows them

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | np.ndarray) -> "Grid":
        return Grid(
            self.cells, self.starts[rows], self.widths[rows], self.extents[rows], self.row_numbers[rows]
        )

    def row(self, index: int) -> list[str]:
        return self.cells.texts.slice(self.starts[index], self.extents[index]).to_pylist()

    def block(self, columns: np.ndarray) -> Cells:
        """The cells of these columns, row after row."""
        inside = columns < self.widths[:, None]
        padding = len(self.cells.texts) - 1
        return self.cells.take(np.where(inside, self.starts[:, None] + columns, padding).ravel())

    def column(self, index: int) -> Cells:
        return self.block(np.array([index]))

    def without_first_column(self) -> "Grid":
        extents = np.maximum(self.extents - 1, 0)
        return replace(self, starts=self.starts + 1, widths=self.widths - 1, extents=extents)

    def without_first_cell(self) -> "Grid":
        shift = np.arange(len(self)) == 0
        return replace(
            self, starts=self.starts + shift, widths=self.widths - shift, extents=self.extents - shift
        )


def flags(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim(texts, " \t\r\n\v\f\0\u00a0\u2009\u200b\u202f\u3000\ufeff")


def build_grid(
    rows: Iterable[tuple[int, Sequence[Any]]], reading: ReadState, expected: int, *, typed: bool = False
) -> Grid:
    """Gather about `expected` numbered rows. Their cells are strings, or also numbers if they are `typed`."""
    batches: list[pa.Array] = []
    stored: list[np.ndarray] = []
    pending: list[Any] = []
    row_numbers: list[int] = []
    widths: list[int] = []

    def store_pending() -> None:
        require_shape(len(widths), widest, spare=True)
        report("Reading the rows", len(widths) / max(expected, 1))
        if typed:
            stored.append(np.array([not isinstance(cell, str) for cell in pending], dtype=bool))
        batches.append(trimmed(pa.array(list(map(str, pending)) if typed else pending, TEXT)))
        pending.clear()

    widest = 0
    for number, row in rows:
        if row.count("") < len(row):
            row_numbers.append(number)
            widths.append(len(row))
            widest = max(widest, len(row))
            pending.extend(row)
            if len(pending) > CELLS_PER_BATCH:
                store_pending()
    pending.append("")
    store_pending()

    report("Joining the rows", 0)
    texts = pa.concat_arrays(batches)
    batches.clear()
    report("Joining the rows", 0.4)
    filled = flags(pc.not_equal(texts, ""))
    if not filled.any():
        if reading.skip_rows:
            raise InputError("Nothing follows the skipped rows. Choose to skip fewer.", "skip_rows")
        raise InputError("The file is empty. Check that it was saved with its data.")
    lengths = np.array(widths)
    starts = np.cumsum(lengths) - lengths
    filled_up_to = np.arange(1, len(texts) + 1, dtype=np.int32) * filled
    report("Joining the rows", 0.7)
    extents = np.maximum(np.maximum.reduceat(filled_up_to, starts) - starts, 0)
    cells = Cells(texts, np.concatenate(stored) if typed else np.zeros(len(texts), dtype=bool))
    return Grid(cells, starts, lengths, extents, np.array(row_numbers))[extents > 0]
