"""How well separated a result's clusters are, and how stable."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import STEERING_CONTROLS, pairs_of
from evcore._utils.cache import remembered
from evcore._utils.types import Array

_REFITS = 3
_REFITTED_ROWS = 400
_ROWS_PER_CLUSTER = 10
STEADY = 0.8
SHAKY = 0.6


def _refits(result: Clustering, model: Any, rows: Array) -> list[tuple[Array, Array]]:
    """For random halves of these rows: their clusters in a model of them all, and in a fit of their own."""
    size = min(len(rows) // 2, max(_REFITTED_ROWS, _ROWS_PER_CLUSTER * len(model.masses_.classes)))
    estimator = clone(model).set_params(**result.method.for_a_part(model, size / len(rows)))
    rng = np.random.default_rng(0)
    # Without the rows that the pairs name, a refit would not be steered.
    named = np.flatnonzero(np.isin(rows, pairs_of(result.setup).rows) & result.fit.is_steered)
    parts = [np.union1d(rng.permutation(len(rows))[:size], named) for _ in range(_REFITS)]
    return [(model.labels_[part], result.fit.trial_on(estimator, rows[part]).labels_) for part in parts]


def _agreement(refits: list[tuple[Array, Array]]) -> float:
    return max(float(np.mean([adjusted_rand_score(*labels) for labels in refits])), 0.0)


def stability(result: Clustering, model: Any, rows: Array) -> float:
    """The mean adjusted Rand index between a model of these rows and refits on random halves of them."""
    return _agreement(_refits(result, model, rows))


@remembered
def _own_refits(result: Clustering) -> list[tuple[Array, Array]]:
    return _refits(result, result.model, result.fit.training_rows)


def own_stability(result: Clustering) -> float:
    return _agreement(_own_refits(result))


def stability_of_each(result: Clustering) -> list[float]:
    """Each cluster's mean Jaccard index with the most similar cluster of a refit."""

    def overlap(own: Array, again: Array) -> float:
        rivals = [again == k for k in np.unique(again[own])]
        return max(((own & rival).sum() / (own | rival).sum() for rival in rivals), default=0.0)

    refits = _own_refits(result)
    return [
        float(np.mean([overlap(labels == k, again) for labels, again in refits]))
        for k in range(len(result.titles))
    ]


def owes_its_groups_to_pairs(result: Clustering) -> bool:
    """Pairs change the metric, which can make groups of a table that has none."""
    if not result.fit.is_steered or result.fit.is_chance:
        return False
    unsteered = result.without(*STEERING_CONTROLS).refitted()
    return unsteered.fit.is_chance
