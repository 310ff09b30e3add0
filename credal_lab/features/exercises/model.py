"""What an exercise is made of. The app, the printable page and the LaTeX all show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Table:
    """The first row and the first column are headings."""

    caption: str
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Box:
    """One thing to find: a number, or one of the `options`. Its `working` is one line that ends in it."""

    label: str
    expected: Fraction | str
    working: str
    options: Sequence[str] = ()

    @property
    def number(self) -> Fraction:
        return Fraction(self.expected)


@dataclass(frozen=True)
class Step:
    """The hint gives the method and no result. The table, if any, opens the working."""

    prompt: str
    hint: str
    boxes: Sequence[Box]
    table: Table | None = None


@dataclass(frozen=True)
class Exercise:
    story: str
    given: Sequence[Table]
    steps: Sequence[Step]
