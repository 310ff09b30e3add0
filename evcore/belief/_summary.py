"""Masses in one short line, however many rows, sets and classes they have."""

from collections.abc import Hashable, Sequence

import numpy as np

from evcore._utils.types import Array

_NAMES_SHOWN = 6


def summary(values: Array, focal: Array, classes: Sequence[Hashable]) -> str:
    if len(values) != 1:
        names = _first_few([repr(name) for name in classes], len(classes))
        return f"<{len(values)} mass functions on [{names}], {len(focal)} focal sets>"
    masses = values[0]
    n_sets = int(np.count_nonzero(masses))
    heaviest = np.argsort(-masses, kind="stable")[: min(n_sets, _NAMES_SHOWN)]
    parts = [f"{_short_name(focal[j], classes)}: {masses[j]:.4g}" for j in sorted(heaviest)]
    return f"<Masses {_first_few(parts, n_sets)}>"


def _short_name(members: Array, classes: Sequence[Hashable]) -> str:
    names = [str(classes[k]) for k in np.flatnonzero(members).tolist()]
    return "{" + _first_few(names, len(names)) + "}" if names else "∅"


def _first_few(names: list[str], total: int) -> str:
    rest = [f"… {total - _NAMES_SHOWN} more"] if total > _NAMES_SHOWN else []
    return ", ".join(names[:_NAMES_SHOWN] + rest)
