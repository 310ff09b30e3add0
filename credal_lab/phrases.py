"""Numbers and lists as people write them."""

import math
from collections.abc import Sequence


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, with an exponent only for extremes: 108,400, not 1.084e+05."""
    short = f"{value:.{digits}g}"
    if 10**digits <= abs(float(short)) < 1e15:
        return f"{float(short):,.0f}"
    return short


def cell(value: float | str, digits: int = 5) -> str:
    if isinstance(value, str):
        return value
    return "not known" if math.isnan(value) else number(value, digits)


def joined(names: Sequence[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last


def first_few(names: Sequence[str], most: int) -> str:
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def distinct_names(names: Sequence[str]) -> list[str]:
    """A name that comes again is numbered: a, a (2)."""
    counts = [names[: position + 1].count(name) for position, name in enumerate(names)]
    return [f"{name} ({count})" if count > 1 else name for name, count in zip(names, counts, strict=True)]


def cut_note(shown: int, total: int, things: str) -> str:
    """Says that a list is cut short; blank if it is not."""
    return f"Only {shown:,} of the {total:,} {things} are shown." if shown < total else ""


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)
