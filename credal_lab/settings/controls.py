"""The kinds of control. A declaration draws nothing and holds no value.

A default, a range or a list of options is either fixed, or a function of the `Settings` that it is read from.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from credal_lab.settings.owners import Owner
from credal_lab.settings.values import Texts, encode

T = TypeVar("T")
N = TypeVar("N", int, float)
Varying: TypeAlias = T | Callable[[Any], T]
_LONGEST_NAME = 200
_MAX_LISTED = 12


def current(varying: Varying[T], settings: Any) -> T:
    return varying(settings) if callable(varying) else varying


@dataclass(frozen=True, eq=False)
class Control(Generic[T]):
    """One setting, under its link key.

    when: whether it has any effect, given the other settings. owner: what its value belongs to.
    place: beside the picture, folded away, under the picture, or nowhere because the page sets it otherwise.
    private: made of the user's data, so kept out of links to an upload.
    about_a_row: it singles out a row, so it stays out of whatever must hold none.
    selects: giving any value, even the default, has an effect.
    automatic: until it is set, each fit chooses its own value, and the default only shows what that is here.
    family: the pattern of its `Family`'s keys.
    """

    key: str
    label: str
    help: str
    _: KW_ONLY
    default: Varying[T]
    when: Varying[bool] = True
    owner: Owner | None = None
    place: Literal["side", "fold", "below", "nowhere"] = "side"
    private: bool = False
    about_a_row: bool = False
    selects: bool = False
    automatic: bool = False
    family: str = ""

    def parse(self, texts: Texts, settings: Any) -> T:
        """The value. A ValueError says what is allowed."""
        raise NotImplementedError

    def check_form(self, texts: Texts) -> None:
        """Refuse what no data or other setting could make usable."""

    def strays(self, texts: Texts, settings: Any) -> Texts:
        """The parts of a usable value that apply to nothing here."""
        return ()

    def describe(self, value: T, settings: Any) -> str:
        """The value for a reader; blank if it is not worth listing."""
        return ", ".join(encode(value))

    def only_when(self, condition: Callable[[Any], bool]) -> Self:
        return replace(self, when=lambda settings: condition(settings) and current(self.when, settings))

    def claims(self, key: str) -> bool:
        return key == self.key

    def members(self, settings: Any) -> "list[Control[T]]":
        return [self]


@dataclass(frozen=True, eq=False, kw_only=True)
class Slider(Control[N]):
    """`allowed` widens what may be typed or linked beyond the slider's ends. `typed` asks for a box."""

    low: Varying[N]
    high: Varying[N]
    step: N | None = None
    allowed: tuple[N, N] | None = None
    typed: bool = False

    def ends(self, settings: Any) -> tuple[N, N]:
        return current(self.low, settings), current(self.high, settings)

    def limits(self, settings: Any) -> tuple[N, N]:
        return self.allowed or self.ends(settings)

    def check_form(self, texts: Texts) -> None:
        try:
            float(texts[-1])
        except ValueError:
            raise ValueError("a number") from None

    def _number(self, texts: Texts, settings: Any) -> float | None:
        least, most = self.limits(settings)
        try:
            number = float(texts[-1])
        except ValueError:
            return None
        return number if least <= number <= most else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Whole(Slider[int]):
    def parse(self, texts: Texts, settings: Any) -> int:
        number = self._number(texts, settings)
        if number is None or number % 1:
            raise ValueError("a whole number from {:,} to {:,}".format(*self.limits(settings)))
        return int(number)


