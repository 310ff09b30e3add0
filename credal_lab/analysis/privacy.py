"""Summaries of where rows lie that tell of no single one."""

import numpy as np
from scipy.spatial import KDTree

from evcore._utils.types import Array

# An average over fewer rows than this would tell of them.
FEWEST_DESCRIBED = 5
# As a share of each axis. A map of this many cells a side blurs what lies within that distance.
_NEARBY = 0.12
COARSE_SIDE = 25


def microaggregate(xy: Array, at_most: int = 5) -> tuple[Array, Array]:
    """The centres and sizes of sets of nearby spots, each of FEWEST_DESCRIBED or more."""
    fewest = max(FEWEST_DESCRIBED, len(xy) // (at_most + 1) + 1)
    spread = np.ptp(xy, axis=0) if len(xy) else np.ones(2)
    waiting = [xy] if len(xy) >= fewest else []
    centres = []
    sizes = []
    while waiting:
        spots = waiting.pop()
        if halves := _halves(spots, np.where(spread > 0, spread, 1), fewest):
            waiting += halves
        else:
            centres.append(spots.mean(axis=0))
            sizes.append(len(spots))
    return np.reshape(centres, (-1, 2)), np.array(sizes, dtype=int)


def _halves(spots: Array, spread: Array, fewest: int) -> list[Array]:
    """Cut across the wider axis, near the middle. Equal values stay together, or markers would coincide."""
    for axis in np.argsort(-spots.std(axis=0) / spread):
        ordered = spots[np.argsort(spots[:, axis], kind="stable")]
        cuts = np.flatnonzero(np.diff(ordered[:, axis]) > 0) + 1
        cuts = cuts[(cuts >= fewest) & (len(spots) - cuts >= fewest)]
        if len(cuts):
            return np.split(ordered, [cuts[np.abs(cuts - len(spots) / 2).argmin()]])
    return []


def is_sparse(spots: Array, xy: Array, extent: Array) -> Array:
    """Whether each spot has fewer than FEWEST_DESCRIBED of the rows at `xy` near it."""
    lengths = np.ptp(extent, axis=1)
    distances, _ = KDTree(xy / lengths).query(spots / lengths, [FEWEST_DESCRIBED])
    return distances[:, 0] > _NEARBY
