"""The kinds of feature. Each encodes its values for a model, and decodes them.

A value is first placed on the kind's axis, where pictures draw it: as itself, its logarithm or its rank.
A model sees that position less `centre`, divided by `spread`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from evcore._utils.types import Array

WILD_SHARE = 0.02
_FEWEST_FOR_WILD = 20
_FEWEST_ORDINARY_VALUES = 5
# An axis is squeezed from this many spreads beyond the ordinary values.
_KNEE = 3
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Scaling:
    """scale: standardise. robust: neither wild values nor rounding errors set the scale.

    fills: a gap will stand at the typical value, and so counts towards the scale.
    marks: it will stand there only for other libraries, and is marked as a gap for ours.
    """

    scale: bool
    robust: bool
    fills: bool
    marks: bool = False


def is_wild(values: Array) -> Array:
    """Marks the few values that an empty stretch, longer than the range of the rest, parts from the rest."""
    known = np.sort(values[~np.isnan(values)])
    if len(known) < _FEWEST_FOR_WILD:
        return np.zeros(len(values), dtype=bool)
    most = math.ceil(WILD_SHARE * len(known))
    low = _ordinary_end(known[most::-1], known[-1 - most])
    high = _ordinary_end(known[-1 - most :], known[most])
    wild = (values < low) | (values > high)
    # Among a few codes, or mostly zeros, any rare value would look wild.
    if wild.any() and len(np.unique(known[(low <= known) & (known <= high)])) < _FEWEST_ORDINARY_VALUES:
        wild[:] = False
    return wild


def _ordinary_end(outwards: Array, other_end: float) -> float:
    is_leap = np.abs(np.diff(outwards)) > np.abs(outwards[:-1] - other_end)
    return outwards[np.append(is_leap, True).argmax()]


def is_constant(known: Array) -> bool:
    """But for the errors of floating-point arithmetic. Whole numbers have none."""
    spread = np.ptp(known)
    return bool(spread == 0 or (spread <= _ROUNDING * np.abs(known).max() and (known % 1).any()))


def floor_of(values: Array) -> float:
    """The smallest positive value. With zeros, a low one: a single tiny value must not set them far off."""
    positive = np.sort(values[values > 0])
    rank = len(positive) // 20 if (values <= 0).any() else 0
    return float(positive[rank]) if len(positive) else 1.0


def logarithms(values: Array, floor: float) -> Array:
    """Below `floor` they go on in a straight line, so that zero has a place."""
    return np.log(np.maximum(values, floor)) + np.minimum(values, floor) / floor - 1


class Kind:
    """A subclass learns from the training values in its constructor.

    fill: the typical value. categories: none for numbers.
    indicators: the category that each of its encoded columns marks; (None,) for one column of amounts.
    """

    name: ClassVar[str]
    fill: float | str
    is_ordered = True
    indicators: Sequence[str | None] = (None,)
    centre = 0.0
    spread = 1.0

    def __init__(self, training: pd.Series, categories: Sequence[str], scaling: Scaling) -> None:
        self.categories = list(categories)

    def encode(self, column: pd.Series) -> Array:
        """(n, len(indicators)), with NaN for a gap."""
        return ((self.to_axis(column) - self.centre) / self.spread)[:, None]

    def decode(self, block: Array) -> Array:
        return self.from_axis(block[:, 0] * self.spread + self.centre)

    def to_axis(self, values: Any) -> Array:
        raise NotImplementedError

    def from_axis(self, positions: Array) -> Array:
        raise NotImplementedError

    def _standardise(self, positions: Array, scaling: Scaling) -> None:
        if scaling.fills:
            positions = np.where(np.isnan(positions), self.to_axis([self.fill]), positions)
        known = positions[~np.isnan(positions)]
        self.centre = float(known.mean())
        # The squares of tiny numbers vanish.
        self.spread = float(known.std() or np.ptp(known)) if np.ptp(known) else 1.0


class Number(Kind):
    """Wild values take no part in the scale, and are drawn in towards the rest, keeping their order.

    wild: their rows' labels. knees: the positions from which they are drawn in, if they are.
    """

    name = "number"
    fill: float
    knees: tuple[float, float] | None = None
    _is_constant = False

    def __init__(self, training: pd.Series, categories: Sequence[str], scaling: Scaling) -> None:
        super().__init__(training, (), scaling)
        values = training.to_numpy(float)
        known = values[~np.isnan(values)]
        self.fill = float(np.median(known))
        self._is_constant = scaling.robust and is_constant(known)
        positions = self.to_axis(values)
        self.wild = training.index[is_wild(positions) & scaling.robust]
        if scaling.scale:
            ordinary = positions[~training.index.isin(self.wild)] if len(self.wild) else positions
            self._standardise(ordinary, scaling)
            if len(self.wild):
                reach = _KNEE * self.spread
                self.knees = (np.nanmin(ordinary) - reach, np.nanmax(ordinary) + reach)

    def _transform(self, values: Array) -> Array:
        return values

    def _untransform(self, positions: Array) -> Array:
        return positions

    def _beyond_knees(self, positions: Array, curve: np.ufunc) -> Array:
        if self.knees is None:
            return positions
        within = np.clip(positions, *self.knees)
        excess = (positions - within) / self.spread
        return within + self.spread * np.sign(excess) * curve(np.abs(excess))

    def to_axis(self, values: Any) -> Array:
        numbers = np.asarray(values, dtype=float)
        if self._is_constant:
            numbers = np.where(np.isclose(numbers, self.fill, rtol=_ROUNDING, atol=0), self.fill, numbers)
        return self._beyond_knees(self._transform(numbers), np.log1p)

    def from_axis(self, positions: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip(self._untransform(self._beyond_knees(positions, np.expm1)), -1e300, 1e300)


class Logarithmic(Number):
    name = "log"

    def __init__(self, training: pd.Series, categories: Sequence[str], scaling: Scaling) -> None:
        self._floor = floor_of(training.to_numpy(float))
        super().__init__(training, categories, scaling)

    def _transform(self, values: Array) -> Array:
        return logarithms(values, self._floor)

    def _untransform(self, positions: Array) -> Array:
        beyond = positions - np.log(self._floor)
        # Rounding makes a zero come back as 0.
        return self._floor * np.where(beyond > 0, np.exp(beyond), np.round(1 + beyond, 12))


class Ordered(Kind):
    """One column of ranks."""

    name = "ordered"

    def __init__(self, training: pd.Series, categories: Sequence[str], scaling: Scaling) -> None:
        super().__init__(training, categories, scaling)
        self._index = pd.Index(categories, dtype="str")
        ranks = self.to_axis(training)
        self._learn(ranks[~np.isnan(ranks)].astype(int))
        if scaling.scale and self.indicators == (None,):
            self._standardise(ranks, scaling)

    def _learn(self, ranks: Array) -> None:
        self.fill = self.categories[np.quantile(ranks, 0.5, method="lower")]

    def to_axis(self, values: Any) -> Array:
        ranks = self._index.get_indexer(pd.Index(values, dtype="str"))
        return np.where(ranks < 0, np.nan, ranks)

    def from_axis(self, positions: Array) -> Array:
        ranks = np.clip(np.round(positions), 0, len(self.categories) - 1)
        return np.array([*self.categories, None])[np.nan_to_num(ranks, nan=-1).astype(int)]


class Category(Ordered):
    """A 0/1 column for each category, or a single one when there are two. They are never scaled."""

    name = "category"
    is_ordered = False

    def _learn(self, ranks: Array) -> None:
        self.fill = self.categories[np.bincount(ranks).argmax()]
        self.indicators = self.categories[1:] if len(self.categories) == 2 else self.categories

    def encode(self, column: pd.Series) -> Array:
        ranks = self.to_axis(column)[:, None]
        marked = np.arange(len(self.categories))[-len(self.indicators) :]
        return np.where(np.isnan(ranks), np.nan, ranks == marked)

    def decode(self, block: Array) -> Array:
        ranks = block[:, 0] > 0.5 if len(self.categories) == 2 else block.argmax(axis=1)
        return self.from_axis(np.where(np.isnan(block[:, 0]), np.nan, ranks))


KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (Number, Logarithmic, Category, Ordered)}
CATEGORICAL = (Category.name, Ordered.name)
