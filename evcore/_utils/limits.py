"""Limits on size and memory. A host changes one with the variable EVCORE_<NAME>."""

import os
from typing import Literal

from evcore.errors import InputError, TooLargeError

MEGABYTE = 1_000_000

Limit = Literal[
    "MAX_FILE_MB",
    "MAX_UNPACKED_MB",
    "MAX_ROWS",
    "MAX_COLUMNS",
    "MAX_MEGAPIXELS",
    "MEMORY_MB",
    "CACHE_MB",
    "SESSIONS_MB",
    "BACKUP_MB",
    "WORKERS",
]
DEFAULTS: dict[Limit, int] = {
    "MAX_FILE_MB": 200,
    "MAX_UNPACKED_MB": 1_000,
    "MAX_ROWS": 1_000_000,
    "MAX_COLUMNS": 5_000,
    "MAX_MEGAPIXELS": 25,
    "MEMORY_MB": 2_000,
    "CACHE_MB": 500,
    "SESSIONS_MB": 2_000,
    "BACKUP_MB": 50,
    # One more than the cores, so that short work can pass as many long fits.
    "WORKERS": min(os.cpu_count() or 1, 4) + 1,
}


def limit(name: Limit) -> int:
    text = os.environ.get(f"EVCORE_{name}", str(DEFAULTS[name]))
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"EVCORE_{name} is set to {text!r}. Set it to a whole number above 0.")
    return int(text)


def fits_in_memory(n_numbers: float) -> bool:
    return 8 * n_numbers <= limit("MEMORY_MB") * MEGABYTE


def require_memory(n_numbers: float, work: str, remedy: str) -> None:
    """Refuse `work` before it starts if its double-precision numbers would pass the budget."""
    if not fits_in_memory(n_numbers):
        needed = 8 * n_numbers / MEGABYTE
        raise TooLargeError(
            f"{work} would need about {needed:,.0f} MB of memory, "
            f"and the budget is {limit('MEMORY_MB'):,} MB. {remedy}"
        )
