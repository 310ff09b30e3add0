"""How well separated a result's clusters are, and how stable."""

import numpy as np
from sklearn.base import clone

from credal_lab.analysis.analysis import Clustering
from credal_lab.analysis.answers import STEERING_CONTROLS, pairs_of
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.cluster.groupings import STABLE_FROM, agreement, halves

STEADY = 0.8
SHAKY = STABLE_FROM


@remembered
def _own_refits(result: Clustering) -> list[tuple[Array, Array]]:
    """For random halves of the rows: their clusters in the model of them all, and in a fit of their own."""
    model = result.model
    n_rows = len(model.labels_)
    parts = halves(n_rows, len(model.masses_.classes))
    estimator = clone(model).set_params(**result.method.for_a_part(model, len(parts[0]) / n_rows))
    if result.fit.is_steered:  # Without the rows that the pairs name, a refit would not be steered.
        parts = [np.union1d(part, pairs_of(result.setup).rows) for part in parts]
    return [(model.labels_[part], result.fit.trial_on(estimator, part).labels_) for part in parts]


def own_stability(result: Clustering) -> float:
    return agreement(_own_refits(result))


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
