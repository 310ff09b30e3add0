"""What a value belongs to, and what becomes of it when that changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from credal_lab.settings.values import Texts

C = TypeVar("C")


class Carried(NamedTuple):
    """What is left of a value, and whether that is all of it."""

    texts: Texts | None
    whole: bool


LOST = Carried(None, whole=False)
Carry = Callable[[Texts, Texts, Texts], Carried]


def _lose(texts: Texts, before: Texts, now: Texts) -> Carried:
    return LOST


@dataclass(frozen=True)
class Owner(Generic[C]):
    """what: completes "it was set for …". names: those of the owners now, given the context that it `reads`.

    carry: takes a value with its owners' names, before and now, and rewrites it for the new ones.
    """

    what: str
    reads: type[C]
    names: Callable[[C], Sequence[str]]
    carry: Carry = _lose


def by_name(prefix: str = "") -> Carry:
    """For values that list positions, counted from 1 after `prefix`: each moves to where its name now is."""

    def carry(texts: Texts, before: Texts, now: Texts) -> Carried:
        names = {f"{prefix}{position}": name for position, name in enumerate(before, 1)}
        keys = {name: f"{prefix}{position}" for position, name in enumerate(now, 1)}
        moved = [keys.get(names[text]) if text in names else text for text in texts]
        kept = tuple(key for key in moved if key is not None)
        return Carried(kept or None, whole=len(kept) == len(texts))

    return carry
