"""Starting points for the methods that place prototypes."""

import numpy as np
from scipy.cluster.vq import vq
from sklearn import config_context
from sklearn.cluster import kmeans_plusplus

from evcore._types import Array


def standard_frame(X: Array) -> tuple[Array, Array, float]:
    """X centred and shrunk to a mean squared radius of 1, with that centre and radius.

    One factor serves all features, so shapes are kept while units of 1e-9 or 1e12 stop mattering.
    """
    centre = X.mean(axis=0)
    radius = float(np.sqrt(((X - centre) ** 2).sum(axis=1).mean())) or 1.0
    return np.ascontiguousarray((X - centre) / radius), centre, radius


def count_distinct(X: Array, enough: int) -> int:
    """The number of distinct rows; the count may stop once it reaches `enough`."""
    found = len(np.unique(X[: 4 * enough], axis=0))
    return found if found >= enough else len(np.unique(X, axis=0))


def spread_seeds(X: Array, k: int, rng: np.random.RandomState) -> Array:
    """Greedy k-means++; with many clusters, more trials keep two seeds from sharing one."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return kmeans_plusplus(X, k, random_state=rng, n_local_trials=2 + int(3 * np.log(k)))[0]


def k_means(X: Array, k: int, rng: np.random.RandomState, n_steps: int = 10) -> tuple[Array, Array]:
    """Centres and each row's nearest. One thread, so that a seed gives the same digits on any machine."""
    centres = spread_seeds(X, k, rng)
    nearest = vq(X, centres, check_finite=False)[0]
    for _ in range(n_steps):
        sizes = np.bincount(nearest, minlength=k)[:, None]
        sums = np.column_stack([np.bincount(nearest, column, k) for column in X.T])
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
        previous = nearest
        nearest = vq(X, centres, check_finite=False)[0]
        if (previous == nearest).all():
            break
    return centres, nearest
