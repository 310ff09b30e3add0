"""Checks on arguments, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from evcore._utils.types import Array
from evcore.errors import InputError

# Distances are squared and summed, and a double holds only 1e-308 to 1e308.
LARGEST_VALUE = 1e140
SMALLEST_SPREAD = 1e-140


def check_count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.", name)
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf, *, above: bool = False) -> float:
    """`value` as a finite float in [low, high], or in (low, high] with `above`."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not math.isfinite(number) or not low <= number <= high or (above and number == low):
        allowed = f"above {low:g}" if above else f"of at least {low:g}"
        if math.isfinite(high):
            allowed += f" and at most {high:g}"
        raise InputError(f"{name} must be a number {allowed}, not {value!r}.", name)
    return number


def check_choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; not {value!r}.", name)
    return value


def is_word(value: Any, word: str) -> bool:
    """For parameters that may also be arrays, whose == compares each item."""
    return isinstance(value, str) and value == word


def check_magnitude(rows: Array, *, fitting: bool) -> Array:
    """Refuse features whose squares would overflow, or, in a fit, vanish."""
    largest = max(rows.max(), -rows.min())
    if largest > LARGEST_VALUE:
        raise InputError(
            f"A feature reaches {largest:.1e}, which is too large to square. Rescale the features."
        )
    if fitting:
        check_spread((rows.max(axis=0) - rows.min(axis=0)).max())
    return rows


def check_spread(spread: float) -> None:
    if 0 < spread < SMALLEST_SPREAD:
        raise InputError(
            f"A feature varies by only {spread:.1e}, which is too small to square. Rescale the features."
        )
