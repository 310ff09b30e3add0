"""Checks on what a user gives as masses, sets, classes and rates."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from evcore._utils.types import Array
from evcore.belief import focal as sets
from evcore.errors import InputError

SUM_TOLERANCE = 1e-6
ROUNDING = 1e-9

# One class, or a collection of classes. The empty subset is ().
Subset = Hashable | Iterable[Hashable]


def plain_names(classes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    return tuple(name.item() if isinstance(name, np.generic) else name for name in classes)


def as_numbers(given: ArrayLike, what: str) -> Array:
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers, in rows of equal length.") from error


def _listed(subset: Subset) -> list[Hashable]:
    return [subset] if isinstance(subset, str) or not isinstance(subset, Iterable) else list(subset)


def checked_parts(parts: Mapping[Hashable, Subset]) -> dict[Hashable, list[Hashable]]:
    listed = {name: _listed(part) for name, part in parts.items()} if isinstance(parts, Mapping) else {}
    if not listed or not all(listed.values()):
        raise InputError('Give each coarse class its fine ones, as in {"ill": ["flu", "cold"]}.', "parts")
    return listed


def members_among(subset: Subset, classes: tuple[Hashable, ...]) -> Array:
    names = _listed(subset)
    for name in names:
        if name not in classes:
            raise InputError(f"{name!r} is not a class. Choose among {list(classes)}.")
    return np.array([name in names for name in classes])


def checked_rates(given: ArrayLike, count: int, unit: str) -> Array:
    rates = as_numbers(given, "discount rates")
    if rates.shape not in ((), (count,)) or not ((rates >= 0) & (rates <= 1)).all():
        raise InputError(f"A discount rate lies between 0 and 1. Give one rate, or one for each {unit}.")
    return np.broadcast_to(rates, count)


def checked_classes(classes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    names = () if isinstance(classes, str) or not isinstance(classes, Iterable) else plain_names(classes)
    if not names or len(set(names)) < len(names):
        raise InputError(f"The classes must be a list of one or more different names, not {classes!r}.")
    return names


def checked_focal(given: ArrayLike, n_classes: int) -> Array:
    focal = as_numbers(given, "focal sets")
    if focal.ndim != 2 or focal.shape[1] != n_classes or not len(focal) or not np.isin(focal, (0, 1)).all():
        raise InputError(f"Give one or more focal sets, each as a row of {n_classes} booleans, one a class.")
    if len(sets.distinct(focal.astype(bool))[0]) < len(focal):
        raise InputError("A focal set is listed twice. Add its masses together.")
    return focal.astype(bool)


def checked_values(given: ArrayLike, n_sets: int) -> Array:
    values = np.atleast_2d(as_numbers(given, "masses"))
    if values.shape[1:] != (n_sets,):
        raise InputError(f"Each row of masses needs {n_sets} numbers, one for each focal set.")
    if not np.isfinite(values).all() or (values < -ROUNDING).any():
        raise InputError("A mass is negative or missing. Each must be a number between 0 and 1.")
    totals = values.sum(axis=1)
    if (wrong := np.flatnonzero(np.abs(totals - 1) > SUM_TOLERANCE)).size:
        where = f" of row {wrong[0]}" if len(values) > 1 else ""
        total = totals[wrong[0]]
        remedy = (
            "Lower one of them." if total > 1 else "Give the rest to the whole frame: it means “unknown”."
        )
        raise InputError(f"The masses{where} add up to {total:.8g}, not 1. {remedy}")
    return np.clip(values, 0, 1)
