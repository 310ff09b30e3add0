"""Numbers and lists as people write them."""

import math
import re
from collections.abc import Sequence

# Its comma may mark thousands, or decimals.
AMBIGUOUS_NUMBER = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, with an exponent only for extremes: 108,400, not 1.084e+05."""
    short = f"{value:.{digits}g}"
    if 10**digits <= abs(float(short)) < 1e15:
        return f"{float(short):,.0f}"
    return short


def in_full(value: float, digits: int = 4) -> str:
    """So many significant digits, with thousands always marked: 1,084."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def clock_text(hours: float) -> str:
    """Hours as a clock shows them: 7.5 is "07:30". Seconds are shown if there are any."""
    minutes, microseconds = divmod(round(abs(hours) * 3_600_000_000), 60_000_000)
    seconds = f":{microseconds / 1e6:09.6f}".rstrip("0").rstrip(".") if microseconds else ""
    return f"{'-' if hours < 0 else ''}{minutes // 60:02}:{minutes % 60:02}{seconds}"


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
