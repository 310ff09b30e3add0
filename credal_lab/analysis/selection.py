"""Rows that the user has pointed at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from credal_lab.inputs.setup import THE_ROWS
from credal_lab.settings.controls import Control
from credal_lab.settings.values import Texts


@dataclass(frozen=True, eq=False, kw_only=True)
class RowNumbers(Control[Sequence[int]]):
    most: int

    def parse(self, texts: Texts, settings: Any) -> list[int]:
        words = [word for word in "_".join(texts).split("_") if word]
        n_rows = len(settings.data.table.frame)
        if len(words) > self.most or not all(
            word.isdecimal() and len(word) < 10 and 1 <= int(word) <= n_rows for word in words
        ):
            raise ValueError(f"up to {self.most:,} row numbers from 1 to {n_rows:,}")
        return list(dict.fromkeys(map(int, words)))

    def describe(self, value: Sequence[int], settings: Any) -> str:
        return ""


def row_numbers(key: str, label: str, help_: str, most: int) -> RowNumbers:
    return RowNumbers(
        key,
        label,
        help_,
        default=(),
        when=lambda setup: key in setup.given,
        owner=THE_ROWS,
        place="nowhere",
        private=True,
        about_a_row=True,
        most=most,
    )


SELECTED = row_numbers("selected", "Selected rows", "The rows to list and compare with the rest.", 20_000)
