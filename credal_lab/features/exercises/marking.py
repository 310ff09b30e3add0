"""Whether what a student has typed or chosen is right."""

import math
from typing import Literal

from credal_lab.features.exercises.model import Box
from evcore._utils.numerals import typed_number

Verdict = Literal["blank", "right", "wrong", "unreadable"]
HOW_TO_ANSWER = (
    "Type a decimal (0.25 or 0,25), a fraction (1/4) or a percentage (25%), and press Enter. "
    "You may round to two decimal places or more: 0.67 counts for 2/3, but 0.66 and 0.7 do not. "
    "Carry exact values from one step to the next."
)
_FLOAT_ERROR = 1e-9


def mark(box: Box, answer: str) -> Verdict:
    if not answer.strip():
        return "blank"
    if box.options:
        return "right" if answer == box.expected else "wrong"
    typed = typed_number(answer)
    if not math.isfinite(typed):
        return "unreadable"
    places = next((n for n in range(2, 9) if abs(round(typed, n) - typed) < _FLOAT_ERROR), 9)
    return "right" if abs(typed - box.number) <= 0.5 / 10**places + _FLOAT_ERROR else "wrong"
