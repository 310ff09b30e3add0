"""Rules that pool several sources of evidence."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from evcore._utils.checks import check_choice
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, on_classes, on_power_set, with_index, without_idle_sets
from evcore.errors import InputError, TooLargeError

MAX_PRODUCTS = 2**22


def combine(masses: Iterable[Masses], rule: str = "dempster") -> Masses:
    """Pool sources of evidence, by Dempster's rule or another.

    Dempster's rule gives m(A) ∝ Σ m1(B) m2(C) over B ∩ C = A, for each non-empty A.

    Parameters
    ----------
    masses : list of Masses
        The sources, on the same classes. They meet row by row; a source of one row meets every row.
    rule : str, default "dempster"
        - "dempster": intersect the focal sets, multiply their masses, and normalise.
        - "conjunctive": the same, leaving the conflict on ∅.
        - "disjunctive": take unions, for when at least one source is right.
        - "yager": move the conflict to Ω.
        - "dubois_prade": move each conflicting product to the union of its sets.
        - "pcr6": return each conflicting product to its sets, in proportion to their masses.
        - "cautious": for sources that may overlap. It needs m(Ω) > 0, and is not normalised.
        - "average": the mean of the masses.

    Returns
    -------
    Masses

    References
    ----------
    P. Smets, "Analyzing the combination of conflicting belief functions", Information Fusion 8, 2007.

    Examples
    --------
    >>> from evcore import Masses, combine
    >>> first = Masses.from_dict({"flu": 0.6, ("flu", "cold"): 0.4}, ["flu", "cold"])
    >>> second = Masses.from_dict({"cold": 0.5, ("flu", "cold"): 0.5}, ["flu", "cold"])
    >>> combine([first, second], "conjunctive")
    <Masses ∅: 0.3, {flu}: 0.3, {cold}: 0.2, {flu, cold}: 0.2>
    """
    check_choice("rule", rule, RULES)
    sources = [] if isinstance(masses, Masses) else list(masses)
    if not sources or not all(isinstance(source, Masses) for source in sources):
        raise InputError("Give combine a list of one or more Masses, as in combine([m1, m2]).")
    lengths = {len(source) for source in sources} - {1}
    if len(lengths) > 1:
        raise InputError(f"The sources have {sorted(lengths)} rows. Give them equal numbers of rows, or one.")
    n_rows = lengths.pop() if lengths else 1
    aligned = [without_idle_sets(on_classes(source, sources[0].classes)) for source in sources]
    if n_rows == 0:
        return sources[0][:0]
    pooled = RULES[rule]([m if len(m) == n_rows else m[np.zeros(n_rows, dtype=int)] for m in aligned])
    indexes = [m.index for m in sources if len(m) == n_rows and m.index is not None]
    # Rows meet by position, so they keep their names only if the sources agree on them.
    if indexes and all(index.equals(indexes[0]) for index in indexes):
        return with_index(pooled, indexes[0].to_series())
    return pooled


def _choices(sources: Sequence[Masses]) -> tuple[list[Array], list[Array]]:
    """For every way to pick one focal set of each source: the sets picked, and their masses."""
    counts = [len(source.focal) for source in sources]
    n_products = math.prod(counts)
    n_rows = len(sources[0])
    n_classes = len(sources[0].classes)
    if n_products > MAX_PRODUCTS:
        raise TooLargeError(
            f"Combining these sources takes {n_products:,} products, and the limit is {MAX_PRODUCTS:,}. "
            "Use fewer sources or fewer focal sets."
        )
    per_product = (n_rows + n_classes / 8) * (len(sources) + 3)
    require_memory(n_products * per_product, "Combining these sources", "Use fewer rows or focal sets.")
    strides = np.cumprod([1, *counts[:-1]])
    picks = [np.arange(n_products) // stride % count for stride, count in zip(strides, counts, strict=True)]
    pairs = list(zip(sources, picks, strict=True))
    return [source.focal[pick] for source, pick in pairs], [source.values[:, pick] for source, pick in pairs]


def _pair(first: Masses, second: Masses, operation: np.ufunc) -> Masses:
    focal, values = _choices([first, second])
    return without_idle_sets(Masses._merged(values[0] * values[1], operation(*focal), first.classes))


def _conjunctive(sources: Sequence[Masses]) -> Masses:
    return reduce(lambda pooled, source: _pair(pooled, source, np.logical_and), sources)


def _disjunctive(sources: Sequence[Masses]) -> Masses:
    return reduce(lambda pooled, source: _pair(pooled, source, np.logical_or), sources)


def _dempster(sources: Sequence[Masses]) -> Masses:
    # Normalising at every step keeps a long run of conflicting sources from underflowing.
    return reduce(lambda pooled, source: _conjunctive([pooled, source]).normalize(), sources).normalize()


def _yager(sources: Sequence[Masses]) -> Masses:
    pooled = _conjunctive(sources)
    empty = ~pooled.focal.any(axis=1, keepdims=True)
    return Masses._merged(pooled.values, pooled.focal | empty, pooled.classes)


def _dubois_prade(sources: Sequence[Masses]) -> Masses:
    focal, values = _choices(sources)
    meet = reduce(np.logical_and, focal)
    join = reduce(np.logical_or, focal)
    targets = np.where(meet.any(axis=1, keepdims=True), meet, join)
    return Masses._merged(reduce(np.multiply, values), targets, sources[0].classes)


def _pcr6(sources: Sequence[Masses]) -> Masses:
    focal, values = _choices(sources)
    meet = reduce(np.logical_and, focal)
    product = reduce(np.multiply, values)
    total = reduce(np.add, values)
    clash = ~meet.any(axis=1)
    share = product[:, clash] / np.where(total[:, clash] > 0, total[:, clash], 1)
    returned = [share * value[:, clash] for value in values]
    targets = np.vstack([meet[~clash], *(picked[clash] for picked in focal)])
    return Masses._merged(np.hstack([product[:, ~clash], *returned]), targets, sources[0].classes)


def _cautious(sources: Sequence[Masses]) -> Masses:
    """Take the smaller canonical weight w(A) of each A ⊂ Ω, where ln q(B) = Σ ln w(A) over A ⊉ B."""
    log_weights = []
    for number, source in enumerate(sources, 1):
        commonality = sets.sum_over(on_power_set(source), "supersets")
        if (commonality[:, -1] == 0).any():
            raise InputError(
                f"The cautious rule needs some mass on the whole frame, and source {number} has none. "
                "Discount that source a little."
            )
        log_weights.append(-sets.sum_over(np.log(commonality), "supersets", inverse=True))
    above = sets.sum_over(reduce(np.minimum, log_weights), "supersets")
    values = sets.sum_over(np.exp(above[:, :1] - above), "supersets", inverse=True)
    classes = sources[0].classes
    return Masses._of(np.clip(values, 0, 1), sets.power_set(len(classes)), classes)


def _average(sources: Sequence[Masses]) -> Masses:
    values = np.hstack([source.values for source in sources]) / len(sources)
    return Masses._merged(values, np.vstack([source.focal for source in sources]), sources[0].classes)


RULES: dict[str, Callable[[Sequence[Masses]], Masses]] = {
    "dempster": _dempster,
    "conjunctive": _conjunctive,
    "disjunctive": _disjunctive,
    "yager": _yager,
    "dubois_prade": _dubois_prade,
    "pcr6": _pcr6,
    "cautious": _cautious,
    "average": _average,
}
RULE_NAMES = {
    "dempster": "Dempster",
    "conjunctive": "Conjunctive",
    "disjunctive": "Disjunctive",
    "yager": "Yager",
    "dubois_prade": "Dubois–Prade",
    "pcr6": "PCR6",
    "cautious": "Cautious",
    "average": "Average",
}
