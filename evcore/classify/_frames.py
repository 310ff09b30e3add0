"""Data frames on their way to wrapped estimators, which may pick columns by name."""

from typing import Any

import numpy as np

from evcore._utils.checks import check_magnitude
from evcore._utils.types import Array
from evcore.errors import InputError


def has_column_names(X: Any) -> bool:
    return hasattr(X, "iloc") and hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


def take(X: Any, rows: Array | slice) -> Any:
    """Some rows of an array or of a data frame, by position."""
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def checked_frame(frame: Any, *, fitting: bool) -> Any:
    """The frame, with its fractions in double precision. Text and gaps are left to the wrapped estimator."""
    if frame.empty:
        raise InputError(f"X has the shape {frame.shape}. Give at least one row and one column.")
    numbers = frame.select_dtypes("number").to_numpy(float, na_value=np.nan)
    complete = numbers[np.isfinite(numbers).all(axis=1)]
    if complete.size:
        check_magnitude(complete, fitting=fitting)
    return frame.astype(dict.fromkeys(frame.select_dtypes([np.float16, np.float32]).columns, np.float64))


def with_column_names(X: Any, fitted: Any) -> Any:
    """An array under the names that `fitted` learnt, if it learnt any. A frame keeps its own."""
    if has_column_names(X) or not hasattr(fitted, "feature_names_in_"):
        return X
    import pandas as pd

    return pd.DataFrame(X, columns=fitted.feature_names_in_)
