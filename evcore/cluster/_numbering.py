"""Cluster numbers that depend on the data alone, not on the seed, the method or its settings.

The rows are split in two again and again, which gives nested groups for every c. Each cluster takes the
number of the group that it overlaps most, so it tends to keep that number when a setting or c changes.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from evcore._utils.cache import remembered
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import sample_positions

_SAMPLE = 3000
_STEPS = 5
_TYPICAL_ROWS = 30
_FADING = 0.7


def stable_order(contour: Array, coordinates: Array) -> Array:
    """For each new cluster number, the column of `contour` that takes it."""
    n_rows, n_clusters = contour.shape
    rows = sample_positions(n_rows, max(_SAMPLE, 20 * n_clusters))
    overlap = np.zeros((n_clusters, n_clusters))
    np.add.at(overlap, _nested_groups(coordinates[rows], n_clusters), contour[rows] ** 2)
    return linear_sum_assignment(overlap, maximize=True)[1]


def order_like(before: Array, contour: Array) -> Array:
    """The same, to follow the clusters of an earlier contour. Their most typical rows decide: when a cluster
    is split evenly, a count of all its rows would tip either way with each small change."""
    typicality = before - np.sort(before, axis=1)[:, -2:-1]
    typical = np.argsort(-typicality.T, axis=1, kind="stable")[:, :_TYPICAL_ROWS]
    weights = _FADING ** np.arange(typical.shape[1])
    return linear_sum_assignment(weights @ contour[typical], maximize=True)[1]


def _nested_groups(points: Array, n_groups: int) -> Array:
    groups = np.zeros(len(points), dtype=int)
    spreads = np.zeros(n_groups)
    for new in range(1, n_groups):
        keep_alive()
        old = int(spreads.argmax())
        members = np.flatnonzero(groups == old)
        side = _halves(points[members])
        # The half that holds the earliest row keeps the number.
        groups[members[side != side[0]]] = new
        for number in (old, new):
            part = points[groups == number]
            spreads[number] = ((part - part.mean(axis=0)) ** 2).sum() if len(part) else -1
    return groups


@remembered
def _halves(points: Array) -> Array:
    """Two-means, started along the direction of greatest spread."""
    centred = points - points.mean(axis=0)
    direction = centred[(centred**2).sum(axis=1).argmax()]
    for _ in range(_STEPS):
        direction = centred.T @ (centred @ direction)
        direction /= np.abs(direction).max() or 1.0
    side = centred @ direction > 0
    for _ in range(_STEPS):
        if side.all() or not side.any():
            break
        near = centred[side].mean(axis=0)
        far = centred[~side].mean(axis=0)
        side = (centred - (near + far) / 2) @ (near - far) > 0
    return side
