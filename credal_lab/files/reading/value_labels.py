"""What a statistical file's labels make of its codes: categories, a scale, or gaps."""

import re
from collections import Counter
from collections.abc import Mapping

import pandas as pd

Labels = Mapping[float | str, str]
_NOT_KNOWN = (
    r"do(es)? ?n.?t know|do not know|\bdk\b|no answer|not answered|no response|not applicable|inapplicable"
    r"|^n/?a$|^nap$|^iap$|missing|not asked|not available|not measured|not stated|can.?t (say|choose)"
    r"|prefer not|wei(ß|ss) nicht|keine angabe|ne sai[st] pas|sans réponse|no sabe|no contesta"
)
_NO_ANSWER = re.compile(f"{_NOT_KNOWN}|refus|declined|unknown|not sure|skipped|verweigert", re.IGNORECASE)
_OFF_ANY_SCALE = re.compile(_NOT_KNOWN, re.IGNORECASE)
_CONVENTIONAL_CODE = re.compile(r"-[0-9]+|(6+|7+|8+|9+)[5-9]")


def no_answer_codes(values: pd.Series, labels: Labels, is_ordinal: bool) -> list[float]:
    """Labelled codes that are off the scale, such as 77 "Refusal" beside scores to 10."""
    labelled = {code: label for code, label in labels.items() if not isinstance(code, str)}
    unlabelled = [value for value in values.dropna().unique() if value not in labelled]
    # "Refused" may be a loan's outcome, so the words alone do not settle it.
    by_words = {code for code, label in labelled.items() if _NO_ANSWER.search(label)}
    # Where all codes have labels, a 99 may be a category like any other.
    by_look = {
        code
        for code, label in labelled.items()
        if unlabelled and _CONVENTIONAL_CODE.fullmatch(f"{code:g}") and not re.search("[0-9]", label)
    }
    scale = [*unlabelled, *(labelled.keys() - by_words - by_look)]
    if not scale:
        return []
    low, high = min(scale), max(scale)
    # In 1 Yes, 2 No, 3 Don't know, 4 Refused, the last two follow on from the scale.
    is_a_scale = is_ordinal or bool(unlabelled)
    last_in_line = high
    while last_in_line + 1 in by_words:
        last_in_line += 1
    found = []
    for code in sorted(by_words | by_look):
        distance = max(low - code, code - high)
        if code in by_words:
            is_apart = code > last_in_line or code < low - 1 or code < 0 <= low
            is_gap = is_apart or (distance > 0 and is_a_scale and bool(_OFF_ANY_SCALE.search(labelled[code])))
        else:
            is_gap = distance > high - low > 0 and -code not in labelled
        if is_gap:
            found.append(float(code))
    return found


def category_names(values: pd.Series, labels: Labels) -> dict[float | str, str] | None:
    """A distinct name for each code, in the codes' order. None for a scale, whose steps lack words."""
    named = {code: label for code, label in sorted(labels.items()) if _names_something(code, label, labels)}
    if not named or not values.dropna().isin(named).all():
        return None
    counts = Counter(named.values())
    return {
        code: label if counts[label] == 1 else f"{label} ({_written(code)})" for code, label in named.items()
    }


def _names_something(code: float | str, label: str, labels: Labels) -> bool:
    """The middle of a scale is labelled with its own numbers, or with one filler such as two dots."""
    if any(map(str.isalnum, label)):
        return label != _written(code)
    return bool(label) and list(labels.values()).count(label) == 1


def _written(code: float | str) -> str:
    return code if isinstance(code, str) else f"{code:g}"
