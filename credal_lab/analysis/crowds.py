"""Rows that are too many, too close or too far to be drawn as they are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from credal_lab.analysis.privacy import FEWEST_DESCRIBED
from evcore._utils.cache import remembered
from evcore._utils.types import Array

_MARGIN = 0.06
# Room for half a marker, as a share of the axis.
EDGE = 0.015
_FAR_SHARE = 0.01
_FAR_WIDTHS = 0.5
_FEW_VALUES = 8
_FEWEST_IN_BANDS = 100
# Of the gap between two values, on each side.
_BAND = 0.36
# The share of the places that is set aside to keep rare groups in sight.
_FOR_THE_RARE = 0.1


def _rare_first(groups: Array, at_most: int) -> Array:
    """The rows, shuffled. The first `at_most` keep the groups' shares, but that none is too rare to see."""
    order = np.random.default_rng(0).permutation(len(groups))
    by_group = pd.Series(order).groupby(groups[order])
    fair = by_group.transform("size").to_numpy() * at_most / len(groups)
    places = np.maximum(fair, _FOR_THE_RARE * at_most / by_group.ngroups)
    return order[np.argsort(by_group.cumcount().to_numpy() / places, kind="stable")]


def fair_sample(groups: Array, at_most: int) -> Array:
    return np.sort(_rare_first(groups, at_most)[:at_most])


@dataclass(frozen=True, eq=False)
class Bands:
    """An axis of a few values, on which many rows would hide each other in lines. Each value gets a band."""

    axis: int
    levels: Array

    def spread(self, xy: Array) -> Array:
        reach = _BAND * np.diff(self.levels).min()
        moved = xy.copy()
        moved[:, self.axis] += np.random.default_rng(0).uniform(-reach, reach, len(xy))
        return moved

    def nearest(self, positions: Array) -> Array:
        return self.levels[np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, positions)]

    def gathered(self, xy: Array) -> Array:
        moved = np.array(xy, dtype=float)
        moved[:, self.axis] = self.nearest(moved[:, self.axis])
        return moved


def bands_of(xy: Array) -> Bands | None:
    """None if both axes have few values: then the rows make a few piles, which show their numbers."""
    levels = [np.unique(values) for values in xy.T]
    axis = int(len(levels[1]) < len(levels[0]))
    makes_lines = 1 < len(levels[axis]) <= _FEW_VALUES < len(levels[1 - axis])
    return Bands(axis, levels[axis]) if makes_lines and len(xy) >= _FEWEST_IN_BANDS else None


@remembered
def pile_numbers(xy: Array) -> Array:
    """A number for each row, which those at the same spot share."""
    return pd.factorize(xy[:, 0] + 1j * xy[:, 1])[0]


@remembered
def thinned(piles: Array, groups: Array, at_most: int) -> Array:
    """The positions of all the rows in `at_most` piles."""
    if piles.max() < at_most:
        return np.arange(len(piles))
    return np.flatnonzero(np.isin(piles, pd.unique(piles[_rare_first(groups, at_most)])[:at_most]))


def _ordinary(values: Array, classes: Array) -> Array:
    """Less the few that lie far beyond both the bulk of the rows and the middle of every class."""
    if len(pd.unique(values)) <= _FEW_VALUES:
        return values
    few = int(_FAR_SHARE * len(values))
    bulk = np.partition(values, [few, -1 - few])[[few, -1 - few]]
    by_class = pd.Series(values).groupby(classes)
    core = np.append(bulk, by_class.median()[by_class.size() >= FEWEST_DESCRIBED])
    reach = _FAR_WIDTHS * np.ptp(core) or np.inf
    return values[(core.min() - reach <= values) & (values <= core.max() + reach)]


@remembered
def axis_ends(values: Array, classes: Array, is_an_amount: bool) -> Array:
    """An amount that is never negative stops at 0, or as near it as its markers allow."""
    ordinary = _ordinary(values, classes)
    low, high = ordinary.min(), ordinary.max()
    levels = np.unique(ordinary)
    margin = _MARGIN * (high - low or abs(high) or 1)
    if 1 < len(levels) <= _FEW_VALUES:  # Room for a pile, or a band.
        margin = max(margin, 0.4 * np.diff(levels).min())
    # Round ends, so that a picture without its rows does not give the extreme ones away.
    unit = 10.0 ** np.floor(np.log10(margin))
    ends = unit * np.array([np.floor((low - margin) / unit), np.ceil((high + margin) / unit)])
    room = EDGE * ends[1]
    if is_an_amount and ends[0] < 0 <= low and len(levels) > _FEW_VALUES:
        ends[0] = 0 if low >= room else -room
    return ends
