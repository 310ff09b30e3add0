"""How much each feature counts in EK-NN's distance: a diagonal neighbourhood components analysis."""

from functools import partial

import numpy as np

from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.classify._training import minimise, spread_sample

# The cost holds a number for each pair of rows. More rows gained nothing on real tables.
_MAX_ROWS = 400
_MAX_STEPS = 25
# Against the summed loss, on standardised features: a feature must help several rows to earn its weight.
_RIDGE = 4.0
# A row among strangers may be mislabelled, so its loss is bounded.
_LEAST_AGREEMENT = 0.05
# As a share of the greatest weight. At 0, all rows that differ only in such features would tie.
_LEAST_WEIGHT = 0.01


def learnt_weights(X: Array, labels: Masses, groups: Array | None) -> Array:
    """(p,) factors for the features, under which near rows tend to share their class.

    Unlike scikit-learn's full matrix, they take soft labels and groups, and can be read feature by feature.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    varies = high > low
    if not varies.any():
        return np.ones(X.shape[1])
    # A rare flag's standard deviation would make its one step enormous.
    is_flag = ((low == X) | (high == X)).all(axis=0)
    spreads = np.where(is_flag, (high - low) / 2, X.std(axis=0))[varies]
    sample = spread_sample(X, _MAX_ROWS)
    rows = (X[sample] - X.mean(axis=0))[:, varies] / spreads

    contours = labels[sample].contour()
    agreement = contours @ (contours / contours.sum(axis=1, keepdims=True)).T
    origins = sample if groups is None or np.ptp(groups[sample]) == 0 else groups[sample]
    cost = partial(_cost, rows, agreement, origins[:, None] == origins)
    # Rows start a few units apart, however many features they have.
    start = np.full(len(spreads), min(1, 2 / np.sqrt(len(spreads))))
    found = np.abs(minimise(cost, start, None, "Weighing the features", _MAX_STEPS, slope=1e-3).x)

    weights = np.ones(X.shape[1])
    weights[varies] = np.maximum(found / (found.max() or 1), _LEAST_WEIGHT) * (spreads.max() / spreads)
    # The total variance stays as it was, and so γ keeps its scale.
    weights[varies] *= np.sqrt(X.var(axis=0).sum() / (X * weights).var(axis=0).sum())
    return weights


def _cost(rows: Array, agreement: Array, is_own: Array, weights: Array) -> tuple[float, Array]:
    """Each row picks another with a chance ∝ exp(−d²). The loss is −ln of the chance that they agree."""
    weighted = rows * weights
    # −d², but for a term that is the same along each row.
    closeness = 2 * weighted @ weighted.T - (weighted**2).sum(axis=1)
    closeness[is_own] = -np.inf
    closeness -= closeness.max(axis=1, keepdims=True)
    chances = np.exp(closeness, out=closeness)
    chances /= chances.sum(axis=1, keepdims=True)
    agreeing = chances * agreement
    agreed = agreeing.sum(axis=1, keepdims=True)
    by_distance = (agreeing - chances * agreed) / (agreed + _LEAST_AGREEMENT)
    by_square = by_distance.sum(axis=0) @ rows**2 - 2 * (by_distance @ rows * rows).sum(axis=0)
    loss = _RIDGE * weights @ weights - np.log(agreed + _LEAST_AGREEMENT).sum()
    return float(loss) / len(rows), 2 * weights * (by_square + _RIDGE) / len(rows)
