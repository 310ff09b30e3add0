"""Nested mass functions, which hesitate between the likeliest answers."""

import numpy as np

from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses

_MOST_FOR_EVERY_SET = 5
_NEGLIGIBLE = 1e-6


def least_committed_contour(probabilities: Array) -> Array:
    """The contour of the vaguest mass function whose pignistic probabilities these are: Σ_l min(p_k, p_l)."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    from_here_on = np.cumsum(ranked[:, ::-1], axis=1)[:, ::-1]
    contour = np.empty_like(ranked)
    np.put_along_axis(contour, order, np.arange(ranked.shape[1]) * ranked + from_here_on, axis=1)
    return contour / contour.max(axis=1, keepdims=True)


def consonant(contour: Array, empty: Array) -> Masses:
    """`empty` goes to ∅, and the rest to nested sets with this contour, whose top is 1 in each row.

    Beyond five answers, only the pairs that occur are listed, and larger sets give their mass to Ω.
    """
    n_rows, n_answers = contour.shape
    order = np.argsort(-contour, axis=1, kind="stable")
    ranked = np.take_along_axis(contour, order, axis=1)
    steps = -np.diff(ranked, axis=1, append=0) * (1 - empty[:, None])
    if n_answers <= _MOST_FOR_EVERY_SET:
        focal = sets.power_set(n_answers)
        columns = np.cumsum(1 << order, axis=1)
    else:
        is_paired = steps[:, 1] > _NEGLIGIBLE
        pairs, pair_of_row = np.unique(np.sort(order[is_paired, :2], axis=1), axis=0, return_inverse=True)
        focal = sets.family(n_answers, [(k, other) for k, other in pairs])
        columns = np.full((n_rows, 3), len(focal) - 1)
        columns[:, 0] = 1 + order[:, 0]
        columns[is_paired, 1] = 1 + n_answers + pair_of_row.ravel()
        steps = np.column_stack([steps[:, :2], steps[:, 2:].sum(axis=1)])
    require_memory(4 * n_rows * len(focal), "Holding these masses", "Use fewer clusters, or fewer rows.")
    values = np.zeros((n_rows, len(focal)))
    values[:, 0] = empty
    for column, step in zip(columns.T, steps.T, strict=True):
        values[np.arange(n_rows), column] += step
    return Masses._of(values, focal, range(n_answers))
