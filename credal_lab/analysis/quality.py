"""How well separated a result's clusters are, and how stable."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from credal_lab.analysis.answers import STEERING_CONTROLS, pairs_of
from credal_lab.analysis.classification import Classification
from credal_lab.analysis.clustering import Clustering
from credal_lab.analysis.result import Result
from credal_lab.analysis.trust import trust_line
from credal_lab.phrases import sentences
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.errors import InputError

_REFITS = 3
_REFITTED_ROWS = 400
_ROWS_PER_CLUSTER = 10
_STEADY = 0.8
SHAKY = 0.6


def _refits(result: Clustering[Any], model: Any, rows: Array) -> list[tuple[Array, Array]]:
    """For random halves of these rows: their clusters in a model of them all, and in a fit of their own."""
    size = min(len(rows) // 2, max(_REFITTED_ROWS, _ROWS_PER_CLUSTER * len(model.masses_.classes)))
    estimator = clone(model).set_params(**result.method.for_a_part(model, size / len(rows)))
    rng = np.random.default_rng(0)
    # Without the rows that the pairs name, a refit would not be steered.
    named = np.flatnonzero(np.isin(rows, pairs_of(result).rows) & result.is_steered)
    parts = [np.union1d(rng.permutation(len(rows))[:size], named) for _ in range(_REFITS)]
    return [(model.labels_[part], result.fitted_on(estimator, rows[part]).labels_) for part in parts]


def _agreement(refits: list[tuple[Array, Array]]) -> float:
    return max(float(np.mean([adjusted_rand_score(*labels) for labels in refits])), 0.0)


def stability(result: Clustering[Any], model: Any, rows: Array) -> float:
    """The mean adjusted Rand index between a model of these rows and refits on random halves of them."""
    return _agreement(_refits(result, model, rows))


@remembered
def _own_refits(result: Clustering[Any]) -> list[tuple[Array, Array]]:
    return _refits(result, result.model, result.training_rows)


def stability_of_each(result: Clustering[Any]) -> list[float]:
    """Each cluster's mean Jaccard index with the most similar cluster of a refit."""

    def overlap(own: Array, again: Array) -> float:
        rivals = [again == k for k in np.unique(again[own])]
        return max(((own & rival).sum() / (own | rival).sum() for rival in rivals), default=0.0)

    refits = _own_refits(result)
    return [
        float(np.mean([overlap(labels == k, again) for labels, again in refits]))
        for k in range(len(result.titles))
    ]


def _separation(result: Clustering[Any]) -> str:
    clarity = result.model.clarity_
    measured = f"Separation is {clarity.separation:.2f} out of 1"
    if not clarity.is_testable:
        return f"{measured}; the rows are too few to test that against chance."
    measured += f", where chance gives {clarity.separation_by_chance:.2f}"
    if not clarity.is_chance and clarity.separation <= clarity.separation_by_chance:
        measured += "; but the groups are tighter, or have wider gaps, than by chance"
    return f"{measured}."


def _steadiness(result: Clustering[Any]) -> str:
    if not result.method.needs_a_fit:
        return "Stability is not known, as nothing is fitted here."
    try:
        agreement = _agreement(_own_refits(result))
    except InputError:
        return "The rows are too few to measure stability."
    if agreement >= _STEADY:
        found = "much the same"
    else:
        found = "partly the same" if agreement >= SHAKY else "different"
    return f"Stability is {agreement:.2f}: refits on samples of the rows find {found} clusters."


def owes_its_groups_to_pairs(result: Clustering[Any]) -> bool:
    """Pairs change the metric, which can make groups of a table that has none."""
    if not result.is_steered or result.is_chance:
        return False
    unsteered = result.without(*STEERING_CONTROLS).refitted()
    return unsteered.is_chance


def quality_line(result: Clustering[Any]) -> str:
    if result.model.clarity_.n_groups < 2:
        return "With a single cluster, there is no separation or stability to measure."
    caveat = "Without the pairs, there are no clear groups." if owes_its_groups_to_pairs(result) else ""
    return sentences(_separation(result), _steadiness(result), caveat)


def figures_line(result: Result[Any]) -> str:
    """How far the result can be trusted: the line above its picture."""
    if isinstance(result, Classification):
        return trust_line(result)
    assert isinstance(result, Clustering)
    return quality_line(result)
