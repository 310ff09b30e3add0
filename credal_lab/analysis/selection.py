"""Rows that the user has pointed at."""

from collections.abc import Sequence
from dataclasses import dataclass

from credal_lab.inputs.setup import THE_ROWS, Setup
from credal_lab.settings.context import Context, Control
from credal_lab.settings.values import Texts


@dataclass(frozen=True, eq=False, kw_only=True)
class RowNumbers(Control[Sequence[int], Setup]):
    most: int

    def parse(self, texts: Texts, context: Context) -> list[int]:
        words = [word for word in "_".join(texts).split("_") if word]
        n_rows = len(context.narrowed(Setup).data.table.frame)
        if len(words) > self.most or not all(
            word.isdecimal() and len(word) < 10 and 1 <= int(word) <= n_rows for word in words
        ):
            raise ValueError(f"up to {self.most:,} row numbers from 1 to {n_rows:,}")
        return list(dict.fromkeys(map(int, words)))

    def describe(self, value: Sequence[int], context: Context) -> str:
        return ""


def row_numbers(key: str, label: str, help_: str, most: int) -> RowNumbers:
    return RowNumbers(
        key,
        label,
        help_,
        reads=Setup,
        default=(),
        when=lambda setup: key in setup.given,
        owner=THE_ROWS,
        place="nowhere",
        private=True,
        about_a_row=True,
        most=most,
    )


SELECTED = row_numbers("selected", "Selected rows", "The rows to list and compare with the rest.", 1_000_000)
