"""What a result says of each row, as a table."""

from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.card import known_ranges
from credal_lab.analysis.result import Result
from evcore._utils.types import Array
from evcore.data.preparation import Prepared

MAX_MASS_COLUMNS = 512


def findings(
    result: Result[Any], positions: Array, cases: Prepared | None = None, with_masses: bool = True
) -> pd.DataFrame:
    """For these usable rows of the data, or of new `cases`; indexed by their places in the file."""
    data = cases or result.data
    prediction = result.predict(cases.X[positions]) if cases else result.of_rows(positions)
    interval = prediction.interval
    columns = result.outcome_columns(result.verdicts(prediction))
    if cases:
        columns["warning"] = _range_warnings(result, cases.frame.iloc[positions])
    else:
        columns |= result.record_columns(positions, prediction)
    for kind, values in (("belief", interval.belief), ("plausibility", interval.plausibility)):
        columns |= {f"{kind}: {title}": values[:, k] for k, title in enumerate(result.titles)}
    columns |= {"ignorance": interval.ignorance, "conflict": interval.conflict}
    if with_masses and prediction.masses is not None and len(prediction.masses.focal) <= MAX_MASS_COLUMNS:
        named = result.titled(prediction.masses).to_frame()
        columns |= {f"mass: {name}": values.to_numpy() for name, values in named.items()}
    if result.task.supervised and result.holds_rows_out and not cases:
        columns["used for training"] = np.where(data.labelled[positions], "yes", "no")
    return pd.DataFrame(columns, index=data.rows[positions])


def _range_warnings(result: Result[Any], cases: pd.DataFrame) -> Array:
    ranges = known_ranges(result)
    numbers = cases[ranges.index]
    outside = (numbers < ranges["min"]) | (numbers > ranges["max"])
    warnings = np.full(len(cases), "", dtype=object)
    for name in reversed(ranges.index):
        warnings[outside[name].to_numpy()] = f"{name} lies outside the data"
    return warnings
