"""The names shown for classes or clusters, and for sets of them."""

from collections.abc import Sequence

import numpy as np

from evcore._utils.types import Array
from evcore.evaluation.rows import SMALL_SET

MAX_RENAMED = 20


def usual_name(number: int | str) -> str:
    return f"Cluster {number}"


def set_label(members: Array, titles: Sequence[str], noun: str, plausibility: Array | None = None) -> str:
    """Short, for a picture. A large set goes by its most plausible member; tables list them all."""
    positions = np.flatnonzero(members).tolist()
    names = [titles[k] for k in positions]
    if members.all() and len(names) > 1:
        return f"any {noun}"
    if len(names) > SMALL_SET:
        first = 0 if plausibility is None else plausibility[positions].argmax()
        return f"{names[first]} or {len(names) - 1} others"
    if names == [usual_name(k + 1) for k in positions]:
        names[1:] = [str(k + 1) for k in positions[1:]]
    return " or ".join(names)


def distinct_titles(typed: tuple[str, ...], usual: tuple[str, ...]) -> tuple[str, ...]:
    """Of two with one name, the later goes back to its usual name, unless that name is its own."""
    titles = list(typed)
    while clashing := [k for k, title in enumerate(titles) if title != usual[k] and titles.count(title) > 1]:
        titles[clashing[-1]] = usual[clashing[-1]]
    return tuple(titles)
