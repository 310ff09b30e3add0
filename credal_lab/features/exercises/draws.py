"""Random choices that a seed repeats on every version of Python, and the refusal of poor ones."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import TypeVar

from credal_lab.features.exercises.model import Box
from credal_lab.features.exercises.paper import Frame, MassFunction

T = TypeVar("T")


class Unsuitable(Exception):
    """These draws make a poor exercise, so others are drawn."""


def require(condition: bool) -> None:
    if not condition:
        raise Unsuitable


def winner(
    label: str, options: Sequence[str], scores: Sequence[Box], best: Callable[..., Fraction], reason: str
) -> Box:
    """The choice of the option with the `best` score. Any tie is unsuitable."""
    numbers = [score.number for score in scores]
    require(len(set(numbers)) == len(numbers))
    chosen = options[numbers.index(best(numbers))]
    return Box(label, chosen, f"{label}, with {reason}: {chosen}", options)


class Draws:
    """Python promises to keep the sequence of `random()`, but not that of `choice` or `shuffle`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._random = Random(seed).random

    def some(self, items: Iterable[T], count: int) -> list[T]:
        """Different items, in a random order."""
        left = list(items)
        return [left.pop(int(self._random() * len(left))) for _ in range(count)]

    def one(self, items: Iterable[T]) -> T:
        return self.some(items, 1)[0]

    def masses(self, frame: Frame, n_sets: int, parts: int) -> MassFunction:
        """On `n_sets` sets, of which Ω is the last. Each mass is a multiple of 1 / `parts`."""
        subsets = frame.in_order([*self.some(range(1, frame.whole), n_sets - 1), frame.whole])
        cuts = [0, *sorted(self.some(range(1, parts), n_sets - 1)), parts]
        masses = [Fraction(end - start, parts) for start, end in pairwise(cuts)]
        return dict(zip(subsets, masses, strict=True))
