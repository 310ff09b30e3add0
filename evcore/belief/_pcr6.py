"""The compiled loop of PCR6. It is imported on first use, so that the algebra loads without Numba."""

import numpy as np

from evcore._utils.compile import kernel
from evcore._utils.types import Array

_TINY = np.finfo(float).tiny


@kernel
def _picked(masses: Array, picks: Array, products: Array, totals: Array) -> None:
    for choice in range(len(picks)):
        product = 1.0
        total = 0.0
        for source in range(picks.shape[1]):
            product *= masses[picks[choice, source]]
            total += masses[picks[choice, source]]
        products[choice] = product
        # A total of 0 comes with a product of 0, which must stay 0.
        totals[choice] = max(total, _TINY)


@kernel
def _hand_back(shares: Array, picks: Array, products: Array, quotients: Array) -> None:
    for choice in range(len(picks)):
        share = products[choice] * quotients[choice]
        for source in range(picks.shape[1]):
            shares[picks[choice, source]] += share


@kernel
def clashing_shares(masses: Array, left: Array, right: Array, clash: Array) -> Array:
    """For each row and column of `masses`: Σ product / total, over the clashing choices that pick the column.

    A choice is a line of `left` with a line of `right`, which list the columns picked from each half of the
    sources. That leaves one division for each choice, in a loop that vectorises.
    clash: (left, right), 1 where the sets have nothing in common, and else 0.
    """
    shares = np.zeros(masses.shape)
    left_products = np.empty(len(left))
    left_totals = np.empty(len(left))
    left_quotients = np.empty(len(left))
    right_products = np.empty(len(right))
    right_totals = np.empty(len(right))
    right_quotients = np.empty(len(right))
    for row in range(len(masses)):
        _picked(masses[row], left, left_products, left_totals)
        _picked(masses[row], right, right_products, right_totals)
        right_quotients[:] = 0
        for i in range(len(left)):
            product = left_products[i]
            total = left_totals[i]
            quotient = 0.0
            for j in range(len(right)):
                inverse = clash[i, j] / (total + right_totals[j])
                quotient += right_products[j] * inverse
                right_quotients[j] += product * inverse
            left_quotients[i] = quotient
        _hand_back(shares[row], left, left_products, left_quotients)
        _hand_back(shares[row], right, right_products, right_quotients)
    return shares
