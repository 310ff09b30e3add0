"""How far apart two mass functions are."""

import numpy as np

from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.combination import aligned
from evcore.belief.masses import Masses, stack


def distance(a: Masses, b: Masses) -> Array:
    """Jousselme's distance, row by row: 0 for equal masses, and 1 for certainty of different classes.

    d = √(½ (a − b)ᵀ J (a − b)), where J(A, B) = |A ∩ B| / |A ∪ B| and J(∅, ∅) = 1.

    Parameters
    ----------
    a, b : Masses
        On the same classes. One of a single row meets every row of the other.

    Returns
    -------
    array of shape (n,)

    References
    ----------
    A.-L. Jousselme, D. Grenier and É. Bossé, "A new distance between two bodies of evidence", Information
    Fusion 2, 2001.

    Examples
    --------
    >>> from evcore import Masses, distance
    >>> flu, cold = (Masses.from_dict({name: 1}, ["flu", "cold"]) for name in ("flu", "cold"))
    >>> distance(flu, cold), distance(flu, flu.discount(1)).round(3)
    (array([1.]), array([0.707]))
    """
    both = stack(aligned([a, b], "distance")[0])
    require_memory(4 * len(both.focal) ** 2, "Comparing these masses", "Use fewer focal sets.")
    gaps = np.subtract(*np.vsplit(both.values, 2))
    shared = sets.overlap_sizes(both.focal, both.focal).astype(float)
    sizes = both.focal.sum(axis=1)
    united = sizes[:, None] + sizes - shared
    jaccard = np.where(united == 0, 1, shared / np.maximum(united, 1))
    return np.sqrt(np.clip(np.einsum("ij,ij->i", gaps @ jaccard, gaps) / 2, 0, 1))