@dataclass(frozen=True, eq=False, kw_only=True)
class Number(Slider[float]):
    """With `log`, the slider spans orders of magnitude, and any positive value may be typed.

    If `allowed` starts at 0, such a slider does too. With `may_be_blank`, NaN stands for an empty box.
    """

    log: bool = False
    may_be_blank: bool = False

    def limits(self, settings: Any) -> tuple[float, float]:
        return (1e-100, 1e100) if self.log and not self.allowed else super().limits(settings)

    def parse(self, texts: Texts, settings: Any) -> float:
        number = self._number(texts, settings)
        if number is not None:
            return number
        if self.may_be_blank and texts[-1] == "nan":
            return math.nan
        if self.log and not self.allowed:
            raise ValueError("a number above 0")
        raise ValueError("a number from {:g} to {:g}".format(*self.limits(settings)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Flag(Control[bool]):
    def parse(self, texts: Texts, settings: Any) -> bool:
        word = texts[-1].lower()
        if word not in ("0", "1", "false", "true"):
            raise ValueError("0 or 1")
        return word in ("1", "true")

    def check_form(self, texts: Texts) -> None:
        self.parse(texts, None)

    def describe(self, value: bool, settings: Any) -> str:
        return "yes" if value else "no"


@dataclass(frozen=True, eq=False, kw_only=True)
class Text(Control[str]):
    def parse(self, texts: Texts, settings: Any) -> str:
        return texts[-1]


class Thresholds(Text):
    def parse(self, texts: Texts, settings: Any) -> str:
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
class Listing(Control[T]):
    """`options` maps short stable keys to labels."""

    options: Varying[Mapping[str, str]]

    def offered(self, settings: Any) -> Mapping[str, str]:
        return current(self.options, settings)

    def _keys(self, settings: Any) -> str:
        keys = list(self.offered(settings))
        return ", ".join([*keys[:_MAX_LISTED], *["…"] * (len(keys) > _MAX_LISTED)])


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Listing[str]):
    def parse(self, texts: Texts, settings: Any) -> str:
        if texts[-1] not in self.offered(settings):
            raise ValueError(f"one of the options on offer here ({self._keys(settings)})")
        return texts[-1]

    def describe(self, value: str, settings: Any) -> str:
        return self.offered(settings)[value]


@dataclass(frozen=True, eq=False, kw_only=True)
class Choices(Listing[Sequence[str]]):
    """`barred` lists keys that another setting has taken; they are passed over without spoiling the rest."""

    at_most: Varying[int | None] = None
    barred: Varying[Sequence[str]] = ()

    def parse(self, texts: Texts, settings: Any) -> list[str]:
        barred = current(self.barred, settings)
        keys = [text for text in dict.fromkeys(texts) if text and text not in barred]
        too_many = len(keys) > (current(self.at_most, settings) or math.inf)
        if too_many or not set(keys) <= set(self.offered(settings)):
            raise ValueError(f"among the options on offer here ({self._keys(settings)})")
        return keys

    def describe(self, value: Sequence[str], settings: Any) -> str:
        options = self.offered(settings)
        return ", ".join(options[key] for key in value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Names(Listing[Mapping[str, str]]):
    """A typed name for each option, held as "key:name"."""

    def parse(self, texts: Texts, settings: Any) -> dict[str, str]:
        names = dict(current(self.default, settings))
        for text in texts:
            keys = [key for key in names if text.startswith(f"{key}:")]
            if keys:
                key = max(keys, key=len)
                words = text.removeprefix(f"{key}:").split()
                names[key] = " ".join(words)[:_LONGEST_NAME]
        return names

    def strays(self, texts: Texts, settings: Any) -> Texts:
        openings = tuple(f"{key}:" for key in current(self.default, settings))
        return tuple(text for text in texts if text and not text.startswith(openings))

    def describe(self, value: Mapping[str, str], settings: Any) -> str:
        usual = current(self.default, settings)
        labels = self.offered(settings)
        return "; ".join(
            f"{labels[key]}: {name or '(blank)'}" for key, name in value.items() if name != usual[key]
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Family(Generic[T]):
    """Controls whose number depends on the data, such as one γ for each class.

    `key` shows the form of their keys, and `pattern` matches them. Each member's owner tells it from the
    others, so its value follows it to a new position.
    """

    key: str
    pattern: str
    label: str
    make: Callable[[Any], Sequence[Control[T]]]
    private: bool = False

    def claims(self, key: str) -> bool:
        return re.fullmatch(self.pattern, key) is not None

    def members(self, settings: Any) -> list[Control[T]]:
        return [replace(member, family=self.pattern, private=self.private) for member in self.make(settings)]


Declared = Control[Any] | Family[Any]
