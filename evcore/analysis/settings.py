"""Settings, each described once.

Code that needs a setting asks a `Form` for it, giving its range and help on the spot. The app's controls,
links, saved files, reports and scripts all follow from what was asked. Settings are held as text, exactly
as they stand in a link.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from evcore._types import Array
from evcore.errors import InputError

Given = dict[str, list[str]]
_NICE = (1, 1.1, 1.2, 1.3, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 2.7, 3, 3.3, 3.6, 4, 4.5, 5, 5.5, 6, 6.5, 7, 8, 9)
_MAX_TEXT = 200


def encode(value: Any) -> list[str]:
    """A setting's value as link text. Floats survive to the last digit."""
    if isinstance(value, Mapping):
        return [f"{key}:{name}" for key, name in value.items()]
    if isinstance(value, list | tuple | np.ndarray):
        return [text for item in value for text in encode(item)] or [""]
    if isinstance(value, bool):
        return [str(int(value))]
    return [repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)]


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def nice_steps(low: float, high: float) -> list[float]:
    """Round numbers spread evenly in ratio, for a slider that spans orders of magnitude."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [
        step for decade in decades for nice in _NICE if low <= (step := float(f"{nice}e{decade}")) <= high
    ]


@dataclass(frozen=True)
class Control:
    """folded: rarely needed. private: made of the user's data, so kept out of links to an upload.
    follows_data: meaningless once the features or their scale change."""

    key: str
    label: str
    help: str
    default: Any
    _: KW_ONLY
    folded: bool = False
    private: bool = False
    follows_data: bool = False

    def parse(self, texts: Sequence[str]) -> Any:
        """The value; a ValueError says what is allowed."""
        raise NotImplementedError

    def describe(self, value: Any) -> str:
        return ", ".join(encode(value))


@dataclass(frozen=True)
class Number(Control):
    """A slider, whole if `low` is an int. `allowed` widens what may be typed or linked."""

    low: float
    high: float
    step: float | None = None
    log: bool = False
    allowed: tuple[float, float] | None = None
    typed: bool = False

    @property
    def limits(self) -> tuple[float, float]:
        return self.allowed or ((1e-100, 1e100) if self.log else (self.low, self.high))

    def parse(self, texts: Sequence[str]) -> float:
        whole, (least, most) = isinstance(self.low, int), self.limits
        try:
            value = float(texts[-1])
        except ValueError:
            value = math.nan
        if not least <= value <= most or (whole and value % 1):
            extent = "above 0" if self.log and not self.allowed else f"from {least:g} to {most:g}"
            raise ValueError(f"a {'whole ' * whole}number {extent}")
        return int(value) if whole else value


@dataclass(frozen=True)
class Flag(Control):
    def parse(self, texts: Sequence[str]) -> bool:
        if texts[-1].lower() not in ("0", "1", "false", "true"):
            raise ValueError("0 or 1")
        return texts[-1].lower() in ("1", "true")

    def describe(self, value: Any) -> str:
        return "yes" if value else "no"


@dataclass(frozen=True)
class Choice(Control):
    """`options` maps short stable keys to labels."""

    options: Mapping[str, str]

    def parse(self, texts: Sequence[str]) -> Any:
        if texts[-1] not in self.options:
            raise ValueError("one of the options on offer here")
        return texts[-1]

    def describe(self, value: Any) -> str:
        return self.options[value]


@dataclass(frozen=True)
class Choices(Choice):
    at_most: int | None = None
    # Keys that another setting has taken; they are dropped without spoiling the rest.
    barred: Sequence[str] = ()

    def parse(self, texts: Sequence[str]) -> list[str]:
        keys = list(dict.fromkeys(text for text in texts if text and text not in self.barred))
        if not set(keys) <= set(self.options) or len(keys) > (self.at_most or math.inf):
            raise ValueError("among the options on offer here")
        return keys

    def describe(self, value: Any) -> str:
        return ", ".join(self.options[key] for key in value)


@dataclass(frozen=True)
class Text(Control):
    def parse(self, texts: Sequence[str]) -> str:
        return texts[-1]


@dataclass(frozen=True)
class Names(Control):
    """A name for each key of `items`, which maps keys to labels.

    They are held as "key:name", not by position, so that no name slips onto another class when one is added.
    """

    items: Mapping[str, str]

    def parse(self, texts: Sequence[str]) -> dict[str, str]:
        names = dict(self.default)
        for text in texts:
            if keys := [key for key in self.items if text.startswith(f"{key}:")]:
                key = max(keys, key=len)
                names[key] = " ".join(text[len(key) + 1 :].split())[:_MAX_TEXT]
        return names

    def describe(self, value: Any) -> str:
        return "; ".join(
            f"{key}: {name or '(blank)'}" for key, name in value.items() if name != self.default[key]
        )


@dataclass(frozen=True)
class Grid(Control):
    """An editable table of numbers. Cells stay as typed, so that 1/3 is exact and a slip can be mended."""

    rows: Sequence[str]
    columns: Sequence[str]

    def parse(self, texts: Sequence[str]) -> list[list[str]]:
        if len(texts) != len(self.rows) * len(self.columns):
            raise ValueError(f"a table of {len(self.rows)} × {len(self.columns)} numbers")
        return np.reshape(texts, (len(self.rows), -1)).tolist()

    def numbers(self, cells: list[list[str]]) -> Array:
        """A blank is 0; a decimal comma, a fraction and a percentage are all understood."""
        values = np.zeros((len(self.rows), len(self.columns)))
        for i, j in np.ndindex(values.shape):
            text = cells[i][j].strip().replace(",", ".").replace("−", "-") or "0"
            top, _, bottom = text.replace("%", "/100").partition("/")
            try:
                values[i, j] = np.asarray_chkfinite(float(top) / float(bottom or 1))
            except (ValueError, ZeroDivisionError):
                where = f"{self.columns[j]}, {self.rows[i]}"
                raise InputError(f"{where}: “{cells[i][j]}” is not a number. Type 0.25 or 1/4.") from None
        return values


def seed_control(key: str = "seed") -> Number:
    help_ = "Fixes the random draws, so that the same settings always give the same result."
    return Number(key, "Random seed", help_, 0, 0, 2**31 - 1, typed=True, folded=True)


class Form:
    """Answers each request for a setting: from `given`, else from `presets`, else with the default.

    asked: every control asked for, with its value. rejected: why a given value could not be used.
    notes: what the code that asked wants the user to know.
    """

    def __init__(self, given: Given | None = None, presets: Mapping[str, Any] | None = None) -> None:
        self.given: Given = {} if given is None else given
        self.presets = dict(presets or {})
        self.presets_fit_data = True
        self.asked: dict[str, tuple[Control, Any]] = {}
        self.rejected: dict[str, str] = {}
        self.notes: list[str] = []
        self._quiet = False

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Form":
        return cls({key: encode(value) for key, value in settings.items()})

    def ask(self, control: Control) -> Any:
        if control.key not in self.asked:
            self.asked[control.key] = control, self._resolve(control)
            if not self._quiet:
                self._show(*self.asked[control.key])
        return self.asked[control.key][1]

    def _resolve(self, control: Control) -> Any:
        if texts := self.given.get(control.key):
            try:
                return control.parse(texts)
            except ValueError as allowed:
                shown = ", ".join(texts)[:40]
                self.rejected[control.key] = f"“{control.key}” must be {allowed}, not “{shown}”."
        return self.usual(control)

    def usual(self, control: Control) -> Any:
        """The value when none is given."""
        if control.key in self.presets and (self.presets_fit_data or not control.follows_data):
            try:
                return control.parse(encode(self.presets[control.key]))
            except ValueError:
                pass  # A preset is only a suggestion, and other choices have ruled it out.
        return control.default

    def _show(self, control: Control, value: Any) -> None:
        """The app's forms draw a widget here."""

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Ask without showing controls."""
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before

    def changed(self) -> dict[str, Control]:
        """The controls whose value is not the usual one."""
        return {key: control for key, (control, value) in self.asked.items() if value != self.usual(control)}

    def values(self, with_private: bool = True) -> Given:
        asked = self.asked.items()
        return {key: encode(value) for key, (control, value) in asked if with_private or not control.private}
