"""One compiled pass of ECM over the rows."""

import numpy as np

from evcore._utils.compile import kernel
from evcore._utils.types import Array

# Rows are taken in blocks that fit the cache, with the rows innermost so that the loops vectorise.
ROWS_IN_CACHE = 256
# Stands for a distance of zero, which then takes all the mass. The data has a radius near 1.
_FLOOR = 1e-200
_LEAST_FLOAT = 1e-300


@kernel
def sweep(
    columns: Array,
    residuals: Array,
    first: int,
    last: int,
    centres: Array,
    penalties: Array,
    delta_squared: float,
    usual_residual: float,
    beta: float,
    objective: float,
    weight_sums: Array,
    moments: Array,
    masses: Array,
) -> float:
    """`objective`, plus that of rows first to last at their best masses for these centres.

    columns: (p, n) the data. residuals: what each row's squared distances leave out, and ∅ makes up for.
    usual_residual: what a residual has beyond this counts against the nearest set instead.
    centres, penalties: the barycentre and |A|^α of each non-empty focal set.
    weight_sums, moments: Σ_i W_ij and Σ_i W_ij x_i, to which these rows are added.
    masses: (1 + sets, n), ∅ first, to be filled; or with no columns, to skip that.
    """
    n_features = len(columns)
    n_sets = len(centres)
    exponent = 1 / (beta - 1)
    # Multiplying is many times faster than a general power.
    is_whole = exponent <= 20 and abs(exponent - round(exponent)) < 1e-12
    costs = np.empty((n_sets + 1, ROWS_IN_CACHE))
    shares = np.empty((n_sets + 1, ROWS_IN_CACHE))
    least = np.empty(ROWS_IN_CACHE)
    total = np.empty(ROWS_IN_CACHE)
    factor = np.empty(ROWS_IN_CACHE)
    weights = np.empty(ROWS_IN_CACHE)
    for start in range(first, last, ROWS_IN_CACHE):
        size = min(ROWS_IN_CACHE, last - start)
        least[:] = np.inf
        for j in range(n_sets):
            cost = costs[j + 1]
            cost[:] = _FLOOR
            for feature in range(n_features):
                values = columns[feature, start : start + size]
                centre = centres[j, feature]
                penalty = penalties[j]
                for i in range(size):
                    cost[i] += penalty * (values[i] - centre) * (values[i] - centre)
            for i in range(size):
                least[i] = cost[i] if cost[i] < least[i] else least[i]
        for i in range(size):
            shared = min(residuals[start + i], usual_residual)
            within = least[i] / (least[i] + (residuals[start + i] - shared))
            costs[0, i] = max(max(delta_squared - shared, _FLOOR) * within, _LEAST_FLOAT)
            least[i] = min(least[i], costs[0, i])

        # With r = least / cost and s = r^(1/(β−1)): m = s / Σs, and m^β = s r / (Σs)^β.
        total[:] = 0.0
        for j in range(n_sets + 1):
            ratio = costs[j]
            share = shares[j]
            for i in range(size):
                ratio[i] = least[i] / ratio[i]
            if is_whole:
                for i in range(size):
                    share[i] = ratio[i]
                for _ in range(round(exponent) - 1):
                    for i in range(size):
                        share[i] *= ratio[i]
            else:
                for i in range(size):
                    share[i] = ratio[i] ** exponent
            for i in range(size):
                total[i] += share[i]
        if beta == 2.0:
            for i in range(size):
                factor[i] = 1 / (total[i] * total[i])
        elif beta == 1.5:
            for i in range(size):
                factor[i] = 1 / (total[i] * np.sqrt(total[i]))
        else:
            for i in range(size):
                factor[i] = total[i] ** -beta
        for i in range(size):
            objective += least[i] * total[i] * factor[i]

        for j in range(n_sets):
            ratio = costs[j + 1]
            share = shares[j + 1]
            weight_sum = 0.0
            for i in range(size):
                weights[i] = share[i] * ratio[i] * factor[i]
                weight_sum += weights[i]
            weight_sums[j] += penalties[j] * weight_sum
            for feature in range(n_features):
                values = columns[feature, start : start + size]
                moment = 0.0
                for i in range(size):
                    moment += weights[i] * values[i]
                moments[j, feature] += penalties[j] * moment
        if masses.shape[1]:
            for j in range(n_sets + 1):
                for i in range(size):
                    masses[j, start + i] = shares[j, i] / total[i]
    return objective
