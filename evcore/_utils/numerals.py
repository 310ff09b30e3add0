"""Numbers as people type and read them."""

import math


def typed_number(cell: str) -> float:
    """A blank is 0; a decimal comma, a fraction and a percentage are all understood."""
    text = cell.strip().replace(",", ".").replace("−", "-") or "0"
    top, _, bottom = text.replace("%", "/100").partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def percent(share: float) -> str:
    """Rounding never turns a doubt into a certainty."""
    if 0.995 <= share < 1:
        return "over 99%"
    if 1e-12 < share < 0.005:
        return "under 1%"
    return f"{share:.0%}"
