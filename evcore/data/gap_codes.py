"""Numbers that stand for a gap, such as −9 or 999."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data import vocabulary
from evcore.data.findings import Finding, GuessedGapCodes
from evcore.data.table import Table

USUAL_GAP_CODES = (-9, -99, -999, -9999, 99, 999, 9999, 99999)
# Surveys tell "refused" from "not asked" by such codes as −8, 888 and 997.
_CODE = re.compile(r"-[1-9]|-?(77+|88+|9+[6-9])")
_MOST_AT_AN_END = 3
_FEWEST_ROWS = 20
# Times the range of the other values.
_FAR = 3
# So many cells hold one value among so many others, and so many standard deviations from the nearest.
_SPIKE = 5
_MEASUREMENT = 10
_APART = 3
# Of the median. Values that run down to 0 make it a true amount.
_WELL_ABOVE_ZERO = 0.1
# A small negative number that fills more of the cells is likelier an outcome, such as a lost stake.
_MOST_GAPS = 1 / 3


def likely_gap_codes(column: pd.Series) -> list[float]:
    return list(_codes_of(column))


def plain_gap_codes(column: pd.Series) -> list[float]:
    return [code for code, is_plain in _codes_of(column).items() if is_plain]


def guessed_gap_codes(table: Table, settled: Collection[str | None] = ()) -> dict[str, list[float]]:
    """By column: the likely codes that leave little doubt. The Data page asks about the others.

    settled: columns that get none, such as the class, where 99 may be a class of its own.
    """
    kept = table.options.get("not_gaps", ())
    likely = {
        str(name): {code: is_plain for code, is_plain in _codes_of(column).items() if f"{code:g}" not in kept}
        for name, column in reported(list(table.frame.items()), "Looking for gaps")
        if not table.is_matrix and column.count() >= _FEWEST_ROWS
    }
    # Once a negative code is plain in one column, a single cell of it counts in another.
    in_use = {code for codes in likely.values() for code, is_plain in codes.items() if is_plain and code < 0}
    guessed = {
        name: [code for code, is_plain in codes.items() if is_plain or code in in_use]
        for name, codes in likely.items()
    }
    return {name: codes for name, codes in guessed.items() if codes and name not in settled}


def _codes_of(column: pd.Series) -> dict[float, bool]:
    """The likely codes, from low to high, and whether each is plain."""
    if column.dtype.kind not in "if":
        return {}
    known = column.to_numpy(float, na_value=np.nan)
    known = known[np.isfinite(known)]
    ends = [_outermost_codes(known, np.min), _outermost_codes(known, np.max)]
    found: dict[float, bool] = {}
    for codes, opposite in (ends, ends[::-1]):
        # One code can hide another, so they are judged together, and without those of the other end.
        rest = known[~np.isin(known, list(set(opposite) - set(codes)))]
        for count in range(1, len(codes) + 1):
            if (is_plain := _verdict(codes[:count], rest)) is not None:
                found |= {code: is_plain or found.get(code, False) for code in codes[:count]}
    rest = known[~np.isin(known, list(found))]
    if (is_plain := _verdict_on_zero(str(column.name), rest)) is not None:
        found[0.0] = is_plain
    return dict(sorted(found.items()))


def _outermost_codes(known: Array, end: Callable[[Array], float]) -> list[float]:
    codes: list[float] = []
    while len(known) and len(codes) < _MOST_AT_AN_END and _CODE.fullmatch(f"{end(known):.15g}"):
        codes.append(float(end(known)))
        known = known[known != codes[-1]]
    return codes


def _verdict(codes: list[float], known: Array) -> bool | None:
    """None if they are unlikely to be codes, and otherwise whether that is plain.

    A lone 999 may be a true value, and so may a price of 99 beside 19 and 49.
    """
    others = known[~np.isin(known, codes)]
    if not len(others):
        return None
    innermost = codes[-1]
    if -9 < innermost < 0:
        return _verdict_on_small_negatives(codes, others, len(known) - len(others))
    n_cells = len(known) - len(others)
    gap = np.abs(others - innermost).min()
    spread = np.ptp(others)
    if n_cells >= _SPIKE and len(np.unique(others)) >= _MEASUREMENT and gap > _APART * others.std():
        return True
    are_the_only_negatives = innermost < 0 <= others.min() and (len(codes) == 1 or gap > 1)
    if not are_the_only_negatives and not gap > spread > 0:
        return None
    is_far = gap > _FAR * spread and (codes[0] in USUAL_GAP_CODES or gap > innermost / 2)
    return bool(n_cells > 1 and (innermost < 0 or is_far))


def _verdict_on_small_negatives(codes: list[float], others: Array, n_cells: int) -> bool | None:
    """Such a number may also go on from 0, or mirror the top of a scale."""
    values = np.unique(others)
    if n_cells < _SPIKE or values[0] < 0 or len(values) < 2:
        return None
    is_a_step = values[0] - codes[-1] <= np.diff(values).min()
    is_mirrored = -9 not in codes and values[-1] <= -min(codes)
    return None if is_a_step or is_mirrored else n_cells <= _MOST_GAPS * (n_cells + len(others))


def _verdict_on_zero(name: str, known: Array) -> bool | None:
    """0 hours of work is true, however far from the others' 40. So only a name can make it plain."""
    others = known[known != 0]
    if len(others) == len(known) or len(np.unique(others)) < _MEASUREMENT:
        return None
    words = set(vocabulary.words_of(name)) - vocabulary.QUALIFIERS
    is_never_zero = bool(words) and words <= vocabulary.NEVER_ZERO
    if is_never_zero and others.min() > _WELL_ABOVE_ZERO * np.median(others) > 0:
        return True
    return False if others.min() > _APART * others.std() else None


def code_findings(guessed: Mapping[str, list[float]], features: Collection[str]) -> list[Finding]:
    holders = defaultdict(list)
    for name in filter(guessed.__contains__, features):
        for code in guessed[name]:
            holders[code].append(name)
    return [GuessedGapCodes(code, tuple(names)) for code, names in holders.items()]
