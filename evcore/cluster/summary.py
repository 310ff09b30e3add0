"""A credal partition, read as the simpler kinds of partition."""

from dataclasses import dataclass

import numpy as np

from evcore._utils.checks import check_choice
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses


@dataclass(frozen=True, repr=False)
class Summary:
    """
    hard: (n,) the most plausible cluster.
    fuzzy: (n, c) the contour, rescaled to add up to 1.
    possibilistic: (n, c) the contour.
    lower, upper: (n, c) booleans: surely in the cluster, and possibly in it.
    outliers: (n,) booleans: the greatest mass is on ∅.
    nonspecificity: the mean over the rows, from 0 (precise) to 1.
    """

    hard: Array
    fuzzy: Array
    possibilistic: Array
    lower: Array
    upper: Array
    outliers: Array
    nonspecificity: float

    def __repr__(self) -> str:
        between = (self.upper.sum(axis=1) > 1).sum()
        counts = f"{self.lower.sum():,} sure, {between:,} between clusters, {self.outliers.sum():,} outliers"
        return f"<Summary of {len(self.hard):,} rows: {counts}>"


def heaviest_sets(masses: Masses) -> Array:
    """Each row's focal set of greatest mass. Of sets that tie, the larger is taken: it claims less."""
    by_size = np.argsort(-masses.focal.sum(axis=1), kind="stable")
    return by_size[masses.values[:, by_size].argmax(axis=1)]


def summarize(masses: Masses, rule: str = "mass") -> Summary:
    """Read a credal partition as a hard, a fuzzy, a possibilistic and a rough one.

    Parameters
    ----------
    masses : Masses
        The partition, such as a clusterer's `masses_`.
    rule : {"mass", "dominance"}
        Each row's set is that of greatest mass, or holds the clusters k with pl(k) ≥ bel(l) for every l.

    Returns
    -------
    Summary
        Its `hard`, `fuzzy`, `possibilistic`, `lower`, `upper`, `outliers` and `nonspecificity`.

    References
    ----------
    Denœux and Kanjanatarakul (2016). Evidential clustering: a review. IUKM, LNCS 9978, 24-35.

    Examples
    --------
    >>> from evcore import Masses, summarize
    >>> masses = Masses([[0.9, 0.1], [0.2, 0.8]], [[1, 0], [1, 1]], ["a", "b"])
    >>> summarize(masses)
    <Summary of 2 rows: 1 sure, 1 between clusters, 0 outliers>
    """
    check_choice("rule", rule, ("mass", "dominance"))
    contour = masses.contour()
    heaviest = masses.focal[heaviest_sets(masses)]
    upper = heaviest if rule == "mass" else undominated(masses.singletons(), contour)
    shares = contour + np.finfo(float).tiny
    return Summary(
        hard=contour.argmax(axis=1),
        fuzzy=shares / shares.sum(axis=1, keepdims=True),
        possibilistic=contour,
        lower=upper & (upper.sum(axis=1, keepdims=True) == 1),
        upper=upper,
        outliers=heaviest.sum(axis=1) == 0,
        nonspecificity=float(masses.nonspecificity().mean()),
    )
