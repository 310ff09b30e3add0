"""The rows between the header and the data, and those after the data."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from credal_lab.files.reading.grid import Grid, flags
from credal_lab.files.reading.headings import stacked_names
from credal_lab.files.reading.numerals import Numerals, is_label, is_number
from credal_lab.files.reading.rows import (
    Row,
    cell_at,
    drop,
    filled,
    has_words_in_numeric_columns,
    numeric_columns,
    sample_rows,
)
from credal_lab.files.reading.table import ReadState
from evcore.errors import InputError

TOTAL = re.compile(r"(grand )?(totals?|sum|summe|somme|gesamt)\s*(\(.*\))?:?", re.IGNORECASE)
MEAN = re.compile(r"(mean|average|mittelwert|moyenne)\s*:?", re.IGNORECASE)
STATISTIC = re.compile(
    r"(s\.?d\.?|st(an)?d(ard)?\.? ?(dev(iation)?|err(or)?)?\.?|stdev|se|sem|median"
    r"|min(imum)?|max(imum)?|n|count|var(iance)?|cv|iqr|range)\s*:?",
    re.IGNORECASE,
)
REMARK = re.compile(r"[*†©]|\w+ ?: |(sources?|notes?|quelle|end of)\b", re.IGNORECASE)
_SURVEY_FILLERS = {"Response", "Open-Ended Response"}
_ORANGE_TYPES = {"discrete", "continuous", "string", "text", "time", "d", "c", "s", "t"}
_ORANGE_FLAGS = {"", "class", "meta", "ignore", "weight", "c", "m", "i", "w"}


def without_subheaders(names: Row, body: Grid, reading: ReadState) -> tuple[Row, Grid]:
    """The names, completed from the rows under them; and the body without those rows, or repeated names."""
    rows = sample_rows(body)
    numeric = numeric_columns(rows[1:])
    may_be_stacked = reading.subheaders is None and len(rows) > 1 and not _is_from_a_survey_grid(rows)
    if may_be_stacked and (stacked := stacked_names(names, rows[0], rows[1:])):
        stacked, body = _without_second_row(stacked, body, reading)
        body = _without_repeats(rows[0], body, numeric, reading)
        return without_subheaders(stacked, _without_repeats(names, body, numeric, reading), reading)
    count = _count_subheaders(rows, numeric) if reading.subheaders is None else reading.subheaders
    if count and _is_from_a_survey_grid(rows):
        names = _with_items(names, rows[0])
    elif count == 2 and len(rows) > 1 and _is_from_qualtrics(rows[1]):
        reading.labels = {
            name: text for name, text in zip(names, rows[0], strict=False) if text not in ("", name)
        }
    body = drop(body, np.arange(len(body)) < count, "as units or a second header", reading)
    return names, _without_repeats(names, body, numeric, reading)


def _without_second_row(names: Row, body: Grid, reading: ReadState) -> tuple[Row, Grid]:
    reading.notes.append(f"The names on line {body.row_numbers[0]} were joined to the headings above them.")
    third = body.row(1)
    # pandas gives the name of its index a row of its own.
    if not names[0] and filled(third) == 1 and is_label(third[0]):
        return [third[0], *names[1:]], body[2:]
    return names, body[1:]


def _count_subheaders(rows: list[Row], numeric: list[int]) -> int:
    if len(rows) < 2:
        return 0
    first, second = rows[:2]
    if _is_from_qualtrics(second):
        return 2
    if _is_from_qualtrics(first) or _is_from_a_survey_grid(rows):
        return 1
    if _declares_types(first, rows[2:]):
        return 1 + (set(second) <= _ORANGE_FLAGS)
    is_all_words = len(numeric) > 1 and all(is_label(cell_at(first, index)) for index in numeric)
    is_question = is_all_words and not any(map(is_number, first)) and len(set(first)) == len(first)
    return int(
        bool(numeric)
        and (_is_units(first, numeric) or (is_question and not has_words_in_numeric_columns(second, numeric)))
    )


def _is_from_qualtrics(row: Row) -> bool:
    return row[0].startswith('{"ImportId"')


def _is_from_a_survey_grid(rows: list[Row]) -> bool:
    """The respondent's number has nothing under its name. A patient's “Response” would come again."""
    if len(rows) < 2 or ("" not in rows[0] and len(rows[0]) >= len(rows[1])):
        return False
    return bool(_SURVEY_FILLERS.intersection(rows[0])) and not any(
        map(_SURVEY_FILLERS.intersection, rows[1:])
    )


def _declares_types(row: Row, below: list[Row]) -> bool:
    """As Orange does. Its types may be single letters, which data can be too."""
    is_typed = [cell in _ORANGE_TYPES for cell in row if cell]
    recurs = any(cell and cell == cell_at(other, i) for other in below for i, cell in enumerate(row))
    has_full_word = any(len(cell) > 1 and cell in _ORANGE_TYPES for cell in row)
    # A column's type may also be the list of its values.
    is_listed = all(cell in _ORANGE_TYPES or " " in cell for cell in row if cell)
    return not recurs and is_listed and any(is_typed) and (has_full_word or sum(is_typed) > 1)


def _with_items(names: Row, items: Row) -> Row:
    """A question stands once, above the first of its items."""
    completed = []
    question = ""
    for index in range(max(len(names), len(items))):
        question = cell_at(names, index) or question
        item = cell_at(items, index)
        completed.append(cell_at(names, index) if item in ("", *_SURVEY_FILLERS) else f"{question}: {item}")
    return completed


def _without_repeats(names: Row, body: Grid, numeric: list[int], reading: ReadState) -> Grid:
    """The names come again where files were joined."""
    if not any(is_label(cell_at(names, index)) for index in numeric):
        return body
    repeats = np.flatnonzero(body.extents == len(names))
    for index, name in enumerate(names):
        if len(repeats):
            repeats = repeats[flags(pc.equal(body[repeats].column(index).texts, name))]
    return drop(body, np.isin(np.arange(len(body)), repeats), "as repeats of the header", reading)


def _is_units(row: Row, numeric: list[int]) -> bool:
    # A dash stands for "no unit".
    if set(row) <= {"", "-", "–", "—"}:
        return True
    has_name = any(cell[:1].isalnum() for index, cell in enumerate(row) if index not in numeric)
    if has_name or not has_words_in_numeric_columns(row, numeric):
        return False
    labels = [cell_at(row, index) for index in numeric if is_label(cell_at(row, index))]
    # A single word may be a slip in a row of data, which is reported with its column.
    return len(labels) > 1 or filled(row) == 1 or labels[0][0] in "(["


def without_footer(body: Grid, reading: ReadState) -> Grid:
    end = _end_of_data(body) if reading.footer_rows is None else len(body) - reading.footer_rows
    if end <= 0 < len(body):
        raise InputError("No row is left above the footer. Choose to skip fewer at the end.", "footer_rows")
    return drop(body, np.arange(len(body)) >= end, "as totals or remarks below the table", reading)


def _end_of_data(body: Grid) -> int:
    if len(body) < 3:
        return len(body)
    numeric = numeric_columns(sample_rows(body[: max(2, len(body) // 2)]))
    first_phrase = _start_of_phrases(body)
    end = _start_of_summaries(body[:first_phrase], numeric)
    # Phrases that follow a total, or stand among the numbers, are no cases.
    phrases = range(first_phrase, len(body))
    if end < first_phrase or any(body.extents[index] - 1 in numeric for index in phrases):
        return end
    return next((index for index in phrases if _is_remark(body, index)), len(body))


def _start_of_summaries(body: Grid, numeric: list[int]) -> int:
    if not numeric:
        return len(body)
    end = _start_of_statistics(body)
    while end > 2 and _ends_in_summary(body[:end], numeric):
        end -= 1
    return end


def _start_of_phrases(body: Grid) -> int:
    """The rows at the end that each hold one cell of words."""
    start = len(body)
    while start > max(2, len(body) - 20):
        row = body.row(start - 1)
        if filled(row) > 1 or not is_label(row[-1]) or body.extents[: start - 1].max() == 1:
            break
        start -= 1
    return start


def _is_remark(body: Grid, index: int) -> bool:
    """A row of one phrase could be a case with only a name, unless its place or its wording says no."""
    row = body.row(index)
    if _follows_blank_line(body, index):
        return True
    above = body[: min(index, 100)].column(len(row) - 1).texts.to_pylist()
    is_wordier = len(row[-1].split()) > 2 * max(len(cell.split()) for cell in above)
    return is_wordier or (bool(REMARK.match(row[-1])) and not any(map(REMARK.match, above)))


def _follows_blank_line(body: Grid, index: int) -> bool:
    return bool(body.row_numbers[index] > body.row_numbers[index - 1] + 1)


def _start_of_statistics(body: Grid) -> int:
    """Rows named Mean, SD and the like, if they are several or set apart, and no row above is named so."""
    start = len(body)
    while start > max(2, len(body) - 20):
        column, label = next((index, cell) for index, cell in enumerate(body.row(start - 1)) if cell)
        is_named = any(pattern.fullmatch(label) for pattern in (TOTAL, MEAN, STATISTIC))
        if not is_named or flags(pc.equal(body[: start - 1].column(column).texts, label)).any():
            break
        start -= 1
    labels = [next(filter(None, body.row(index))) for index in range(start, len(body))]
    # SD, SE and N alone may be a state, a country or an answer.
    is_plain = any(len(label) > 3 for label in labels) and any(map(STATISTIC.fullmatch, labels))
    return (
        start
        if labels and (_follows_blank_line(body, start) or (len(labels) > 1 and is_plain))
        else len(body)
    )


def _ends_in_summary(body: Grid, numeric: list[int]) -> bool:
    last = body.row(-1)
    column, label = next((index, cell) for index, cell in enumerate(last) if cell)
    is_summary = TOTAL.fullmatch(label) or MEAN.fullmatch(label)
    if not is_summary or flags(pc.equal(body[:-1].column(column).texts, label)).any():
        return False
    if TOTAL.fullmatch(label):
        return True
    # A class may be called "average" too, so the numbers must bear the label out.
    columns = [Numerals.find(body.column(index)) for index in numeric[:5] if is_number(cell_at(last, index))]
    readings = ([pd.Series(numerals.values(mark)) for numerals in columns] for mark in ".,")
    with np.errstate(all="ignore"):
        return any(
            all(np.isclose(v.iloc[-1], v.iloc[:-1].mean(), rtol=0.02) for v in values) for values in readings
        )
