"""The name and unit under which each column is shown."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from credal_lab.settings.controls import Names
from credal_lab.settings.owners import Carried, Owner, by_name
from credal_lab.settings.values import Texts

# A file's label that is longer is a description, and would crowd an axis.
_LONGEST_LABEL = 40


def _follow_columns(texts: Texts, before: Texts, now: Texts) -> Carried:
    moved = []
    for text in texts:
        key, _, typed = text.partition(":")
        moved += [f"{new}:{typed}" for new in by_name("c")((key,), before, now).texts or ()]
    return Carried(tuple(moved) or None, whole=len(moved) == len(texts))


def _labels(columns: Any) -> Mapping[str, str]:
    table = columns.source.table
    taken = Counter([*table.frame, *table.labels.values()])
    usable = {
        name: label
        for name, label in table.labels.items()
        if len(label) <= _LONGEST_LABEL and taken[label] == 1
    }
    return {key: usable.get(name, "") for key, name in columns.source.columns.items()}


def _for_each_column(key: str, label: str, help_: str, default: Any) -> Names:
    return Names(
        key,
        label,
        help_,
        default=default,
        options=lambda columns: columns.source.columns,
        when=lambda columns: key in columns.given,
        owner=Owner("a column that this table lacks", lambda s: s.source.columns.values(), _follow_columns),
        place="nowhere",
        private=True,
    )


TITLES = _for_each_column(
    "titles", "Name to show", "Stands for a column in pictures, sentences and reports.", _labels
)
UNITS = _for_each_column(
    "units", "Unit", "Follows a column's name.", lambda s: dict.fromkeys(s.source.columns, "")
)


def shown_titles(columns: Any) -> dict[str, str]:
    """For the columns that are not shown under their own names."""
    titles, units = columns[TITLES], columns[UNITS]
    return {
        name: (titles[key] or name) + (f" ({units[key]})" if units[key] else "")
        for key, name in columns.source.columns.items()
        if titles[key] or units[key]
    }
