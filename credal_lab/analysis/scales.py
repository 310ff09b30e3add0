"""How a feature may be described outside the app: knots, limits and categories that tell of no one person."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from credal_lab.settings.common import rounded
from evcore._utils.types import Array
from evcore.classify.additive import KNOT_QUANTILES
from evcore.data.kinds import Kind

# With few subjects or sites, a value must be shared by this part of them.
_SHARE_OF_FEW_SUBJECTS = 0.25


@dataclass(frozen=True, eq=False)
class Scale:
    """categories: none for a number; otherwise the knots count them from 0.

    low, high: a number beyond these is declined. hides_some: rare categories were left out.
    """

    name: str
    knots: Array
    categories: tuple[str, ...] = ()
    is_ordered: bool = True
    low: float = -math.inf
    high: float = math.inf
    hides_some: bool = False

    def read(self, column: pd.Series) -> Array:
        """Numbers, with NaN for a value that is missing, unlisted or declined."""
        if self.categories:
            codes = pd.Index(self.categories).get_indexer(column)
            return np.where(codes < 0, np.nan, codes)
        values = column.to_numpy(float)
        return np.where(self.declines(column), np.nan, values)

    def declines(self, column: pd.Series) -> Array:
        if self.categories:
            return np.zeros(len(column), dtype=bool)
        return ((column < self.low) | (column > self.high)).to_numpy()


def _fewest_subjects(subjects: Array) -> int:
    return min(FEWEST_DESCRIBED, math.ceil(_SHARE_OF_FEW_SUBJECTS * len(np.unique(subjects))))


def common(values: Array, subjects: Array) -> set[Any]:
    """The values that enough rows have, of enough subjects."""
    counts = pd.Series(subjects).groupby(values).agg(["size", "nunique"])
    is_common = (counts["size"] >= FEWEST_DESCRIBED) & (counts["nunique"] >= _fewest_subjects(subjects))
    return set(counts.index[is_common])


def scale_of(column: pd.Series, kind: Kind, subjects: Array) -> Scale | None:
    """subjects: a number for each row's. None if too few of them differ for anything to be told."""
    name = str(column.name)
    if kind.categories:
        shared = common(column.to_numpy(), subjects)
        listed = tuple(each for each in kind.categories if each in shared)
        if len(listed) < 2:
            return None
        knots = np.arange(len(listed), dtype=float)
        return Scale(name, knots, listed, kind.is_ordered, hides_some=len(listed) < len(kind.categories))

    known = column.notna().to_numpy()
    values = column.to_numpy(float)[known]
    if len(values) < 2 * FEWEST_DESCRIBED:
        return None
    least = -_shared_top(-values, subjects[known])
    most = _shared_top(values, subjects[known])
    if least >= most:
        return None
    span = most - least
    low = 0 - _limit(-values.min(), -least, span)
    high = _limit(values.max(), most, span)
    return Scale(name, _round_knots(np.clip(values, least, most)), low=low, high=high)


def _shared_top(values: Array, subjects: Array) -> float:
    """The greatest value that enough rows reach, of enough subjects."""
    tops = np.sort(pd.Series(values).groupby(subjects).max())
    return float(min(np.sort(values)[-FEWEST_DESCRIBED], tops[-_fewest_subjects(subjects)]))


def _limit(extreme: float, shared: float, span: float) -> float:
    """A round number past the data. It never follows a few far values, which would tell of them."""
    step = _round_step(span / 5)
    # A feature that never goes past zero stops there.
    if extreme <= 0 <= shared + step:
        return 0.0
    if extreme == shared:
        return rounded(math.ceil(round(extreme / step, 9)) * step, 15)
    return rounded((math.floor(round(min(extreme, shared + span) / step, 9)) + 1) * step, 15)


def _round_step(at_most: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_most))
    return max(factor * power for factor in (0.5, 1, 2, 5) if factor * power <= at_most)


def _round_knots(values: Array) -> Array:
    """Quantiles, each moved by up to a quarter of the way to its nearest neighbour, to a round number."""
    exact = np.unique(np.quantile(values, KNOT_QUANTILES, method="nearest"))
    if len(exact) < 2:
        exact = np.array([values.min(), values.max()])
    gaps = np.diff(exact)
    room = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    steps = [10.0 ** math.floor(math.log10(each / 2)) for each in room]
    return np.unique([rounded(round(at / step) * step, 15) for at, step in zip(exact, steps, strict=True)])
