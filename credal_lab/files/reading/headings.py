"""A header of two rows: a heading for each group of columns, such as a source's name, above their names."""

from collections import Counter

import numpy as np
import pandas as pd

from credal_lab.files.reading.numerals import is_label, is_number
from credal_lab.files.reading.rows import Row, cell_at, has_words_in_numeric_columns, numeric_columns
from credal_lab.files.reading.table import listed, quoted
from evcore.belief.masses import ROUNDED_TOTAL
from evcore.errors import InputError

_NEARLY_ALL = 0.9


def stacked_names(upper: Row, lower: Row, below: list[Row]) -> Row | None:
    """As in "svm: flu". None if one row names the columns, and the other is a title, units or data."""
    numeric = numeric_columns(below)
    if not _need_each_other(upper, lower, numeric) or has_words_in_numeric_columns(below[0], numeric):
        return None
    lower = [cell_at(lower, index) for index in range(max(len(upper), len(lower)))]
    repeated = _repeated(lower)
    headings = _spread(upper, lower, below)
    sizes = Counter(headings)
    names = []
    for index, (heading, name) in enumerate(zip(headings, lower, strict=True)):
        if heading and (sizes[heading] == 1 or not name):
            names.append(heading)
        elif heading and (name in repeated or index in numeric):
            names.append(f"{heading}: {name}")
        else:
            names.append(name)
    twice = repeated | _repeated(names)
    unclear = [str(number) for number, name in enumerate(names, 1) if name in twice]
    # One repeated name is likelier a slip than a class of several sources.
    if unclear and len(repeated) > 1:
        raise InputError(
            f"The header has two rows, and {listed(list(map(quoted, sorted(repeated))))} come more than once "
            f"in the second. The first does not say whose these columns are: {listed(unclear)}. Give each "
            "group its own heading, above its first column; or choose to skip that row.",
            "skip_rows",
        )
    return None if unclear else names


def _need_each_other(upper: Row, lower: Row, numeric: list[int]) -> bool:
    headings = [cell_at(upper, index) for index in numeric if cell_at(lower, index)]
    n_headings = len(set(filter(is_label, upper)))
    groups_columns = "" in headings[1:] or len(set(headings)) < len(headings)
    lacks_a_name = any(cell and not cell_at(lower, index) for index, cell in enumerate(upper))
    is_needed = (n_headings > 1 and bool(_repeated(lower))) or (n_headings > 2 and lacks_a_name)
    is_names = has_words_in_numeric_columns(lower, numeric) or _numbers_the_classes(upper, lower, numeric)
    return groups_columns and is_needed and is_names


def _repeated(row: Row) -> set[str]:
    return {cell for cell, count in Counter(row).items() if cell and count > 1}


def _numbers_the_classes(upper: Row, lower: Row, numeric: list[int]) -> bool:
    """As pandas does: 0, 1, 2, 0, 1, 2. A row of data would have a name under a heading such as "id"."""
    cells = [cell for index in numeric if is_number(cell := cell_at(lower, index))]
    n_classes = len(set(cells))
    runs = [list(map(str, range(start, start + n_classes))) for start in (0, 1)]
    is_numbered = 1 < n_classes < len(cells) and cells in [run * (len(cells) // n_classes) for run in runs]
    return is_numbered and not (0 not in numeric and upper[0] and lower[0] not in ("", upper[0]))


def _spread(upper: Row, lower: Row, below: list[Row]) -> Row:
    """Each column's heading. A merged cell stands only above the first column of its group."""
    repeated = _repeated(lower)
    cells = [
        cell_at(row, index).replace(",", ".").strip("% ") for row in below for index in range(len(lower))
    ]
    values = np.reshape(pd.to_numeric(cells, errors="coerce"), (len(below), -1))
    headings: Row = []
    start = 0
    for index, name in enumerate(lower):
        heading = cell_at(upper, index)
        if index and not heading and name:
            is_member = name in repeated or _continues(values[:, start : index + 1])
            heading = headings[-1] if is_member else ""
        if headings[-1:] != [heading]:
            start = index
        headings.append(heading)
    return headings


def _continues(group: np.ndarray) -> bool:
    """Its last column is no member if it is text, or spoils a total of 1 or 100, as a true class would."""
    without, with_it = _share_adding_up(group[:, :-1]), _share_adding_up(group)
    return not np.isnan(group[:, -1]).all() and (without < _NEARLY_ALL or with_it >= without)


def _share_adding_up(values: np.ndarray) -> float:
    totals = np.nansum(values, axis=1)
    totals = totals[totals > 0]
    adds_up = np.isclose(totals[:, None], [1, 100], rtol=ROUNDED_TOTAL)
    return float(adds_up.sum(axis=0).max() / max(len(totals), 1))
