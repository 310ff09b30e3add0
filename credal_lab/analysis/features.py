"""From the encoded columns back to the features that they come from."""

import pandas as pd

from credal_lab.analysis.analysis import Analysis
from evcore._utils.types import Array
from evcore.data.encoding import Encoder


def by_feature(encoder: Encoder, values: Array) -> pd.Series:
    """Values of the encoded columns, grouped by the feature that they come from."""
    return pd.Series(values, [name for name, _ in encoder.columns]).groupby(level=0, sort=False).sum()


def known_ranges(result: Analysis) -> pd.DataFrame:
    """The "min" and "max" of each numeric feature among the rows that the model learnt from."""
    data = result.data
    numbers = data.frame.drop(columns=list(data.encoder.categories)).iloc[result.fit.training_rows]
    return pd.DataFrame({"min": numbers.min(), "max": numbers.max()})
