"""Numbers that stand for a gap, such as −9 or 999."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data.findings import Finding, GuessedGapCodes
from evcore.data.table import Table

USUAL_GAP_CODES = (-9, -99, -999, -9999, 99, 999, 9999, 99999)
_FEWEST_ROWS = 20
# Times the range of the other values.
_FAR = 3


def likely_gap_codes(known: Array) -> list[float]:
    """A usual code that is set apart by more than the range of the others, or is the only negative number."""
    found = []
    for end in sorted({known.min(), known.max()} & set(USUAL_GAP_CODES)) if len(known) else ():
        others = known[known != end]
        if len(others) and (
            (np.ptp(others) > 0 and np.abs(others - end).min() > np.ptp(others)) or end < 0 <= others.min()
        ):
            found.append(float(end))
    return found


def guessed_gap_codes(table: Table, settled: Collection[str | None] = ()) -> dict[str, list[float]]:
    """By column: the likely codes that leave little doubt. The Data page asks about the others.

    settled: columns that get none, such as the class, where 99 may be a class of its own.
    """
    kept = table.options.get("not_gaps", ())
    likely = {}
    is_plain: dict[tuple[str, float], bool] = {}
    for name, column in reported(list(table.frame.items()), "Looking for gaps"):
        if table.is_matrix or column.dtype.kind not in "if" or column.count() < _FEWEST_ROWS:
            continue
        known = column.dropna().to_numpy(float)
        likely[str(name)] = [code for code in likely_gap_codes(known) if f"{code:g}" not in kept]
        is_plain |= {(str(name), code): _is_plain(code, known) for code in likely[str(name)]}
    # Once a negative code is plain in one column, a single cell of it counts in another.
    in_use = {code for (_, code), verdict in is_plain.items() if verdict and code < 0}
    guessed = {
        name: [code for code in codes if is_plain[name, code] or code in in_use]
        for name, codes in likely.items()
    }
    return {name: codes for name, codes in guessed.items() if codes and name not in settled}


def _is_plain(code: float, known: Array) -> bool:
    """A lone 999 may be a true value, and so may a price of 99 beside 19 and 49."""
    others = known[known != code]
    is_far = code < 0 or code - others.max() > _FAR * np.ptp(others)
    return bool(is_far and len(known) - len(others) > 1)


def code_findings(guessed: Mapping[str, list[float]], features: Collection[str]) -> list[Finding]:
    holders = defaultdict(list)
    for name in filter(guessed.__contains__, features):
        for code in guessed[name]:
            holders[code].append(name)
    return [GuessedGapCodes(code, tuple(names)) for code, names in holders.items()]
