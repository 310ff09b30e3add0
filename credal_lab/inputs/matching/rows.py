"""Which of the table's rows each result speaks of."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evcore._utils.types import Array
from evcore.data.cells import as_text
from evcore.data.prepared import Prepared
from evcore.data.result_rows import rows_in_order
from evcore.data.second_table import folded
from evcore.errors import InputError

# What pandas, R and tidymodels call a row's number. The reader names an untitled first column "row name".
_ROW_NUMBERS = re.compile(r"row name|\.?row(_?(id|number))?|index|unnamed: 0|\.\.\.1", re.IGNORECASE)


@dataclass(frozen=True)
class RowKey:
    """The results' `column` holds the values of `table_column`, or else row numbers from `first_number`.

    With no column, the results are in the table's order. A matrix has names, and no column of them.
    """

    column: str | None = None
    table_column: str | None = None
    first_number: int | None = None

    @property
    def digest(self) -> str:
        return repr(self)


BY_POSITION = RowKey()


def row_keys(results: pd.DataFrame, data: Prepared) -> list[RowKey]:
    """The ways to match the rows, the likeliest first."""
    likely = []
    numbered = []
    possible = []
    names = {
        name: pd.Index(ids.dropna().unique()) for name, ids in _identifying_columns(results, data).items()
    }
    for column, cells in results.items():
        if cells.dtype.kind == "f" and (cells.dropna() % 1).any():
            continue
        ids = ids_of(cells).dropna()
        numbers = pd.to_numeric(cells, errors="coerce")
        is_row_number = bool(_ROW_NUMBERS.fullmatch(column)) and numbers.notna().all()
        # A program that numbers its output 0, 1, 2… says nothing about which rows it was given.
        counts_up = is_row_number and numbers.iloc[0] in (0, 1) and (np.diff(numbers) == 1).all()
        for table_column, known in names.items():
            share = (known.get_indexer(ids) >= 0).sum() / max(len(ids), 1)
            is_namesake = folded(column) == folded(table_column or "")
            key = RowKey(column, table_column)
            is_the_names = table_column == data.name_column and ids.is_unique
            # Names that all differ from the table's are refused, and not passed over for the rows' order.
            if is_namesake and not counts_up and (share or is_the_names):
                likely.append((table_column != data.name_column, -share, key))
            elif is_the_names and share >= 0.5 and not is_row_number:
                likely.append((True, -share, key))
            elif share and (is_the_names or is_namesake):
                possible.append(key)
        if is_row_number and not counts_up:
            numbered += [RowKey(column, None, first) for first in _first_numbers(numbers, results, data)]
    by_name = [key for *_, key in sorted(likely, key=lambda entry: entry[:2])]
    # Where the rows' names are not 1 to n, numbers beyond the last row can only be those names.
    beyond = [key for key in possible if _holds_no_row_numbers(results[key.column], data)]
    return list(dict.fromkeys([*by_name, *numbered, *beyond, BY_POSITION, *possible]))


def _holds_no_row_numbers(cells: pd.Series, data: Prepared) -> bool:
    is_index = bool(_ROW_NUMBERS.fullmatch(str(cells.name)))
    return is_index and pd.to_numeric(cells, errors="coerce").max() > len(data.table.frame)


def _identifying_columns(results: pd.DataFrame, data: Prepared) -> dict[str | None, pd.Series]:
    if data.is_matrix:
        return {None: table_ids(data, None)}
    shared = set(map(folded, results))
    frame = data.table.frame
    namesakes = [name for name in frame if folded(name) in shared and name not in data.feature_columns]
    found = {name: table_ids(data, name) for name in (data.name_column, *namesakes) if name}
    return {name: ids for name, ids in found.items() if ids.dropna().is_unique}


def table_ids(data: Prepared, column: str | None) -> pd.Series:
    frame = data.table.frame
    return ids_of(frame[column] if column else pd.Series(frame.columns))


def ids_of(cells: pd.Series) -> pd.Series:
    """A spreadsheet turns 007 into 7."""
    return as_text(cells).str.lstrip("0")


def _first_numbers(numbers: pd.Series, results: pd.DataFrame, data: Prepared) -> list[int]:
    n_rows = len(data.table.frame)
    firsts = [first for first in (0, 1) if numbers.between(first, n_rows - 1 + first).all()]
    is_from_r = any(name.startswith(".") for name in results)
    return sorted(
        firsts, key=lambda first: (-_n_agreeing(numbers - first, results, data), first != is_from_r)
    )


def _n_agreeing(rows: pd.Series, results: pd.DataFrame, data: Prepared) -> int:
    """How many of the results' cells, such as their true classes, then agree with the table's."""
    frame = data.table.frame.iloc[rows.astype(int)].reset_index(drop=True)
    pairs = [(as_text(results[name]), as_text(frame[name])) for name in results if name in frame]
    classes = np.array([*data.classes, None], dtype=object)
    recorded = pd.Series(classes[data.codes], data.rows).groupby(level=0).first().reindex(rows.astype(int))
    few = [name for name in results if results[name].nunique() <= len(data.classes)]
    pairs += [(as_text(results[name]), recorded.reset_index(drop=True)) for name in few]
    return sum(int((theirs.astype(object) == ours.astype(object)).sum()) for theirs, ours in pairs)


def table_rows(results: pd.DataFrame, data: Prepared, key: RowKey) -> Array:
    """For each result, its row's position in the table, or −1 if there is no such row."""
    if key.column is None:
        return rows_in_order(len(results), data)
    cells = results[key.column]
    if len(repeated := as_text(cells[ids_of(cells).duplicated() & cells.notna()])):
        raise InputError(
            f"The results have “{repeated.iloc[0]}” more than once in “{key.column}”. Keep one result for "
            "each row, or match the rows in another way."
        )
    if key.first_number is not None:
        return pd.to_numeric(cells).to_numpy(int) - key.first_number
    ids = table_ids(data, key.table_column).dropna()
    rows = ids_of(cells).map(pd.Series(ids.index, ids)).fillna(-1).to_numpy(int)
    if not np.isin(rows, data.rows).any():
        raise InputError(
            f"No value of “{key.column}” in the results names a row in use. Check that they are this "
            "table's, or match the rows in another way."
        )
    return rows
