"""What the reader returns, and the record that it keeps on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evcore.data.table import Declaration, Table

MATRIX_KEYWORDS = ("sheet", "encoding", "separator", "decimal")
TABLE_KEYWORDS = (
    "header",
    "skip_rows",
    "keep_case",
    "subheaders",
    "footer_rows",
    "fill_merged",
    "gap_marks",
    "not_gaps",
    "limits",
    "value_labels",
)
KEYWORDS = (*MATRIX_KEYWORDS, *TABLE_KEYWORDS)
MAX_NOTES = 30
MAX_QUOTED_CHARACTERS = 60


@dataclass
class ReadState:
    """One reading in progress. Each step replaces None by the value that it detects."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    keep_case: bool | None = None
    subheaders: int | None = None
    footer_rows: int | None = None
    fill_merged: bool | None = None
    gap_marks: Sequence[str] | None = None
    not_gaps: Sequence[str] | None = None
    limits: str | None = None
    value_labels: bool | None = None
    like: Table | None = None
    labels: dict[str, str] = field(default_factory=dict)
    declared: dict[str, Declaration] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    unread: dict[str, dict[int, str]] = field(default_factory=dict)

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in KEYWORDS if getattr(self, name) is not None}

    def in_first_table(self, keyword: str) -> Any:
        """How the table that this one should be like was read."""
        return self.like.options.get(keyword) if self.like else None

    def finish(self, frame: pd.DataFrame, repairs: Mapping[str, bool] | None = None) -> Table:
        options = self.options
        notes = self.notes
        if len(notes) > MAX_NOTES:
            notes = [*notes[: MAX_NOTES - 1], f"{len(notes) - MAX_NOTES + 1:,} more notes are not shown."]
        if repairs is None:
            about: dict[str, Any] = {"unread": self.unread, "labels": self.labels, "declared": self.declared}
            return Table(frame, tuple(notes), options, self.sheets, **about)
        return Table(frame, tuple(notes), {**options, **repairs}, self.sheets, is_matrix=True)


def quoted(text: str) -> str:
    text = " ".join(text[: 2 * MAX_QUOTED_CHARACTERS].split())
    return f'"{text[:MAX_QUOTED_CHARACTERS]}…"' if len(text) > MAX_QUOTED_CHARACTERS else f'"{text}"'


def listed(items: Sequence[str], total: int | None = None, most: int = 5) -> str:
    shown = items[:most]
    more = (total or len(items)) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def unique_names(names: Sequence[str], reading: ReadState) -> list[str]:
    """Number the repeats, without taking a name that the file itself uses."""
    taken = set(names)
    last_number: dict[str, int] = {}
    unique = []
    for name in names:
        candidate = name
        while name in last_number and candidate in taken:
            last_number[name] += 1
            candidate = f"{name} ({last_number[name]})"
        last_number.setdefault(name, 1)
        taken.add(candidate)
        unique.append(candidate)
    if repeated := [quoted(name) for name, number in last_number.items() if number > 1]:
        reading.notes.append(f"Repeated names were numbered: {listed(repeated)}.")
    return unique
