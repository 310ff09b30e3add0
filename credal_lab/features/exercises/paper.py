"""Exact arithmetic on masses, written as on paper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from credal_lab.features.calculator.board import decimal
from credal_lab.features.exercises.model import Box, Table

# As in the calculator's working, a set is a number whose bits mark its answers.
MassFunction = dict[int, Fraction]
EMPTY = 0
_LARGEST_DENOMINATOR = 40


@dataclass(frozen=True)
class Frame:
    answers: Sequence[str]

    @property
    def whole(self) -> int:
        return 2 ** len(self.answers) - 1

    @property
    def singletons(self) -> dict[str, int]:
        return {answer: 1 << position for position, answer in enumerate(self.answers)}

    @property
    def sentence(self) -> str:
        return f"Exactly one answer in Ω = {{{', '.join(self.answers)}}} is true."

    def of_size(self, size: int) -> list[int]:
        return [subset for subset in range(self.whole) if subset.bit_count() == size]

    def in_order(self, subsets: Iterable[int]) -> list[int]:
        return sorted(sorted(subsets), key=int.bit_count)

    def members(self, subset: int) -> list[str]:
        return [answer for answer, single in self.singletons.items() if single & subset]

    def name(self, subset: int) -> str:
        return {EMPTY: "∅", self.whole: "Ω"}.get(subset, f"{{{', '.join(self.members(subset))}}}")

    def table(self, caption: str, masses: MassFunction, hidden: int | None = None) -> Table:
        rows = [[self.name(key), "?" if key == hidden else written(mass)] for key, mass in masses.items()]
        return Table(caption, [["set", "mass"], *rows])

    def belief(self, masses: MassFunction, subset: int) -> Box:
        inside = [mass for focal, mass in masses.items() if focal & subset == focal]
        return added(f"bel({self.name(subset)})", inside)

    def plausibility(self, masses: MassFunction, subset: int) -> Box:
        meeting = [mass for focal, mass in masses.items() if focal & subset]
        return added(f"pl({self.name(subset)})", meeting)


def is_short_decimal(number: Fraction) -> bool:
    return 1000 % number.denominator == 0


def is_pleasant(number: Fraction) -> bool:
    return is_short_decimal(number) or number.denominator <= _LARGEST_DENOMINATOR


def written(number: Fraction) -> str:
    return decimal(float(number)) if is_short_decimal(number) else str(number)


def worked(label: str, arithmetic: str, result: Fraction, as_fraction: bool = False) -> Box:
    sides = [label, arithmetic, str(result) if as_fraction else written(result)]
    return Box(label, result, " = ".join(dict.fromkeys(filter(None, sides))))


def added(label: str, terms: Sequence[Fraction]) -> Box:
    return worked(label, " + ".join(map(written, terms)), sum(terms, Fraction()))


def weighted(label: str, pairs: Sequence[tuple[Fraction, Fraction]]) -> Box:
    products = " + ".join(f"{written(left)} × {written(right)}" for left, right in pairs)
    return worked(label, products, sum((left * right for left, right in pairs), Fraction()))
