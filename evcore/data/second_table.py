"""Give a second table the types and spellings of the first, so that equal values are equal."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evcore.data.cells import cell_text, is_numeric
from evcore.data.gap_codes import USUAL_GAP_CODES, plain_gap_codes
from evcore.data.table import Declaration, Table

_SECONDS = {"hours": 3600, "seconds": 1}


def typed_like(second: Table, first: Table) -> Table:
    """`second`, with each column that `first` has too typed as it is there.

    1 becomes "01" or its label, and the first table's marks for gaps apply. Doing it again changes nothing.
    """
    if first.is_matrix or second.is_matrix:
        return second
    second = _with_names_of(second, first)
    marks = [str(mark) for mark in first.options.get("gap_marks", ())]
    kept = [*first.options.get("not_gaps", ()), *second.options.get("not_gaps", ())]
    columns = dict(second.frame.items())
    declared = dict(second.declared)
    unread = dict(second.unread)
    retyped = []
    lost_cells: dict[str, list[str]] = {}
    shared = [(column, first.frame[name]) for name, column in second.frame.items() if name in first.frame]
    in_use = {code for pair in shared for code in _foreign_gap_codes(*pair, kept)}
    for name, given in second.frame.items():
        if name not in first.frame or "M" in (given.dtype.kind, first.frame[name].dtype.kind):
            continue
        model = first.frame[name]
        ours = first.declared.get(name, Declaration())
        theirs = second.declared.get(name, Declaration())
        column = _without(given, [*marks, *ours.gap_codes])
        if is_numeric(model):
            column = _as_numbers(column, ours, theirs, second.options.get("decimal", "."))
            foreign = _foreign_gap_codes(column, model, kept, in_use)
            column = _without(column, [*marks, *ours.gap_codes, *foreign])
        elif model.dtype.kind == "O":
            column = _as_categories(column, model, ours, theirs, bool(first.options.get("keep_case")))
        lost = np.flatnonzero(column.isna() & given.notna())
        if len(lost):
            written = [cell_text(cell) for cell in given.iloc[lost]]
            unread[name] = {**dict(zip(lost.tolist(), written, strict=True)), **unread.get(name, {})}
            lost_cells[name] = written
        if (column.notna() & (column.astype(object) != given.astype(object))).any():
            retyped.append(name)
        columns[name] = column
        declared.pop(name, None)
        if name in first.declared:
            declared[name] = ours
    notes = []
    if cells := [cell for written in lost_cells.values() for cell in written]:
        notes.append(
            f"The first table has no such value as {_few(cells)} in {_few(lost_cells)}, "
            f"so each cell that holds one became a gap: {len(cells):,} in all."
        )
    if retyped:
        notes.append(f"The values of {_few(retyped)} were written as in the first table.")
    frame = pd.DataFrame(columns, index=second.frame.index)
    return replace(second, frame=frame, notes=(*second.notes, *notes), unread=unread, declared=declared)


def _with_names_of(second: Table, first: Table) -> Table:
    """AGE is age, unless either table has both."""
    ours = _unambiguous((folded(str(name)), name) for name in first.frame)
    theirs = _unambiguous((folded(str(name)), name) for name in second.frame)
    names = {name: ours[key] for key, name in theirs.items() if ours.get(key, name) != name}
    if not names:
        return second
    by_column: dict[str, Any] = {
        field: {names.get(name, name): about for name, about in getattr(second, field).items()}
        for field in ("unread", "labels", "declared")
    }
    note = f"The columns {_few(names)} were taken for {_few(names.values())}."
    return replace(second, frame=second.frame.rename(columns=names), notes=(*second.notes, note), **by_column)


def folded(text: str) -> str:
    """What is left when case, runs of spaces and a final full stop do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().removesuffix(".").split())


def is_genotype(text: str) -> bool:
    """Pairs of one letter, such as Aa or AaBb, in which case is the whole meaning."""
    letters = text.lower().replace("/", "")
    return letters.isalpha() and letters[::2] == letters[1::2]


