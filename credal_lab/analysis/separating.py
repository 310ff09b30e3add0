"""The two directions along which groups differ most, and what they are made of."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.extmath import randomized_svd

from evcore._utils.progress import keep_alive
from evcore._utils.types import Array
from evcore.cluster._trimmed_kmeans import group_means

_MAX_AXES = 200
_LEAST_RIDGE = 0.02
_MAX_NAMED = 3
_TITLE_LENGTH = 46


def separating_directions(rows: Array, groups: Array, in_spreads: bool) -> Array:
    """(2, p) for centred rows, whose `groups` are −1 where unknown.

    in_spreads: measure in units of the spread within the groups, as discriminant analysis does.
    """
    known = groups >= 0
    transform = np.eye(rows.shape[1]) if rows.shape[1] <= _MAX_AXES else _main_axes(rows, _MAX_AXES).T
    keep_alive()
    codes = np.unique(groups[known], return_inverse=True)[1]
    if in_spreads:
        spreads = np.maximum((rows @ transform).std(axis=0), 1e-300)
        transform = transform * (spreads > 1e-12 * spreads.max()) / spreads
        points = rows[known] @ transform
        within = points - group_means(points, codes)[codes]
        # The fewer rows there are for each feature, the less a gap between their groups means.
        ridge = (_LEAST_RIDGE + points.shape[1] / len(points)) * np.eye(points.shape[1])
        transform = transform @ np.linalg.inv(np.linalg.cholesky(within.T @ within / len(points) + ridge)).T
    points = rows @ transform
    means = group_means(points[known], codes) - points[known].mean(axis=0)
    _, lengths, axes = np.linalg.svd(means * np.sqrt(np.bincount(codes))[:, None], full_matrices=False)
    axes = axes[lengths > 1e-6 * lengths[0]][:2]
    if len(axes) < 2:
        axes = np.vstack([axes, _main_axes(points - points @ axes.T @ axes, 2)])[:2]
    directions = axes @ transform.T
    links = directions @ rows.T @ rows
    return directions * np.where(links[[0, 1], np.abs(links).argmax(axis=1)] < 0, -1, 1)[:, None]


def _main_axes(rows: Array, count: int) -> Array:
    return randomized_svd(rows, count, random_state=0)[2]


def made_of(rows: Array, axis: Array, titles: Sequence[str]) -> tuple[str, str]:
    """A title for an axis, and a longer account: the features that rise or fall most closely with it."""
    correlations = axis @ rows / (np.linalg.norm(axis) * np.linalg.norm(rows, axis=0) + 1e-300)
    strengths = np.abs(correlations)
    closest = [
        j for j in np.argsort(-strengths, kind="stable")[:_MAX_NAMED] if strengths[j] >= 0.6 * strengths.max()
    ]
    parts = [f"{'higher' if correlations[j] > 0 else 'lower'} {titles[j]}" for j in closest]
    short = ", ".join(parts[:2])
    return short if len(short) <= _TITLE_LENGTH else parts[0], ", ".join(parts)
