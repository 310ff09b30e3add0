"""Which of a table's rows some results speak of, when no column of theirs says."""

import numpy as np
import pandas as pd

from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.data.prepared import Prepared
from evcore.errors import InputError


def _is_a_plain_count(index: pd.Index) -> bool:
    """Such an index names no rows."""
    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


def rows_of_masses(masses: Masses, data: Prepared) -> Array:
    """Masses for some rows only, such as those of a test set, are placed by their index."""
    if len(masses) == len(data.rows):
        return data.rows
    if masses.index is not None and len(masses) < len(data.rows) and masses.index.is_unique:
        known = pd.Series(data.rows, data.index)
        rows = known[~known.index.duplicated()].reindex(masses.index)
        if rows.notna().all() and not _is_a_plain_count(masses.index):
            return rows.to_numpy(int)
    return rows_in_order(len(masses), data)


def rows_in_order(n_results: int, data: Prepared) -> Array:
    """There is a result for each of the table's rows, or for each that is in use."""
    n_rows = len(data.table.frame)
    in_use = np.unique(data.rows)
    if n_results == n_rows:
        return np.arange(n_rows)
    if n_results == len(in_use):
        return in_use
    of_which = f", of which {len(in_use):,} are in use" if len(in_use) < n_rows else ""
    raise InputError(
        f"There are results for {n_results:,} rows, and the table has {n_rows:,}{of_which}. "
        "Give one for each row, in the same order; or add a column with the rows' names or numbers."
    )
