"""From the encoded columns back to the features that they come from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_selection import r_regression

from credal_lab.analysis.analysis import Analysis
from evcore._utils.types import Array
from evcore.data.encoding import Encoder
from evcore.data.prepared import Prepared


def by_feature(encoder: Encoder, values: Array) -> pd.Series:
    """Values of the encoded columns, grouped by the feature that they come from."""
    return pd.Series(values, [name for name, _ in encoder.columns]).groupby(level=0, sort=False).sum()


def known_ranges(result: Analysis) -> pd.DataFrame:
    """The "min" and "max" of each numeric feature among the rows that the model learnt from."""
    data = result.data
    numbers = data.frame.drop(columns=list(data.encoder.categories)).iloc[result.fit.training_rows]
    return pd.DataFrame({"min": numbers.min(), "max": numbers.max()})


def most_telling(
    data: Prepared, labels: Array, most: int, among: Sequence[str], rows: Array | None = None
) -> list[str]:
    """The features that go most with some label in these rows, in their own order. −1 is no label."""
    if len(among) <= most:
        return list(among)
    rows = np.flatnonzero(labels >= 0) if rows is None else rows[labels[rows] >= 0]
    if len(np.unique(labels[rows])) < 2:
        return list(among[:most])
    X = data.filled[rows]
    ties = [r_regression(X, labels[rows] == k) for k in np.unique(labels[rows])]
    kept = set(by_feature(data.encoder, np.abs(ties).max(axis=0))[list(among)].nlargest(most).index)
    return [name for name in among if name in kept]
