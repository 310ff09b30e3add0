"""A credal partition, read as the simpler kinds of partition."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evcore._utils.checks import check_choice, check_number
from evcore._utils.types import Array
from evcore.belief.decisions import undominated
from evcore.belief.masses import Masses
from evcore.cluster.findings import Finding, NoClearGroups

SURE_FROM = 0.5


class Fitted(Protocol):
    masses_: Masses
    findings_: tuple[Finding, ...]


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


def has_clear_groups(model: Fitted) -> bool:
    """True too if it was told not to test them."""
    return not any(isinstance(finding, NoClearGroups) for finding in model.findings_)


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
        Masses alone cannot tell that there are no clear groups, so give the clusterer if you have it.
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
    groups_are_clear = True
    if not isinstance(masses, Masses):
        groups_are_clear = has_clear_groups(masses)
        masses = masses.masses_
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
