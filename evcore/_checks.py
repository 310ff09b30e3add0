"""Checks on arguments, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from evcore.errors import InputError


def check_count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.", name)
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf, *, above: bool = False) -> float:
    """`value` as a finite float in [low, high], or in (low, high] with `above`."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not math.isfinite(number) or not low <= number <= high or (above and number == low):
        allowed = f"above {low:g}" if above else f"of at least {low:g}"
        allowed += f" and at most {high:g}" if math.isfinite(high) else ""
        raise InputError(f"{name} must be a number {allowed}, not {value!r}.", name)
    return number


def check_choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}; not {value!r}.", name)
    return value
