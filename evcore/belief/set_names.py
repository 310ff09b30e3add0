"""Reading sets of classes from the names of columns."""

import re
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from evcore._utils.types import Array
from evcore.belief.focal import power_set
from evcore.errors import InputError

EXPORTED = "mass: "
_WRAPPED = re.compile(rf"{EXPORTED}(.+)|(?:m|mass) ?\((.*)\)|(?:m|mass)[_ ](.+)", re.DOTALL)
_EMPTY = {"∅", "ø", "{}", "empty", "emptyset", "empty set"}
_WHOLE = {"ω", "omega", "θ", "theta", "{ω}"}
_NUMBERED = re.compile(r"(?:[A-Za-z]{0,7}[ _.]?)\d+")
Classes = tuple[Hashable, ...]


def _bare(name: str) -> str:
    wrapped = _WRAPPED.fullmatch(name.strip())
    return (wrapped[wrapped.lastindex or 0] if wrapped else name).strip()


def is_empty_set(name: str) -> bool:
    return _bare(name).lower() in _EMPTY


def is_whole_frame(name: str) -> bool:
    return _bare(name).lower() in _WHOLE


def is_set_name(name: str) -> bool:
    """Whether it could not be the name of a single class or a feature."""
    text = _bare(name)
    return (text[:1], text[-1:]) == ("{", "}") or "|" in text or text in ("∅", "Ω")


def members_of(name: str) -> list[str]:
    text = _bare(name)
    inside = text[1:-1] if (text[:1], text[-1:]) == ("{", "}") else text
    is_listed = inside != text or name.strip().endswith(")")
    return [part.strip() for part in re.split("[|,;]" if is_listed else r"\|", inside) if part.strip()]


def named_sets(
    names: list[str], classes: Classes | None, remembered: Classes | None = None
) -> tuple[Array, Classes]:
    """The sets that these columns stand for, and their classes: the `remembered` ones, if they fit."""
    if classes is None and remembered:
        with suppress(InputError):
            return _by_name(names, tuple(remembered)), tuple(remembered)
    has_whole = any(map(is_whole_frame, names))
    are_classes = (
        classes is not None
        and len(names) <= len(classes)
        and set(map(_bare, names)) <= set(map(str, classes))
    )
    if (
        any(map(is_set_name, names))
        or any(_WRAPPED.fullmatch(name) and len(members_of(name)) > 1 for name in names)
        or has_whole
        or are_classes
        or (classes is None and len(names) > 1 and _spell_single_classes(names))
    ):
        classes = classes or _classes_in(names)
        return _by_name(names, classes), classes
    return _by_position(names, classes)


def _classes_in(names: list[str]) -> Classes:
    sets = [members_of(name) for name in names if _bare(name).lower() not in _EMPTY | _WHOLE]
    found = dict.fromkeys(member for members in sorted(sets, key=len) for member in members)
    return tuple(next((members for members in sets if sorted(members) == sorted(found)), found))


def _by_name(names: list[str], classes: Classes) -> Array:
    texts = [str(each) for each in classes]
    focal = np.zeros((len(names), len(classes)), dtype=bool)
    for row, name in zip(focal, names, strict=True):
        text = _bare(name)
        if text in texts:
            row[texts.index(text)] = True
        elif (written := _as_written(text, texts)) is not None:
            row[:] = written
        elif text.lower() in _WHOLE:
            row[:] = True
        elif text.lower() not in _EMPTY:
            if strangers := [member for member in members_of(name) if member not in texts]:
                raise InputError(
                    f"The column “{name}” names “{strangers[0]}”, which is no class. Rename or drop it."
                )
            row[:] = np.isin(texts, members_of(name))
    return focal


def _as_written(text: str, classes: list[str]) -> Array | None:
    """The set that `subset_name` writes so, also where a class has a comma or a bar in its name."""
    pattern = "".join(f"({re.escape(name)}, )?" for name in classes)
    found = re.fullmatch(pattern, f"{text[1:-1]}, ") if (text[:1], text[-1:]) == ("{", "}") else None
    return np.array([group is not None for group in found.groups()]) if found else None


def _spell_single_classes(names: list[str]) -> bool:
    """Unlike V1, V2, V3; or "a", "b", "a and b"."""
    first, second, *others = [_bare(name) for name in names]
    lists_every_subset = is_empty_set(first) or any(first in name and second in name for name in others)
    return not lists_every_subset and not all(map(_NUMBERED.fullmatch, names))


def _by_position(names: list[str], classes: Classes | None) -> tuple[Array, Classes]:
    n_classes = len(classes) if classes else (len(names) + 1).bit_length() - 1
    if len(names) not in (2**n_classes, 2**n_classes - 1) or len(names) < 3:
        raise InputError(
            f"These {len(names)} columns do not name sets, and are not every subset of some classes either. "
            "Name them as in {a, b} or a|b, or give all 4, 8, 16… subsets in binary order."
        )
    focal = power_set(n_classes)[-len(names) :]
    singles = [_bare(name) for name, members in zip(names, focal, strict=True) if members.sum() == 1]
    are_names = not all(map(_NUMBERED.fullmatch, singles))
    return focal, classes or (tuple(singles) if are_names else tuple(range(n_classes)))
