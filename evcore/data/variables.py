"""How a column's cells become the values of a feature or of the class, in this table and in any later one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evcore._utils.checks import check_number
from evcore.data.cells import as_text, cell_text, is_numeric, without_codes
from evcore.data.kinds import CATEGORICAL
from evcore.data.table import Table
from evcore.data.vocabulary import scale_order
from evcore.errors import InputError

# A column's values in their order; as a mapping, each with its name.
Categories: TypeAlias = Sequence[Any] | Mapping[Any, str]


@dataclass(frozen=True)
class Variable:
    """names: each category's name by the text of its cells, in order. Cells with the same name are merged.

    cuts: thresholds that first turn its numbers into such text.
    """

    column: str
    kind: str
    names: Mapping[str, str] = field(default_factory=dict)
    gap_codes: Collection[Any] = ()
    cuts: Sequence[float] = ()

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(self.names.values()))

    def read(self, column: pd.Series) -> pd.Series:
        """Floats, or the names of categories. A cell that has no name stands for itself."""
        cells = without_codes(column, self.gap_codes)
        if self.kind not in CATEGORICAL:
            return _as_numbers(cells)
        texts = cut_into_classes(cells, self.cuts) if len(self.cuts) else as_text(cells)
        renamed = {cell: name for cell, name in self.names.items() if cell != name}
        return texts.map(renamed).fillna(texts).astype("str") if renamed else texts

    def limited_to(self, values: pd.Series) -> "Variable":
        """Without the categories that do not occur among these."""
        present = set(values.dropna().unique())
        return replace(self, names={cell: name for cell, name in self.names.items() if name in present})


def variable_of(
    table: Table,
    column: str,
    kind: str,
    categories: Categories = (),
    gap_codes: Collection[Any] = (),
    cuts: Sequence[float] = (),
) -> Variable:
    """The given `categories` come first, and any others follow in their usual order."""
    if kind not in CATEGORICAL:
        return Variable(column, kind, gap_codes=gap_codes)
    usual = {name: name for name in cut_names(cuts)} or usual_categories(table, column, kind, gap_codes)
    if isinstance(categories, Mapping):
        given = {cell_text(cell): str(name) for cell, name in categories.items()}
    else:
        given = {text: usual.get(text, text) for text in map(cell_text, categories)}
    if given and usual and not given.keys() & usual.keys():
        raise InputError(
            f"“{column}” holds none of the categories that were given. Its first are: "
            f"{', '.join(list(usual)[:5])}.",
            "categories",
        )
    others = {cell: name for cell, name in usual.items() if cell not in given}
    return Variable(column, kind, given | others, gap_codes, tuple(cuts))


def class_variable(
    table: Table,
    column: str,
    categories: Categories = (),
    gap_codes: Collection[Any] = (),
    cuts: Sequence[float] = (),
) -> Variable:
    """Classes have an order if the file says so, or their names do."""
    declared = table.declared.get(column)
    is_nominal = declared and declared.categories and declared.level != "ordinal"
    known = replace(table, declared={}) if is_nominal else table
    return variable_of(known, column, "ordered", categories, gap_codes, cuts)


def usual_categories(table: Table, column: str, kind: str, gap_codes: Collection[Any] = ()) -> dict[str, str]:
    """Numbers go from low to high, a scale in its own order, and other text by the alphabet."""
    cells = without_codes(table.frame[column], gap_codes).dropna().drop_duplicates()
    declared = table.declared.get(column)
    if is_numeric(cells):
        labels = declared.value_labels if declared else {}
        # A label that several codes share, such as "..", would merge them.
        uses = Counter(labels.values())
        own = {code: label for code, label in labels.items() if uses[label] == 1}
        return {cell_text(value): own.get(value) or cell_text(value) for value in sorted(cells)}
    texts = sorted(set(as_text(cells)))
    if declared and declared.categories:
        marked = set(map(cell_text, gap_codes))
        texts = [text for text in dict.fromkeys([*declared.categories, *texts]) if text not in marked]
    elif kind == "ordered":
        texts = scale_order(texts) or texts
    return {text: text for text in texts}


def _as_numbers(cells: pd.Series) -> pd.Series:
    if is_numeric(cells):
        return cells.astype(float)
    numbers = pd.to_numeric(as_text(cells), errors="coerce").astype(float)
    if len(strays := cells[numbers.isna() & cells.notna()]):
        raise InputError(
            f"“{cells.name}” should hold numbers, but row {strays.index[0] + 1} holds "
            f"“{str(strays.iloc[0])[:40]}”. Mend it, or mark it as a gap.",
            "kinds",
        )
    return numbers


def _thresholds(cuts: Sequence[float]) -> list[float]:
    return sorted({check_number("cuts", cut, -1e300, 1e300) for cut in cuts})


def cut_names(cuts: Sequence[float]) -> list[str]:
    """From low to high."""
    shown = [f"{limit:.12g}" for limit in _thresholds(cuts)]
    between = [f"{low} to under {high}" for low, high in pairwise(shown)]
    return [f"under {shown[0]}", *between, f"{shown[-1]} or more"] if shown else []


def cut_into_classes(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """A number on a threshold belongs to the class above it."""
    if not is_numeric(column):
        raise InputError(
            f"“{column.name}” holds text, so it cannot be cut at thresholds. Remove them.", "cuts"
        )
    positions = np.searchsorted(_thresholds(cuts), column.astype(float), side="right")
    classes = pd.Series(np.array(cut_names(cuts))[positions], column.index, "str", column.name)
    return classes.mask(column.isna())
