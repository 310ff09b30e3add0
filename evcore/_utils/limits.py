"""Limits on size and memory. A host changes one with the variable EVCORE_<NAME>."""

import os

from evcore.errors import InputError, TooLargeError

MEGABYTE = 1_000_000
MAX_ROWS = 1_000_000
MEMORY_MB = 2_000


def from_environment(name: str, default: int) -> int:
    text = os.environ.get(f"EVCORE_{name}", str(default))
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"EVCORE_{name} is set to {text!r}. Set it to a whole number above 0.")
    return int(text)


def memory_budget() -> int:
    """In bytes."""
    return from_environment("MEMORY_MB", MEMORY_MB) * MEGABYTE


def fits_in_memory(n_numbers: float) -> bool:
    return 8 * n_numbers <= memory_budget()


def require_memory(n_numbers: float, work: str, remedy: str) -> None:
    """Refuse `work` before it starts if its double-precision numbers would pass the budget."""
    if not fits_in_memory(n_numbers):
        needed = 8 * n_numbers / MEGABYTE
        raise TooLargeError(
            f"{work} would need about {needed:,.0f} MB of memory, "
            f"and the budget is {memory_budget() // MEGABYTE:,} MB. {remedy}"
        )
