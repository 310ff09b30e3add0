"""Find the rows that sum up others, wherever they stand. Their numbers must bear that out."""

import numpy as np
import pandas as pd

from credal_lab.files.reading.grid import Grid, matches
from credal_lab.files.reading.numerals import Numerals
from credal_lab.files.reading.rows import drop, numeric_columns, sample_rows
from credal_lab.files.reading.table import ReadState, listed
from evcore._utils.progress import report

_TOTAL = r"(sub|sous)?[- ]?totals?|sum|(zwischen)?summe|somme|(ins)?gesamt|(gesamt)?ergebnis|totale|totaal"
_MEAN = "mean|average|mittelwert|moyenne"
_SUMMARY = rf"(?i)(.*[ :(-])?({_TOTAL}|{_MEAN})([ :(].*)?"
_LABEL_COLUMNS = 3
_CHECKED_COLUMNS = 8
# With fewer rows above it, a last row may be their sum by chance.
_LEAST_ROWS_WITHOUT_LABEL = 5


def without_totals(body: Grid, reading: ReadState) -> Grid:
    rows = sample_rows(body)
    numeric = numeric_columns(rows)[-_CHECKED_COLUMNS:]
    if reading.footer_rows == 0 or len(body) < 3 or not numeric:
        return body
    labels = _summary_labels(body)
    may_end_in_sum = len(body) - 1 not in labels and _last_row_stands_out(body, numeric)
    if labels.empty and not may_end_in_sum:
        return body
    values = _values(body, numeric)
    is_total = np.zeros(len(body), dtype=bool)
    if not labels.empty:
        # "Total" and "average" may be categories too, and then most rows so named add up to nothing.
        adds_up = pd.Series(_add_up(values, labels.index.to_numpy()), labels.index)
        is_total[labels.index] = adds_up.groupby(labels).transform("all")
        _note_doubtful(body, labels[~is_total[labels.index]], reading)
    if may_end_in_sum:
        sums = np.nansum(values[:-1][~is_total[:-1]], axis=0)
        n_equal = (np.isclose(values[-1], sums, rtol=1e-3, atol=0) & (sums != 0)).sum()
        is_total[-1] = n_equal > max(1, np.isfinite(values[-1]).sum() / 2)
    if reading.footer_rows is not None:
        is_total[-1] = False  # The user has said where the table ends.
    return drop(body, is_total, "as totals or means of other rows", reading)


def _summary_labels(body: Grid) -> pd.Series:
    """By row, the cell that calls it a total or a mean."""
    found: dict[int, str] = {}
    for column in reversed(range(min(_LABEL_COLUMNS, int(body.extents.max())))):
        texts = body.column(column).texts
        is_summary = matches(texts, _SUMMARY)
        found.update(
            zip(np.flatnonzero(is_summary).tolist(), texts.filter(is_summary).to_pylist(), strict=True)
        )
    return pd.Series(found, dtype="str").sort_index()


def _values(body: Grid, columns: list[int]) -> np.ndarray:
    found = []
    for done, index in enumerate(columns):
        report("Looking for totals", done / len(columns))
        found.append(Numerals.find(body.column(index)))
    decimal = max(".,", key=lambda mark: sum(numerals.readable[mark].sum() for numerals in found))
    values = np.column_stack([numerals.values(decimal) for numerals in found])
    return np.where(np.abs(values) < 1e100, values, np.nan)


def _last_row_stands_out(body: Grid, numeric: list[int]) -> bool:
    """A quick look, which spares most tables the conversion of whole columns."""
    if len(body) <= _LEAST_ROWS_WITHOUT_LABEL:
        return False
    *above, last = np.abs(np.nan_to_num(_values(body[-_LEAST_ROWS_WITHOUT_LABEL - 1 :], numeric)))
    return bool((last > 2 * np.median(above, axis=0)).sum() > max(1, np.count_nonzero(last) / 2))


def _add_up(values: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Whether most numbers of each candidate are sums or means: of its block of rows, or of all."""
    data = values.copy()
    data[candidates] = np.nan
    running_sums = np.nancumsum(data, axis=0)
    running_counts = np.isfinite(data).cumsum(axis=0)
    claimed = values[candidates]
    previous = np.concatenate([[-1], candidates[:-1]])
    following = np.concatenate([candidates[1:], [len(data) - 1]])
    first = np.full(len(candidates), -1)
    last = np.full(len(candidates), len(data) - 1)
    adds_up = np.zeros(len(candidates), dtype=bool)
    for start, end in ((previous, candidates), (candidates, following), (first, candidates), (first, last)):
        has_start = (start >= 0)[:, None]
        sums = running_sums[end] - has_start * running_sums[start]
        counts = running_counts[end] - has_start * running_counts[start]
        means = sums / np.where(counts > 1, counts, np.nan)
        is_sum = np.isclose(claimed, sums, rtol=1e-3, atol=1e-9) & (counts > 0)
        is_mean = np.isclose(claimed, means, rtol=5e-3, atol=0) | (claimed == means.round(1))
        adds_up |= 2 * (is_sum | is_mean).sum(axis=1) > np.isfinite(claimed).sum(axis=1)
    return adds_up


def _note_doubtful(body: Grid, labels: pd.Series, reading: ReadState) -> None:
    """A few rows called Subtotal, away from the end, where the footer is looked for."""
    rows = labels.index[labels.str.fullmatch(f"(?i)(.* )?({_TOTAL}):?")].to_numpy()
    if len(rows) < len(body) / 5 and len(rows := rows[rows < len(body) - 3]):
        lines = listed([str(number) for number in body.row_numbers[rows[:5]]], len(rows))
        reading.notes.append(
            f"Rows named like totals were kept, as they are not the sums of others: line {lines}. "
            "If they are no cases, delete them."
        )
