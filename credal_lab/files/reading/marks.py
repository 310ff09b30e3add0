"""Cells that stand for something other than they say: marks for gaps, and limits of detection."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.grid import TEXT, Cells, flags, matches
from credal_lab.files.reading.numerals import ANY_NUMBER, Numerals, is_number
from credal_lab.files.reading.table import ReadState, counted, listed, quoted
from evcore._utils.progress import reported
from evcore.data.gap_codes import likely_gap_codes

LIMIT_RULES = {
    "half": "A value below a limit became half of it, and one above a limit became the limit",
    "limit": "Each became its limit",
    "gap": "Each became a gap",
}
LIKELY_CODE = "It is a usual code for a gap."
_LIMIT = "[<>≤≥]=? ?"
Place = Callable[[int], str]


def without_gap_marks(cells: Cells, reading: ReadState) -> Cells:
    if not reading.gap_marks:
        return cells
    is_marked = pc.is_in(cells.texts, pa.array(reading.gap_marks, TEXT))
    return Cells(pc.if_else(is_marked, pa.scalar("", TEXT), cells.texts), cells.stored)


def without_gap_codes(column: pd.Series, reading: ReadState) -> pd.Series:
    """Marks for gaps that are numbers also match by value."""
    marks = reading.gap_marks or ()
    if not marks or not (column.dtype.kind in "if" or column.dtype == "str"):
        return column
    if column.dtype == "str":
        return column.mask(column.isin(marks))
    codes = pd.to_numeric(
        pd.Series([mark.replace("−", "-").replace(",", ".") for mark in marks if is_number(mark)]),
        errors="coerce",
    )
    return column.mask(column.isin(codes)) if column.isin(codes).any() else column


def note_gaps(frame: pd.DataFrame, reading: ReadState) -> None:
    """Count the gaps, and point to numbers that are likely to be codes for more."""
    _note_likely_codes(frame, reading)
    gaps = [f"{count:,} in {quoted(str(name))}" for name, count in frame.isna().sum().items() if count]
    if gaps:
        reading.notes.insert(0, f"Gaps by column: {listed(gaps, most=20)}.")


def _note_likely_codes(frame: pd.DataFrame, reading: ReadState) -> None:
    places = defaultdict(list)
    for name, column in reported(list(frame.items()), "Looking for gaps"):
        for code in likely_gap_codes(column):
            places[f"{code:g}"].append(f"{counted((column == code).sum(), 'row')} of {quoted(str(name))}")
    reading.notes += [
        f"The file holds {text} in {listed(found)}, far from the other values. {LIKELY_CODE}"
        for text, found in places.items()
        if text not in (reading.not_gaps or ())
    ]


def without_limit_signs(numerals: Numerals) -> tuple[Numerals, np.ndarray] | None:
    """The column with <0.5 as 0.5, and the positions of such cells; None unless it then holds numbers."""
    numbers = numerals.readable["."] | numerals.readable[","]
    if not 2 <= numbers.sum() < (~numerals.gaps).sum():
        return None
    texts = numerals.cells.texts
    others = np.flatnonzero(~numbers & ~numerals.gaps)
    limited = others[matches(texts.take(others), f"{_LIMIT}(?:{ANY_NUMBER.pattern})")]
    if not len(limited):
        return None
    bare = pc.replace_substring_regex(texts, f"^{_LIMIT}([-−0-9.,])", r"\1")
    return Numerals.find(Cells(bare, numerals.cells.stored)), limited


def apply_limit_rule(
    column: pd.Series, written: pa.Array, limited: np.ndarray, place: Place, reading: ReadState
) -> tuple[pd.Series, str]:
    """The numbers once the cells at `limited` follow the rule, and a note that states it."""
    rule = reading.limits or "half"
    values = column.to_numpy(float, copy=True)
    is_below = flags(pc.match_substring_regex(written.take(limited), "^[<≤]"))
    if rule == "gap":
        values[limited] = np.nan
    elif rule == "half":
        values[limited[is_below & (values[limited] > 0)]] /= 2
    first = int(limited[0])
    outcome = "" if rule == "gap" else f", so that is {values[first]:g}"
    note = (
        f"has {counted(len(limited), 'value')} beyond a limit, such as {quoted(written[first].as_py())} in "
        f"{place(first)}. {LIMIT_RULES[rule]}{outcome}."
    )
    return pd.Series(values), note