def _few(texts: Iterable[str]) -> str:
    distinct = [f'"{text}"' for text in dict.fromkeys(texts)]
    return ", ".join(distinct[:5]) + (f" and {len(distinct) - 5:,} more" if len(distinct) > 5 else "")


def _number(cell: object) -> float | None:
    try:
        return float(str(cell).replace("−", "-"))
    except ValueError:
        return None


def _without(column: pd.Series, marks: list[str | float]) -> pd.Series:
    values: list[str | float | None] = [cell_text(mark) for mark in marks]
    if is_numeric(column):
        values = [_number(str(mark).replace(",", ".")) for mark in marks]
    is_marked = column.isin([value for value in values if value is not None])
    return column.mask(is_marked) if is_marked.any() else column


def _as_numbers(column: pd.Series, ours: Declaration, theirs: Declaration, decimal: str) -> pd.Series:
    if is_numeric(column):
        differ = ours.unit and theirs.unit and ours.unit != theirs.unit
        return column * _SECONDS[theirs.unit] / _SECONDS[ours.unit] if differ else column
    if column.dtype.kind != "O":
        return column
    codes = {label: code for code, label in (*ours.value_labels.items(), *theirs.value_labels.items())}
    group_mark = "," if decimal == "." else "."
    values = {
        cell: None if group_mark in str(cell) else _number(str(cell).replace(decimal, "."))
        for cell in column.dropna().unique()
    }
    values |= {label: _number(code) for label, code in codes.items()}
    numbers = column.map(values).astype(float)
    # A column of words is no slip of the pen. It stays as it is, to be refused by name.
    return numbers if 2 * numbers.count() >= column.count() else column


def _foreign_gap_codes(
    column: pd.Series, model: pd.Series, kept: list[str], in_use: Container[float] = ()
) -> list[float]:
    """Such as -9, where the first table has nothing like it. in_use: those of the file's other columns."""
    if not is_numeric(column) or not is_numeric(model) or model.nunique() < 2:
        return []
    low, high = float(model.min()), float(model.max())
    if low <= column.min() and column.max() <= high:
        return []
    # What would be a gap if both files were one is a gap here too.
    found = {code for code in plain_gap_codes(pd.concat([model, column])) if not (model == code).any()}
    for code in {column.min(), column.max()} & set(USUAL_GAP_CODES):
        is_far = max(low - code, code - high) > high - low and code not in (-9, 99)
        is_the_only_negative = code < 0 <= low and not (column[column != code] < 0).any()
        is_as_elsewhere = code in in_use and not low <= code <= high
        if is_far or is_the_only_negative or is_as_elsewhere:
            found.add(float(code))
    return [code for code in sorted(found) if cell_text(code) not in kept]


def _as_categories(
    column: pd.Series, model: pd.Series, ours: Declaration, theirs: Declaration, keeps_case: bool
) -> pd.Series:
    known = {*map(cell_text, model.dropna().unique()), *ours.categories}
    by_spelling = {} if keeps_case else _unambiguous((folded(text), text) for text in known)
    by_code = _unambiguous((_number(text), text) for text in known)
    if ours.categories:
        by_code |= ours.value_labels.items()

    def category(cell: object) -> str:
        # The second file's own label comes first, as it may number the same labels in another way.
        text = theirs.value_labels.get(cell) if isinstance(cell, float | int) else None
        text = text or cell_text(cell)
        if text in known:
            return text
        if folded(text) in by_spelling and not is_genotype(text):
            return by_spelling[folded(text)]
        return by_code.get(text) or by_code.get(_number(text)) or text

    categories = {cell: category(cell) for cell in column.dropna().unique().tolist()}
    return column.map(categories).astype("str")


def _unambiguous(pairs: Iterable[tuple[object, str]]) -> dict[object, str]:
    listed = [(key, text) for key, text in pairs if key is not None]
    counts = Counter(key for key, _ in listed)
    return {key: text for key, text in listed if counts[key] == 1}
