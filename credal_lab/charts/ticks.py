"""Labels for an axis whose positions are logarithms, ranks, or numbers with their wild values drawn in."""

import numpy as np

from credal_lab.phrases import in_full
from evcore.data.kinds import Kind, Logarithmic, Number

_N_TICKS = 6


def ticks_of(kind: Kind, low: float, high: float) -> dict[float, str] | None:
    """Labels for positions between these on the axis; None if a position is the value itself."""
    if isinstance(kind, Logarithmic):
        return {at: label for at, label in _round_ticks(kind, low, high).items() if not label.startswith("-")}
    if isinstance(kind, Number):
        return _round_ticks(kind, low, high) if kind.knees else None
    return {float(rank): name for rank, name in enumerate(kind.categories) if low <= rank <= high}


def _round_ticks(kind: Number, low: float, high: float) -> dict[float, str]:
    """Each is the roundest number near one of some evenly spaced positions."""
    step = (high - low) / _N_TICKS
    ticks = {}
    for aim in low + step * (np.arange(_N_TICKS) + 0.5):
        exact = kind.from_axis(np.array([aim]))[0]
        values = np.array([0, *(float(f"{exact:.{digits}g}") for digits in range(1, 13))])
        positions = kind.to_axis(values)
        roundest = (np.abs(positions - aim) <= step / 3).argmax()
        ticks[float(positions[roundest])] = in_full(values[roundest], 12)
    return ticks
