"""Focal sets as boolean rows: one row a subset, one column a class."""

from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np

from evcore._utils.types import Array
from evcore.errors import TooLargeError

MAX_POWER_SET_CLASSES = 16
MAX_FOCAL_SETS = 2**MAX_POWER_SET_CLASSES


def power_set(n_classes: int) -> Array:
    """Every subset in binary order: ∅, {0}, {1}, {0, 1}, {2}, …"""
    if n_classes > MAX_POWER_SET_CLASSES:
        raise TooLargeError(
            f"Listing every subset of {n_classes} classes is too costly: the limit is "
            f"{MAX_POWER_SET_CLASSES} classes. Use fewer classes, or a form that needs only some subsets."
        )
    return (np.arange(2**n_classes)[:, None] >> np.arange(n_classes) & 1).astype(bool)


def binary_positions(focal: Array) -> Array:
    """Where each focal set stands in `power_set`."""
    return focal @ (1 << np.arange(focal.shape[1]))


def singletons_and_frame(n_classes: int) -> Array:
    singletons = np.eye(n_classes, dtype=bool)
    return singletons if n_classes == 1 else np.vstack([singletons, np.ones(n_classes, dtype=bool)])


def family(n_classes: int, pairs: Sequence[tuple[int, int]] = ()) -> Array:
    """∅, the singletons, the given pairs and Ω."""
    simple = singletons_and_frame(n_classes)
    paired = np.zeros((len(pairs) if n_classes > 2 else 0, n_classes), dtype=bool)
    for row, pair in zip(paired, pairs, strict=False):
        row[list(pair)] = True
    return np.vstack([np.zeros(n_classes, dtype=bool), simple[:n_classes], paired, simple[n_classes:]])


def all_pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(n_classes), 2))


def distinct(focal: Array) -> tuple[Array, Array]:
    """The distinct rows in binary order, and the position of each given row among them."""
    packed = np.ascontiguousarray(np.packbits(focal[:, ::-1], axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return focal[first], position


def overlap_sizes(left: Array, right: Array) -> Array:
    """|A ∩ B| for each A of `left` and B of `right`."""
    return left.astype(np.float32) @ right.T.astype(np.float32)


def contained(left: Array, right: Array) -> Array:
    """Whether A ⊆ B, for each A of `left` and B of `right`."""
    return overlap_sizes(left, ~right) == 0


def subset_name(members: Array, classes: Sequence[Hashable]) -> str:
    if not members.any():
        return "∅"
    return "{" + ", ".join(str(classes[k]) for k in np.flatnonzero(members).tolist()) + "}"


def sum_over(values: Array, relation: str, *, inverse: bool = False) -> Array:
    """Sum columns in binary order over each set's "subsets" or "supersets", or undo that (Möbius)."""
    result = np.array(values, dtype=float, order="C")
    source, target = (0, 1) if relation == "subsets" else (1, 0)
    for bit in range(result.shape[1].bit_length() - 1):
        halves = result.reshape(len(result), result.shape[1] >> (bit + 1), 2, 1 << bit)
        halves[:, :, target] += -halves[:, :, source] if inverse else halves[:, :, source]
    return result
