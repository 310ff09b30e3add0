"""The control that is a table of typed numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from credal_lab.settings.controls import Control, Varying, current
from credal_lab.settings.values import Texts
from evcore._utils.types import Array
from evcore.errors import InputError

Cells = list[list[str]]


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberTable(Control[Cells]):
    """Cells stay as typed, so that 1/3 is exact and a slip can be mended."""

    rows: Varying[Sequence[str]]
    columns: Varying[Sequence[str]]

    def headings(self, settings: Any) -> tuple[Sequence[str], Sequence[str]]:
        return current(self.rows, settings), current(self.columns, settings)

    def parse(self, texts: Texts, settings: Any) -> Cells:
        rows, columns = self.headings(settings)
        if len(texts) != len(rows) * len(columns):
            raise ValueError(f"a table of {len(rows)} × {len(columns)} numbers")
        return np.reshape(texts, (len(rows), -1)).tolist()

    def describe(self, value: Cells, settings: Any) -> str:
        rows, columns = self.headings(settings)
        lines = [f"{row} ({', '.join(cells)})" for row, cells in zip(rows, value, strict=True)]
        return f"{', '.join(lines)}, for {', '.join(columns)} in turn"

    def numbers(self, settings: Any) -> Array:
        rows, columns = self.headings(settings)
        cells = settings[self]
        values = np.zeros((len(rows), len(columns)))
        for i, j in np.ndindex(values.shape):
            values[i, j] = typed_number(cells[i][j])
            cell = f"{columns[j]}, {rows[i]}: “{cells[i][j]}”"
            if not math.isfinite(values[i, j]):
                raise InputError(f"{cell} is not a number. Type 0.25 or 1/4.")
            if values[i, j] < 0:
                raise InputError(f"{cell} is negative. Type 0 or more.")
        return values


def typed_number(cell: str) -> float:
    """A blank is 0; a decimal comma, a fraction and a percentage are all understood."""
    text = cell.strip().replace(",", ".").replace("−", "-") or "0"
    top, _, bottom = text.replace("%", "/100").partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return math.nan
