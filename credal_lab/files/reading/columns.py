"""Give each column its type: numbers, times, dates or text."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credal_lab.files.reading.grid import TEXT, Cells, flags, matches, trimmed
from credal_lab.files.reading.marks import (
    Place,
    apply_limit_rule,
    without_gap_codes,
    without_gap_marks,
    without_limit_signs,
)
from credal_lab.files.reading.numerals import GAPS, GROUPING, SIGN, Numerals, detect_decimal, group_mark
from credal_lab.files.reading.spellings import merge_spellings
from credal_lab.files.reading.table import ReadState, counted, listed, quoted, unique_names
from credal_lab.files.reading.times import read_times
from evcore._utils.progress import report, reported
from evcore.errors import InputError

ROW_NAME = "row name"
# Up to this share of words among numbers are taken for slips; more suggest a column of codes.
STRAY_SHARE = 0.05
# Marks such as NA can fill most of a file. Past this many, they are not remembered one by one.
MOST_GAP_MARKS = 100_000
WITH_UNIT = re.compile(r"-?[0-9][0-9.,]*+ ?(?:[^\W\d_]|°)(?:[^\W\d_]|[/²³]){0,5}")
TIME = r"(?:[ T][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
DATE_FORMATS = {
    r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}": ["%Y-%m-%d"],
    r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}": ["%d-%m-%Y"],
    r"[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"[0-9]{1,2}[- ][A-Za-z]{3}[- ][0-9]{4}": ["%d-%b-%Y"],
}
DATE = re.compile(f"(?:{'|'.join(DATE_FORMATS)}){TIME}")


def convert(
    columns: Mapping[str, Cells], lines: np.ndarray | None, reading: ReadState
) -> dict[str, pd.Series]:
    """lines: where each row stands in the file, if it has lines."""

    def place(index: int) -> str:
        return f"row {index + 1}" + ("" if lines is None else f" (line {lines[index]})")

    found = {}
    limited = {}
    for done, (name, cells) in enumerate(columns.items()):
        report("Finding the numbers", done / len(columns))
        if name != ROW_NAME:
            found[name] = Numerals.find(without_gap_marks(cells, reading))
            if bare := without_limit_signs(found[name]):
                found[name], limited[name] = bare
    decimal = detect_decimal(list(found.values()), reading)
    converted = {}
    for done, (name, cells) in enumerate(columns.items()):
        report_progress = partial(report, "Converting the columns", done / len(columns))
        report_progress()
        if name == ROW_NAME:
            converted[name] = pd.Series(cells.texts, dtype="str").replace("", np.nan)
            continue
        notes: list[str] = []
        texts = without_gap_marks(cells, reading).texts
        series = _numbers(found[name], decimal, place, notes, report_progress)
        if series is None:
            limited.pop(name, None)
            if times := read_times(texts, found[name].gaps, notes):
                series, reading.declared[name] = times
            else:
                series = _words_or_dates(texts, reading, notes)
        elif name in limited:
            series, note = apply_limit_rule(series, texts, limited[name], place, reading)
            notes.append(note)
        elif not texts.equals(found[name].cells.texts):
            index = int(flags(pc.not_equal(texts, found[name].cells.texts)).argmax())
            example = f"{quoted(texts[index].as_py())} in {place(index)}"
            notes.append(f"has numbers such as {example}, which was read as {series[index]:g}.")
        converted[name] = series
        reading.notes += [f"Column {quoted(name)} {note}" for note in notes]
        _record_original_text(name, cells.texts, found[name].gaps, series, limited.get(name), reading)
    return converted


def column_names(declared: Sequence[str], n_rows: int, reading: ReadState) -> list[str]:
    """For a file that declares its columns."""
    if not declared or not n_rows:
        raise InputError("The file has no rows. Save it again with its data.")
    return unique_names([name.strip() or f"column {n}" for n, name in enumerate(declared, 1)], reading)


def downcast_to_integers(values: pd.Series) -> pd.Series:
    is_whole = (values.abs() < 1e15).all() and (values == np.trunc(values)).all()
    return values.astype(np.int64) if is_whole else values


def typed_frame(columns: Mapping[str, pa.Array | pd.Series], reading: ReadState) -> pd.DataFrame:
    """For a file that declares its types. Arrays of text are still looked into, and the rest is kept."""
    texts = {
        name: Cells(trimmed(column.fill_null("")), np.zeros(len(column), dtype=bool))
        for name, column in columns.items()
        if not isinstance(column, pd.Series)
    }
    return assemble({**columns, **(convert(texts, None, reading) if texts else {})}, reading)


def _record_original_text(
    name: str,
    texts: pa.Array,
    gaps: np.ndarray,
    column: pd.Series,
    limited: np.ndarray | None,
    reading: ReadState,
) -> None:
    """Record what stood in the cells that became gaps or lost a sign, so that an export can give it back."""
    lost = column.isna().to_numpy(copy=True)
    if limited is not None:
        lost[limited] = True
    if not lost.any():
        return
    lost &= flags(pc.not_equal(texts, ""))
    if sum(map(len, reading.unread.values())) + lost.sum() > MOST_GAP_MARKS:
        lost &= ~gaps
    if lost.any():
        positions = np.flatnonzero(lost).tolist()
        reading.unread[name] = dict(zip(positions, texts.filter(lost).to_pylist(), strict=True))


def assemble(columns: Mapping[str, pd.Series], reading: ReadState) -> pd.DataFrame:
    named = reported(columns.items(), "Looking for gaps")
    return pd.DataFrame({name: without_gap_codes(column, reading) for name, column in named})


def _numbers(
    numerals: Numerals, decimal: str, place: Place, notes: list[str], report_progress: Callable[[], None]
) -> pd.Series | None:
    texts = numerals.cells.texts
    readable = numerals.readable[decimal]
    if not numerals.mostly_numbers():
        first_cells = texts.slice(0, 20).to_pylist()
        if 2 * sum(bool(WITH_UNIT.fullmatch(cell)) for cell in first_cells) > len(first_cells):
            notes.append("was kept as text. If it holds measurements, move their unit into the column name.")
        is_empty = numerals.gaps.all() and _text_gaps(texts).all()
        return pd.Series(np.full(len(texts), np.nan)) if is_empty else None
    numbers = texts.filter(readable)
    if matches(numbers, r"[-+]?[0-9]+").all() and matches(numbers, r"0[0-9]+|[-+]?[0-9]{16,}").any():
        notes.append("was kept as text, so that its leading zeros or long numbers stay intact.")
        return None

    strays = np.flatnonzero(~readable & ~numerals.gaps)
    if len(strays):
        examples = [f"{quoted(texts[int(index)].as_py())} in {place(index)}" for index in strays[:5]]
        found = listed(examples, len(strays))
        other_mark = numerals.readable["," if decimal == "." else "."]
        if other_mark[strays].any():
            notes.append(f"was kept as text, because another decimal mark is used in {found}.")
            return None
        if len(strays) > max(1, STRAY_SHARE * len(texts)) or len(numbers) < 3:
            notes.append(f"holds mostly numbers but was kept as text, because of {found}.")
            return None
        notes.append(f"holds numbers, so {counted(len(strays), 'other value')} became missing: {found}.")

    report_progress()
    values = numerals.values(decimal)
    report_progress()
    written = texts.filter(readable & ~numerals.cells.stored)
    if len(signed := written.filter(matches(written, f".*{SIGN}.*"))):
        signs = pc.unique(pc.extract_regex(signed, f"(?P<sign>{SIGN})").field("sign")).to_pylist()
        notes.append(f"was read without its {' and '.join(signs)} signs; the numbers were not rescaled.")
    group = group_mark(decimal)
    if len(grouped := written.filter(matches(written, f".*[0-9](?:{group}|{GROUPING})[0-9].*"))):
        notes.append(f"was read with thousands separators, as in {quoted(grouped[0].as_py())}.")
    is_whole = ((np.abs(values) < 1e15) & (values == np.trunc(values))).all()
    if is_whole and not matches(written, f".*[{decimal}eE].*").any():
        return pd.Series(values.astype(np.int64))
    return pd.Series(values)


def _text_gaps(texts: pa.Array, not_gaps: Sequence[str] | None = None) -> np.ndarray:
    return flags(pc.is_in(texts, pa.array(GAPS - set(not_gaps or ()) | {""}, TEXT)))


def _words_or_dates(texts: pa.Array, reading: ReadState, notes: list[str]) -> pd.Series:
    encoded = pc.if_else(
        _text_gaps(texts, reading.not_gaps), pa.scalar(None, TEXT), texts
    ).dictionary_encode()
    if (
        encoded.null_count
        and matches(encoded.dictionary, "[A-Z]{2}").all()
        and "NA" in pc.unique(texts.filter(encoded.is_null())).to_pylist()
    ):
        notes.append('has "NA", which was read as a gap. If it is a name like the others, list it as no gap.')
    dates = _dates(encoded.dictionary, notes)
    if dates is not None:
        return pa.array(dates).take(encoded.indices).to_pandas()
    spellings = merge_spellings(encoded, reading.keep_case, notes)
    return pd.Series(spellings.take(encoded.indices), dtype="str")


def _dates(distinct: pa.Array, notes: list[str]) -> pd.Series | None:
    if not len(distinct) or not DATE.fullmatch(distinct[0].as_py()):
        return None
    for pattern, formats in DATE_FORMATS.items():
        if not matches(distinct, pattern + TIME).all():
            continue
        report("Reading the dates", 0)
        parts = pc.extract_regex(distinct, f"(?P<day>{pattern})[ T]?(?P<time>.*)")
        report("Reading the dates", 0.2)
        days = pc.replace_substring_regex(parts.field("day"), "[/. ]", "-").to_pandas()
        report("Reading the dates", 0.4)
        readings = [pd.to_datetime(days, format=form, errors="coerce") for form in formats]
        readings = [days for days in readings if days.notna().all()]
        if len(readings) == 2 and not readings[0].equals(readings[1]):
            notes.append("was kept as text, because its dates could have the day or the month first.")
        elif readings:
            report("Reading the dates", 0.7)
            clock = ("1970-01-01 " + parts.field("time").to_pandas()).str.strip()
            report("Reading the dates", 0.85)
            times = pd.to_datetime(clock, format="ISO8601", errors="coerce") - pd.Timestamp("1970-01-01")
            return readings[0] + times if times.notna().all() else None
    return None
