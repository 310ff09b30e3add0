"""A credal partition, read as the simpler kinds of partition."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evcore._utils.checks import check_choice, check_number
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses

SURE_FROM = 0.5


class Fitted(Protocol):
    masses_: Masses


@dataclass(frozen=True, repr=False)
class Summary:
    """
    hard: (n,) the most plausible cluster.
    fuzzy: (n, c) the contour, rescaled to add up to 1.
    possibilistic: (n, c) the contour.
    lower, upper: (n, c) booleans: surely in the cluster, and possibly in it.
    leaning: (n,) booleans: one cluster fits best, but the row is not surely in it.
    outliers: (n,) booleans: the greatest mass is on ∅.
    nonspecificity: the mean over the rows, from 0 (precise) to 1.
    """

    hard: Array
    fuzzy: Array
    possibilistic: Array
    lower: Array
    upper: Array
    leaning: Array
    outliers: Array
    nonspecificity: float

    def __repr__(self) -> str:
        between = (self.upper.sum(axis=1) > 1).sum()
        return (
            f"<Summary of {len(self.hard):,} rows: {self.lower.sum():,} sure, "
            f"{self.leaning.sum():,} leaning, {between:,} between, {self.outliers.sum():,} outliers>"
        )


def heaviest_sets(masses: Masses) -> Array:
    """Each row's focal set of greatest mass. Of sets that tie, the larger is taken: it claims less."""
    by_size = np.argsort(-masses.focal.sum(axis=1), kind="stable")
    return by_size[masses.values[:, by_size].argmax(axis=1)]


def is_sure(sets: Array, belief: Array, sure_from: float, groups_are_clear: bool) -> Array:
    """The one rule for “surely in a cluster”. sets, belief: (n, c), each row's clusters and their beliefs."""
    return (sets.sum(axis=1) == 1) & (belief.max(axis=1) >= sure_from) & groups_are_clear


def summarize(masses: Masses | Fitted, rule: str = "mass", sure_from: float = SURE_FROM) -> Summary:
    """Read a credal partition as a hard, a fuzzy, a possibilistic and a rough one.

    A row is surely in a cluster, as in the app, if that alone is its set, with enough belief, and the groups
    are clear. The published lower approximation is that of `summarize(masses, sure_from=0)`.

    Parameters
    ----------
    masses : Masses or fitted clusterer
        A clusterer and its `masses_` know whether the groups are clear. Other masses are taken to be.
    rule : {"mass", "dominance"}
        Each row's set is that of greatest mass, or holds the clusters k with pl(k) ≥ bel(l) for every l.
    sure_from : float
        With less belief than this, a row only leans to its cluster.

    Returns
    -------
    Summary
        Its `hard`, `fuzzy`, `possibilistic`, `lower`, `upper`, `leaning`, `outliers` and `nonspecificity`.

    References
    ----------
    Denœux and Kanjanatarakul (2016). Evidential clustering: a review. IUKM, LNCS 9978, 24-35.

    Examples
    --------
    >>> from evcore import Masses, summarize
    >>> masses = Masses([[0.9, 0.1], [0.2, 0.8]], [[1, 0], [1, 1]], ["a", "b"])
    >>> summarize(masses)
    <Summary of 2 rows: 1 sure, 0 leaning, 1 between, 0 outliers>
    """
    check_choice("rule", rule, ("mass", "dominance"))
    check_number("sure_from", sure_from, 0, 1)
    is_as_published = isinstance(masses, Masses) and sure_from == 0
    if not isinstance(masses, Masses):
        masses = masses.masses_
    groups_are_clear = masses._has_clear_groups or is_as_published
    contour = masses.contour()
    belief = masses.singletons()
    heaviest = masses.focal[heaviest_sets(masses)]
    upper = heaviest if rule == "mass" else undominated(belief, contour)
    sure = is_sure(upper, belief, sure_from, groups_are_clear)
    shares = contour + np.finfo(float).tiny
    return Summary(
        hard=contour.argmax(axis=1),
        fuzzy=shares / shares.sum(axis=1, keepdims=True),
        possibilistic=contour,
        lower=upper & sure[:, None],
        upper=upper,
        leaning=(upper.sum(axis=1) == 1) & ~sure,
        outliers=heaviest.sum(axis=1) == 0,
        nonspecificity=float(masses.nonspecificity().mean()),
    )
