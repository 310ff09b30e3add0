"""Which of the table's classes each class of the results stands for."""

import re
from collections.abc import Mapping, Sequence

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBERED = re.compile(r"(\D*?)(\d{1,6})\D*")


def paired_by_name(names: Sequence[str], classes: Sequence[str], codes: Mapping[str, str]) -> dict[str, str]:
    """Those that end in a class's name, as .pred_ill and P(ill) do. codes: the class of each code."""
    spellings = {**codes, **{name: name for name in classes}}
    pairs = {}
    for name in names:
        endings = [spelling for spelling in spellings if _ends_in(name, spelling)]
        if endings:
            pairs[name] = spellings[name if name in spellings else max(endings, key=len)]
    return pairs


def _words(name: str) -> list[str]:
    """R turns spaces into dots, and a class 1 may be written 1.0. A sign is kept, as ER+ is not ER-."""
    spaced = re.sub(r"(?<=\d)\.0+$", "", name.lower())
    spaced = re.sub(r"(?<![\d.])0+(?=\d)", "", spaced)
    return re.findall(r"(?<![^\W_])-\d+|\d+|[^\W\d_]+|[+<>]|-(?![^\W_])", spaced)


def _ends_in(name: str, spelling: str) -> bool:
    ending = _words(spelling)
    return name == spelling or (bool(ending) and _words(name)[-len(ending) :] == ending)


def paired_by_order(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """Names such as 0, 1, 2 or V1, V2, V3 count the classes, sorted as scikit-learn and R sort them."""
    found = [_NUMBERED.fullmatch(name) for name in names]
    numbers = [int(each[2]) for each in found if each]
    if len(set(numbers)) < len(names) or len({each[1] for each in found if each}) > 1:
        return {}
    are_numbers = all(map(_NUMBER.fullmatch, classes))
    ordered = sorted(classes, key=float) if are_numbers else sorted(classes)
    # Labels need not show every class, and then only 0 or the last number tells where the count starts.
    first = min(numbers) if len(names) == len(classes) else int(0 not in numbers)
    if max(numbers) - first >= len(classes) or (0 not in numbers and max(numbers) < len(classes)):
        return {}
    return {name: ordered[number - first] for name, number in zip(names, numbers, strict=True)}


def guess_pairs(
    names: Sequence[str], classes: Sequence[str], codes: Mapping[str, str]
) -> tuple[dict[str, str], bool]:
    """Each name's class, or "" where nothing tells; and whether that goes by order alone."""
    by_name = paired_by_name(names, classes, codes)
    if sorted(codes.values()) != sorted(classes):
        codes = {name: name for name in classes}
    if len(set(by_name.values())) < len(names) and (by_order := paired_by_order(names, list(codes))):
        return {name: codes[code] for name, code in by_order.items()}, True
    taken = list(by_name.values())
    return {name: by_name[name] if taken.count(by_name.get(name, "")) == 1 else "" for name in names}, False
