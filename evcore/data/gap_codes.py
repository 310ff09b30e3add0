"""Numbers that stand for a gap, such as −9 or 999."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from evcore._utils.progress import reported
from evcore._utils.types import Array
from evcore.data.findings import Finding, GuessedGapCodes
from evcore.data.table import Table

USUAL_GAP_CODES = (-9, -99, -999, -9999, 99, 999, 9999, 99999)
_FEWEST_ROWS = 20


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


def guessed_gap_codes(table: Table) -> dict[str, list[float]]:
    """By column: the likely codes that leave little doubt. A lone 999 may be a true, large value."""
    kept = table.options.get("not_gaps", ())
    guessed = {}
    for name, column in reported(list(table.frame.items()), "Looking for gaps"):
        if table.is_matrix or column.dtype.kind not in "if" or column.count() < _FEWEST_ROWS:
            continue
        known = column.dropna().to_numpy(float)
        likely = [code for code in likely_gap_codes(known) if f"{code:g}" not in kept]
        if codes := [code for code in likely if code < 0 or (known == code).sum() > 1]:
            guessed[str(name)] = codes
    return guessed


def with_guesses(
    table: Table, given: Mapping[str, Collection[Any]] | None
) -> tuple[dict[str, Collection[Any]], list[Finding]]:
    """The codes that are given, and guesses for the other columns."""
    guessed = {name: codes for name, codes in guessed_gap_codes(table).items() if name not in (given or {})}
    holders = defaultdict(list)
    for name, codes in guessed.items():
        for code in codes:
            holders[code].append(name)
    findings: list[Finding] = [GuessedGapCodes(code, tuple(names)) for code, names in holders.items()]
    return {**guessed, **(given or {})}, findings
