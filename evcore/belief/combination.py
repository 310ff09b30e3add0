"""Rules that pool several sources of evidence."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

import numpy as np
from scipy.sparse import csc_array

from evcore._utils.blocks import blocks, kernel_block_size
from evcore._utils.checks import check_choice
from evcore._utils.limits import require_memory
from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.belief.masses import Masses, on_classes, on_power_set, with_index, without_idle_sets
from evcore.errors import InputError, TooLargeError

MAX_PRODUCTS = 2**22
_MAX_PRODUCTS_OF_ALL_ROWS = 2**31
# Products are added up while they are still in the processor's cache.
_CACHED_NUMBERS = 2**16
_FEWEST_ROWS = 16
# A frame of c classes has 3^c intervals of sets.
_MOST_CLASSES_FOR_INTERVALS = 8
_NORMALISING = ("dempster", "murphy")


def combine(masses: Iterable[Masses], rule: str = "dempster", total_conflict: str = "raise") -> Masses:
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
        - "murphy": that mean, pooled by Dempster's rule as many times as there are sources.
    total_conflict : "raise" or "ignorance", default "raise"
        Where a rule that normalises has nothing left of a row: raise `TotalConflictError`, or give that
        row's mass to Ω and pool the others as usual.

    Returns
    -------
    Masses

    References
    ----------
    P. Smets, "Analyzing the combination of conflicting belief functions", Information Fusion 8, 2007.
    C. K. Murphy, "Combining belief functions when evidence conflicts", Decision Support Systems 29, 2000.

    Examples
    --------
    >>> from evcore import Masses, combine
    >>> first = Masses.from_dict({"flu": 0.6, ("flu", "cold"): 0.4}, ["flu", "cold"])
    >>> second = Masses.from_dict({"cold": 0.5, ("flu", "cold"): 0.5}, ["flu", "cold"])
    >>> combine([first, second], "conjunctive")
    <Masses ∅: 0.3, {flu}: 0.3, {cold}: 0.2, {flu, cold}: 0.2>
    """
    check_choice("rule", rule, RULES)
    sources, index = aligned(masses, "combine")
    if not len(sources[0]):
        return sources[0]
    pooled = RULES[rule](sources)
    return with_index(pooled.normalize(total_conflict) if rule in _NORMALISING else pooled, index)


def aligned(masses: Iterable[Masses], taker: str) -> tuple[list[Masses], Masses | None]:
    """The sources with equal rows, on the first one's classes; and one whose row names they can all keep."""
    sources = list(masses) if isinstance(masses, Iterable) and not isinstance(masses, Masses) else []
    if not sources or not all(isinstance(source, Masses) for source in sources):
        raise InputError(f"{taker} takes one or more Masses, a source each. Pass them as in its example.")
    lengths = {len(source) for source in sources} - {1}
    if len(lengths) > 1:
        raise InputError(f"The sources have {sorted(lengths)} rows. Give them equal numbers of rows, or one.")
    n_rows = lengths.pop() if lengths else 1
    named = [m for m in sources if len(m) == n_rows and m.index is not None]
    # Rows meet by position, so they keep their names only if the sources agree on them.
    agree = named and all(m.index is not None and m.index.equals(named[0].index) for m in named)
    framed = [on_classes(source, sources[0].classes) for source in sources]
    used = [without_idle_sets(m) if n_rows else m for m in framed]
    repeated = [m if len(m) == n_rows else m[np.zeros(n_rows, dtype=int)] for m in used]
    return repeated, named[0] if agree else None


def _require_room(sources: Sequence[Masses]) -> None:
    """For every way to pick one focal set of each source."""
    n_products = math.prod(len(source.focal) for source in sources)
    if n_products > MAX_PRODUCTS or n_products * len(sources[0]) > _MAX_PRODUCTS_OF_ALL_ROWS:
        raise TooLargeError(
            f"Combining these sources takes {n_products:,} products a row. The limit is {MAX_PRODUCTS:,}, "
            f"and {_MAX_PRODUCTS_OF_ALL_ROWS:,} in all. Use fewer sources, focal sets or rows."
        )
    per_product = (1 + len(sources[0].classes) / 8) * (len(sources) + 3)
    require_memory(n_products * per_product, "Combining these sources", "Use fewer sources or focal sets.")


