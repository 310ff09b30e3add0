"""What a result says of each row, as a table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, Classification, is_classification
from credal_lab.analysis.decisions import acts_of
from credal_lab.analysis.features import known_ranges
from evcore._utils.blocks import blocks
from evcore._utils.types import Array
from evcore.classify.base import Prediction
from evcore.data.prepared import Prepared
from evcore.evaluation.rows import evidence_columns, record_columns, training_column

_ROWS_A_BLOCK = 10_000


def row_blocks(n_rows: int) -> Iterator[Array]:
    """Tables and reports ask for the same blocks, so that each finds the other's results remembered."""
    for block in blocks(n_rows, _ROWS_A_BLOCK, "Working out each row"):
        yield np.arange(block.start, block.stop)


def row_table(
    result: Analysis, positions: Array, cases: Prepared | None = None, with_masses: bool = True
) -> pd.DataFrame:
    """For these usable rows of the data, or of new `cases`; indexed by their places in the file."""
    data = cases or result.data
    prediction = result.fit.predict(cases.X[positions]) if cases else result.fit.of_rows(positions)
    columns = result.task.outcome_columns(result, prediction)
    if cases:
        columns["warning"] = _range_warnings(result, cases.frame.iloc[positions])
    elif is_classification(result):
        columns |= _record_columns(result, positions, prediction)
    columns |= evidence_columns(prediction, result.titles, with_masses)
    if result.task.supervised and result.fit.holds_rows_out and not cases:
        columns |= training_column(data.labelled[positions])
    return pd.DataFrame(columns, index=data.rows[positions])


def _record_columns(result: Classification, positions: Array, prediction: Prediction) -> dict[str, Array]:
    acts = acts_of(result, prediction)
    truth = result.data.codes[positions]
    columns = record_columns(acts, prediction, truth, result.titles, result.fit.is_held_out(positions))
    if not result.fit.holds_rows_out:
        columns["result from"] = np.full(len(positions), "elsewhere")
    return columns


def _range_warnings(result: Analysis, cases: pd.DataFrame) -> Array:
    ranges = known_ranges(result)
    numbers = cases[ranges.index]
    outside = (numbers < ranges["min"]) | (numbers > ranges["max"])
    warnings = np.full(len(cases), "", dtype=object)
    for name in reversed(ranges.index):
        warnings[outside[name].to_numpy()] = f"{name} lies outside the data"
    return warnings
