"""Starting points for the methods that place prototypes."""

from functools import partial
from typing import Any

import numpy as np
from scipy.cluster.vq import ClusterError, kmeans2, vq
from sklearn import config_context
from sklearn.cluster import kmeans_plusplus

from evcore._utils.limits import require_memory
from evcore._utils.progress import keep_alive
from evcore._utils.types import Array

# From this many features, SciPy holds the distance from every row to every centre at once.
_FEATURES_FOR_A_MATRIX = 5
_MAX_STEPS = 10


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


class _ReportingState(np.random.RandomState):
    """k-means++ takes no callback, but it draws once for each centre that it places."""

    def uniform(self, *args: Any, **kwargs: Any) -> Any:
        keep_alive()
        return super().uniform(*args, **kwargs)


def spread_seeds(X: Array, k: int, rng: np.random.RandomState) -> Array:
    """Greedy k-means++; with many clusters, more trials keep two seeds from sharing one."""
    reporting = _ReportingState(rng._bit_generator)
    n_trials = 2 + int(3 * np.log(k))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return kmeans_plusplus(X, k, random_state=reporting, n_local_trials=n_trials)[0]


def k_means(X: Array, k: int, rng: np.random.RandomState) -> tuple[Array, Array]:
    """Centres and each row's nearest.

    scikit-learn's KMeans is about as fast, but breaks ties in distance another way: on rating scales it would
    move the centres of half of the saved analyses. It also cannot report progress.
    """
    if X.shape[1] >= _FEATURES_FOR_A_MATRIX:
        require_memory(len(X) * k, f"Placing {k:,} centres among {len(X):,} rows", "Ask for fewer.")
    centres = spread_seeds(X, k, rng)
    # One step a call: kmeans2 can neither report progress nor stop when it has settled.
    for _ in range(_MAX_STEPS):
        keep_alive()
        previous = centres
        centres = _moved(X, previous)
        if (centres == previous).all():
            break
    return centres, vq(X, centres, check_finite=False)[0]


def _moved(X: Array, centres: Array) -> Array:
    """Each centre at the mean of its rows. One that has no rows stays, without SciPy's warning."""
    step = partial(kmeans2, X, iter=1, minit="matrix", missing="raise", check_finite=False)
    try:
        return step(centres)[0]
    except ClusterError:
        occupied = np.unique(vq(X, centres, check_finite=False)[0])
        moved = centres.copy()
        moved[occupied] = step(centres[occupied], missing="warn")[0]
        return moved