def _choices(sources: Sequence[Masses]) -> list[Array]:
    """For every way to pick one focal set of each source, the position of each source's pick."""
    counts = [len(source.focal) for source in sources]
    n_products = math.prod(counts)
    strides = np.cumprod([1, *counts[:-1]])
    return [np.arange(n_products) // stride % count for stride, count in zip(strides, counts, strict=True)]


def _marking(positions: Array, n_sums: int) -> csc_array:
    """Term j goes to the sum at `positions[j]`."""
    n_terms = len(positions)
    return csc_array((np.ones(n_terms), positions, np.arange(n_terms + 1)), shape=(n_sums, n_terms))


def _summed_products(first: Masses, second: Masses, adding: csc_array) -> Array:
    """(rows, sums): `adding` marks the terms of each sum, among the products of `_choices`."""
    n_sums, n_terms = adding.shape
    n_rows = len(first)
    require_memory(3 * n_rows * n_sums, "Combining these sources", "Use fewer rows or focal sets.")
    sums = np.empty((n_sums, n_rows))
    fewest_rows = _FEWEST_ROWS if n_terms < _CACHED_NUMBERS else 1
    for rows in blocks(n_rows, max(fewest_rows, _CACHED_NUMBERS // n_terms)):
        left, right = (np.ascontiguousarray(source.values[rows].T) for source in (first, second))
        sums[:, rows] = adding @ (right[:, None] * left).reshape(n_terms, -1)
    return sums.T


def _pair(first: Masses, second: Masses, operation: np.ufunc) -> Masses:
    _require_room([first, second])
    left, right = _choices([first, second])
    focal, positions = sets.distinct(operation(first.focal[left], second.focal[right]))
    values = _summed_products(first, second, _marking(positions, len(focal)))
    return without_idle_sets(Masses._of(np.minimum(values, 1.0), focal, first.classes))


def _conjunctive(sources: Sequence[Masses]) -> Masses:
    return reduce(partial(_pair, operation=np.logical_and), sources)


def _disjunctive(sources: Sequence[Masses]) -> Masses:
    return reduce(partial(_pair, operation=np.logical_or), sources)


def _rescaled(masses: Masses) -> Masses:
    """Normalised, but for the rows of total conflict, which stay on ∅."""
    is_empty = ~masses.focal.any(axis=1)
    totals = masses.values[:, ~is_empty].sum(axis=1, keepdims=True)
    values = np.where(is_empty, totals == 0, masses.values) / np.where(totals == 0, 1, totals)
    return without_idle_sets(Masses._of(values, masses.focal, masses.classes))


def _dempster(sources: Sequence[Masses]) -> Masses:
    # Rescaling at every step keeps a long run of conflicting sources from underflowing.
    return reduce(lambda pooled, source: _rescaled(_conjunctive([pooled, source])), sources)


def _murphy(sources: Sequence[Masses]) -> Masses:
    return _dempster([_average(sources)] * len(sources))


def _yager(sources: Sequence[Masses]) -> Masses:
    pooled = _conjunctive(sources)
    empty = ~pooled.focal.any(axis=1, keepdims=True)
    return Masses._merged(pooled.values, pooled.focal | empty, pooled.classes)


def _dubois_prade(sources: Sequence[Masses]) -> Masses:
    n_classes = len(sources[0].classes)
    are_dense = np.mean([len(source.focal) for source in sources]) > 2 * n_classes
    if are_dense and n_classes <= _MOST_CLASSES_FOR_INTERVALS:
        return _dubois_prade_by_intervals(sources)
    return _dubois_prade_by_pairs(sources)


def _dubois_prade_by_pairs(sources: Sequence[Masses]) -> Masses:
    # With each set's complement beside it, one intersection gives both the meet and what the union lacks.
    classes = sources[0].classes
    doubled = [Masses._of(m.values, np.hstack([m.focal, ~m.focal]), range(2 * len(classes))) for m in sources]
    pooled = _conjunctive(doubled)
    meet, outside = np.hsplit(pooled.focal, 2)
    return Masses._merged(pooled.values, np.where(meet.any(axis=1, keepdims=True), meet, ~outside), classes)


def _dubois_prade_by_intervals(sources: Sequence[Masses]) -> Masses:
    """The chance that every pick B has I ⊆ B ⊆ U is a product over the sources. Möbius gives the rest."""
    classes = sources[0].classes
    subsets = sets.power_set(len(classes))
    lower, upper = np.nonzero(sets.contained(subsets, subsets))
    within = [
        (sets.contained(subsets[lower], m.focal).T & sets.contained(m.focal, subsets[upper])).astype(float)
        for m in sources
    ]
    inverse = _from_intervals(subsets, lower, upper)
    n_rows = len(sources[0])
    require_memory(3 * n_rows * len(subsets), "Combining these sources", "Use fewer rows or focal sets.")
    values = np.empty((n_rows, len(subsets)))
    for rows in blocks(n_rows, max(_FEWEST_ROWS, _CACHED_NUMBERS // len(lower))):
        chances = (m.values[rows] @ marks for m, marks in zip(sources, within, strict=True))
        values[rows] = reduce(np.multiply, chances) @ inverse
    # Terms that cancel leave their rounding, which must not make a set focal.
    values[values < len(lower) * np.finfo(float).eps] = 0
    return without_idle_sets(Masses._of(np.minimum(values, 1.0), subsets, classes))


def _from_intervals(subsets: Array, lower: Array, upper: Array) -> Array:
    """(intervals, subsets): what each interval's chance adds to each mass. Its ends are in binary order."""
    identity = np.eye(len(subsets))
    # The intervals that reach Ω hold the commonalities, and so the mass of each meet.
    reaches_the_frame = subsets[upper].all(axis=1, keepdims=True)
    meets = sets.sum_over(reaches_the_frame * identity[lower], "supersets", inverse=True)
    meets[:, 0] = 0
    # Inclusion and exclusion over I leave the picks within U that have nothing in common.
    signs = (-1.0) ** subsets[lower].sum(axis=1, keepdims=True)
    unions = sets.sum_over(signs * identity[upper], "subsets", inverse=True)
    return meets + unions


def _returned(sources: Sequence[Masses]) -> Array:
    """(rows, every source's focal sets): what PCR6 gives back to each from the choices that clash."""
    from evcore.belief._pcr6 import clashing_shares

    _require_room(sources)
    focal = np.vstack([source.focal for source in sources])
    n_rows = len(sources[0])
    require_memory(3 * n_rows * len(focal), "Combining these sources", "Use fewer rows or focal sets.")
    starts = np.cumsum([0, *(len(source.focal) for source in sources[:-1])])
    half = len(sources) // 2
    left = np.column_stack(_choices(sources[:half])) + starts[:half]
    right = np.column_stack(_choices(sources[half:])) + starts[half:]
    clash = (sets.overlap_sizes(focal[left].all(axis=1), focal[right].all(axis=1)) == 0).astype(float)
    values = np.ascontiguousarray(np.hstack([source.values for source in sources]))
    for rows in blocks(n_rows, kernel_block_size(clash.size)):
        values[rows] *= clashing_shares(values[rows], left, right, clash)
    return values


def _pcr6(sources: Sequence[Masses]) -> Masses:
    if len(sources) == 1:
        return _average(sources)
    returned = _returned(sources)
    pooled = _conjunctive(sources)
    kept = pooled.focal.any(axis=1)
    targets = np.vstack([pooled.focal[kept], *(source.focal for source in sources)])
    values = np.hstack([pooled.values[:, kept], returned])
    return without_idle_sets(Masses._merged(values, targets, pooled.classes))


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
    "murphy": _murphy,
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
    "murphy": "Murphy",
}
