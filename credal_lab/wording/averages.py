"""The average that suits a kind of feature: the mean, unless skew or wild values would pull it away."""

import numpy as np
import pandas as pd

from credal_lab.phrases import in_full
from evcore.data.kinds import Kind, Logarithmic, Number


def average_name(kind: Kind) -> str:
    is_plain = isinstance(kind, Number) and not isinstance(kind, Logarithmic) and not len(kind.wild)
    return "mean" if is_plain else "median"


def average(kind: Kind, known: pd.Series) -> float | str:
    if kind.categories:
        return kind.categories[int(np.quantile(kind.to_axis(known), 0.5, method="lower"))]
    return float(known.agg(average_name(kind)))


def measure_name(kind: Kind) -> str:
    """What `average_and_spread` gives."""
    return "mean ± s.d." if average_name(kind) == "mean" else "median (quartiles)"


def average_and_spread(kind: Kind, known: pd.Series) -> str:
    """Of one or more numbers."""
    if average_name(kind) == "mean":
        return f"{in_full(known.mean())} ± {in_full(known.std(ddof=len(known) > 1), 3)}"
    return "{} ({} to {})".format(*map(in_full, known.quantile([0.5, 0.25, 0.75])))
