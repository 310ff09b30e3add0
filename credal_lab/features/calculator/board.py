"""The blackboard on which a rule is worked out: tables of products, and lines of arithmetic."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evcore.belief.masses import Masses

# A set is a number whose bits mark its answers, so 0 is ∅, & intersects and | unites.
MassFunction = dict[int, float]
Terms = dict[int, list[float]]

EMPTY = 0
_LEAST_WRITTEN_OUT = 1e-9
_MOST_TERMS = 16
_MOST_CELLS = 7000


@dataclass(frozen=True)
class Step:
    """A table of products. Each entry is a set's name and its mass; "∅" marks conflict."""

    title: str
    rows: list[tuple[str, float]]
    columns: list[tuple[str, float]]
    cells: list[list[tuple[str, float]]]
    operation: str  # The sign in the corner.


def decimal(number: float) -> str:
    """Six significant digits, written out: 0.000001, not 1e-06. A model's masses can be too small for it."""
    if 0 < abs(number) < _LEAST_WRITTEN_OUT:
        return f"{number:.6g}"
    return np.format_float_positional(number, precision=6, fractional=False, trim="-")


class UndefinedError(Exception):
    """The rule has no answer for these sources."""


@dataclass
class Board:
    answers: Sequence[Hashable]
    written: list[Step | str] = field(default_factory=list)

    @property
    def frame(self) -> int:
        return 2 ** len(self.answers) - 1

    def name(self, subset: int) -> str:
        members = [str(answer) for k, answer in enumerate(self.answers) if subset >> k & 1]
        return f"{{{', '.join(members)}}}" if members else "∅"

    def write(self, item: Step | str) -> None:
        if isinstance(item, Step) and (n_cells := len(item.rows) * len(item.columns)) > _MOST_CELLS:
            item = f"{item.title}: that table has {n_cells:,} cells, which are too many to show."
        self.written.append(item)

    def entries(self, masses: MassFunction) -> list[tuple[str, float]]:
        return [(self.name(subset), masses[subset]) for subset in in_order(masses)]

    def listed(self, symbol: str, values: dict[int, float]) -> str:
        return "; ".join(f"{symbol}({name}) = {decimal(value)}" for name, value in self.entries(values))

    def add_up(self, terms: Terms) -> MassFunction:
        """Write each set's sum on a line of its own."""
        for subset in in_order(terms):
            self.write(f"{self.name(subset)}: {sum_of(terms[subset])}")
        return {subset: total for subset in terms if (total := math.fsum(terms[subset]))}


def mass_function(masses: Masses) -> MassFunction:
    subsets = (sum(1 << k for k in np.flatnonzero(members).tolist()) for members in masses.focal)
    return {subset: mass for subset, mass in zip(subsets, masses.values[0].tolist(), strict=True) if mass}


def in_order(subsets: Iterable[int]) -> list[int]:
    return sorted(subsets, key=lambda subset: (subset.bit_count(), subset))


def sum_of(terms: Sequence[float]) -> str:
    total = decimal(math.fsum(terms))
    if len(terms) > _MOST_TERMS:
        return f"the sum of {len(terms):,} terms = {total}"
    return f"{' + '.join(map(decimal, terms))} = {total}" if len(terms) > 1 else total


def product_of(factors: Iterable[float]) -> str:
    return " × ".join(map(decimal, factors))
