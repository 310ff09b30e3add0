"""The kinds of control."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from credal_lab.settings.context import C, Context, Control, Varying
from credal_lab.settings.values import Texts

T = TypeVar("T")
N = TypeVar("N", int, float)
_LONGEST_NAME = 200
_MAX_LISTED = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Slider(Control[N, C]):
    """`allowed` widens what may be typed or linked beyond the slider's ends. `typed` asks for a box."""

    low: Varying[N, C]
    high: Varying[N, C]
    step: N | None = None
    allowed: tuple[N, N] | None = None
    typed: bool = False

    def ends(self, context: Context) -> tuple[N, N]:
        return self.current(self.low, context), self.current(self.high, context)

    def limits(self, context: Context) -> tuple[N, N]:
        return self.allowed or self.ends(context)

    def check_form(self, texts: Texts) -> None:
        try:
            float(texts[-1])
        except ValueError:
            raise ValueError("a number") from None

    def _number(self, texts: Texts, context: Context) -> float | None:
        least, most = self.limits(context)
        try:
            number = float(texts[-1])
        except ValueError:
            return None
        return number if least <= number <= most else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Whole(Slider[int, C]):
    def parse(self, texts: Texts, context: Context) -> int:
        number = self._number(texts, context)
        if number is None or number % 1:
            raise ValueError("a whole number from {:,} to {:,}".format(*self.limits(context)))
        return int(number)


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(Slider[float, C]):
    """With `log`, the slider spans orders of magnitude, and any positive value may be typed.

    If `allowed` starts at 0, such a slider does too. With `may_be_blank`, NaN stands for an empty box.
    """

    log: bool = False
    may_be_blank: bool = False

    def limits(self, context: Context) -> tuple[float, float]:
        return (1e-100, 1e100) if self.log and not self.allowed else super().limits(context)

    def parse(self, texts: Texts, context: Context) -> float:
        number = self._number(texts, context)
        if number is not None:
            return number
        if self.may_be_blank and texts[-1] == "nan":
            return math.nan
        if self.log and not self.allowed:
            raise ValueError("a number above 0")
        raise ValueError("a number from {:g} to {:g}".format(*self.limits(context)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Flag(Control[bool, C]):
    def parse(self, texts: Texts, context: Context) -> bool:
        word = texts[-1].lower()
        if word not in ("0", "1", "false", "true"):
            raise ValueError("0 or 1")
        return word in ("1", "true")

    def check_form(self, texts: Texts) -> None:
        self.parse(texts, Context.of())

    def describe(self, value: bool, context: Context) -> str:
        return "yes" if value else "no"


@dataclass(frozen=True, eq=False, kw_only=True)
class Text(Control[str, C]):
    def parse(self, texts: Texts, context: Context) -> str:
        return texts[-1]


class Thresholds(Text[C]):
    # Stands for thresholds that a link has withheld.
    WITHHELD = "?"

    def parse(self, texts: Texts, context: Context) -> str:
        if texts[-1] != self.WITHHELD:
            self.numbers(texts[-1])
        return texts[-1]

    @staticmethod
    def numbers(text: str) -> list[float]:
        words = re.sub(r",(?=\s)|;", " ", text.replace("−", "-")).split()
        # 2,5 alone could be one threshold or two.
        if not all(re.fullmatch(r"-?(\d{1,99}\.?\d*|\.\d+)", word) for word in words):
            raise ValueError("numbers with a decimal point, parted by semicolons, such as 18.5; 25")
        return [float(word) for word in words]


@dataclass(frozen=True, eq=False, kw_only=True)
class Listing(Control[T, C]):
    """`options` maps short stable keys to labels."""

    options: Varying[Mapping[str, str], C]

    def offered(self, context: Context) -> Mapping[str, str]:
        return self.current(self.options, context)

    def _keys(self, context: Context) -> str:
        keys = list(self.offered(context))
        return ", ".join([*keys[:_MAX_LISTED], *["…"] * (len(keys) > _MAX_LISTED)])


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Listing[str, C]):
    """takes_others: a value that is not on offer may be typed."""

    takes_others: bool = False

    def parse(self, texts: Texts, context: Context) -> str:
        if texts[-1] not in self.offered(context):
            raise ValueError(f"one of the options on offer here ({self._keys(context)})")
        return texts[-1]

    def describe(self, value: str, context: Context) -> str:
        return self.offered(context)[value]


@dataclass(frozen=True, eq=False, kw_only=True)
class Choices(Listing[Sequence[str], C]):
    """`barred` lists keys that another setting has taken; they are passed over without spoiling the rest."""

    at_most: Varying[int | None, C] = None
    barred: Varying[Sequence[str], C] = ()

    def parse(self, texts: Texts, context: Context) -> list[str]:
        barred = self.current(self.barred, context)
        keys = [text for text in dict.fromkeys(texts) if text and text not in barred]
        too_many = len(keys) > (self.current(self.at_most, context) or math.inf)
        if too_many or not set(keys) <= set(self.offered(context)):
            raise ValueError(f"among the options on offer here ({self._keys(context)})")
        return keys

    def describe(self, value: Sequence[str], context: Context) -> str:
        options = self.offered(context)
        return ", ".join(options[key] for key in value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Names(Listing[Mapping[str, str], C]):
    """A typed name for each option, held as "key:name"."""

    def parse(self, texts: Texts, context: Context) -> dict[str, str]:
        names = dict(self.current(self.default, context))
        for text in texts:
            keys = [key for key in names if text.startswith(f"{key}:")]
            if keys:
                key = max(keys, key=len)
                words = text.removeprefix(f"{key}:").split()
                names[key] = " ".join(words)[:_LONGEST_NAME]
        return names

    def strays(self, texts: Texts, context: Context) -> Texts:
        openings = tuple(f"{key}:" for key in self.current(self.default, context))
        return tuple(text for text in texts if text and not text.startswith(openings))

    def describe(self, value: Mapping[str, str], context: Context) -> str:
        usual = self.current(self.default, context)
        labels = self.offered(context)
        return "; ".join(
            f"{labels[key]}: {name or '(blank)'}" for key, name in value.items() if name != usual[key]
        )
