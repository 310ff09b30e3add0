"""The control that is a table of typed numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credal_lab.settings.context import C, Context, Control, Varying
from credal_lab.settings.values import Texts
from evcore._utils.numerals import typed_number
from evcore._utils.types import Array
from evcore.errors import InputError

Cells = list[list[str]]


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberTable(Control[Cells, C]):
    """Cells stay as typed, so that 1/3 is exact and a slip can be mended."""

    rows: Varying[Sequence[str], C]
    columns: Varying[Sequence[str], C]

    def headings(self, context: Context) -> tuple[Sequence[str], Sequence[str]]:
        return self.current(self.rows, context), self.current(self.columns, context)

    def parse(self, texts: Texts, context: Context) -> Cells:
        rows, columns = self.headings(context)
        if len(texts) != len(rows) * len(columns):
            raise ValueError(f"a table of {len(rows)} × {len(columns)} numbers")
        return np.reshape(texts, (len(rows), -1)).tolist()

    def describe(self, value: Cells, context: Context) -> str:
        rows, columns = self.headings(context)
        lines = [f"{row} ({', '.join(cells)})" for row, cells in zip(rows, value, strict=True)]
        return f"{', '.join(lines)}, for {', '.join(columns)} in turn"

    def numbers(self, context: Context) -> Array:
        rows, columns = self.headings(context)
        cells = context[self]
        values = np.zeros((len(rows), len(columns)))
        for i, j in np.ndindex(values.shape):
            values[i, j] = typed_number(cells[i][j])
            cell = f"{columns[j]}, {rows[i]}: “{cells[i][j]}”"
            if not math.isfinite(values[i, j]):
                raise InputError(f"{cell} is not a number. Type 0.25 or 1/4.")
            if values[i, j] < 0:
                raise InputError(f"{cell} is negative. Type 0 or more.")
        return values
