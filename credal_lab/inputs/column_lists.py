"""Controls that speak of many columns at once. In their texts, c1-40.42 is columns 1 to 40, and 42."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from credal_lab.settings.context import C, Context, Varying
from credal_lab.settings.controls import Choices, Listing
from credal_lab.settings.owners import Carried
from credal_lab.settings.values import Texts

_RUN = r"[1-9]\d{0,8}(?:-[1-9]\d{0,8})?"
_RUNS = re.compile(rf"c{_RUN}(?:\.{_RUN})*")
# So few columns read better by their own keys.
_MAX_BY_KEY = 12


def as_runs(positions: Iterable[int]) -> str:
    """Of positions counted from 1, in their order."""
    runs = []
    for _, pairs in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
        first, *others = (position for _, position in pairs)
        runs.append(f"{first}-{others[-1]}" if others else str(first))
    return "c" + ".".join(runs)


def _positions(text: str, n_columns: int) -> list[int] | None:
    """None unless it is runs within a table so wide."""
    if not _RUNS.fullmatch(text):
        return None
    ends = [[int(end) for end in run.split("-")] for run in text[1:].split(".")]
    runs = [range(run[0], run[-1] + 1) for run in ends]
    if not all(run and run[-1] <= n_columns for run in runs) or sum(map(len, runs)) > n_columns:
        return None
    return [position for run in runs for position in run]


class _Keys:
    """The keys of a table's columns, in its order."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = list(keys)
        self._positions = {key: position for position, key in enumerate(self._keys, 1)}

    def read(self, text: str) -> list[str] | None:
        if text in self._positions:
            return [text]
        positions = _positions(text, len(self._keys))
        return None if positions is None else [self._keys[position - 1] for position in positions]

    def read_opening(self, text: str) -> tuple[list[str], str] | None:
        """The columns before a colon, and the rest. An example's column may have a colon in its name."""
        for colon in re.finditer(":", text):
            if keys := self.read(text[: colon.start()]):
                return keys, text[colon.end() :]
        return None

    def written(self, keys: Sequence[str]) -> str:
        return keys[0] if len(keys) == 1 else as_runs(self._positions[key] for key in keys)


def follow_columns(texts: Texts, before: Texts, now: Texts) -> Carried:
    """Each position in a text, or before its colon, moves to where that column's name now is."""
    places = {name: position for position, name in enumerate(now, 1)}
    moved = []
    is_whole = True
    for text in texts:
        opening, colon, rest = text.partition(":")
        positions = _positions(opening, len(before))
        if positions is None:
            moved.append(text)
            continue
        kept = [places[before[position - 1]] for position in positions if before[position - 1] in places]
        is_whole &= len(kept) == len(positions)
        if kept:
            moved.append(as_runs(kept) + colon + rest)
    return Carried(tuple(moved) or None, is_whole)


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnSet(Choices[C]):
    """columns: the keys of all the table's columns, of which `options` offers some."""

    columns: Varying[Mapping[str, str], C]

    def parse(self, texts: Texts, context: Context) -> list[str]:
        keys = _Keys(self.current(self.columns, context))
        return super().parse(tuple(key for text in texts for key in keys.read(text) or [text]), context)

    def as_texts(self, value: Sequence[str], context: Context) -> Texts:
        if len(value) <= _MAX_BY_KEY:
            return super().as_texts(value, context)
        return (_Keys(self.current(self.columns, context)).written(value),)


@dataclass(frozen=True, eq=False, kw_only=True)
class PerColumn(Listing[Mapping[str, str], C]):
    """A text for some of the columns, held as "columns:text". It adds to the default, or overrules it.

    check: raises a ValueError that says what a text may be. worded: a text for a reader.
    """

    check: Callable[[str], object] = str
    worded: Callable[[str], str] = str

    def parse(self, texts: Texts, context: Context) -> dict[str, str]:
        keys = _Keys(self.offered(context))
        value = dict(self.current(self.default, context))
        for columns, text in filter(None, map(keys.read_opening, texts)):
            self.check(text)
            value |= dict.fromkeys(columns, text)
        return value

    def strays(self, texts: Texts, context: Context) -> Texts:
        keys = _Keys(self.offered(context))
        return tuple(text for text in texts if text and not keys.read_opening(text))

    def as_texts(self, value: Mapping[str, str], context: Context) -> Texts:
        offered = self.offered(context)
        alike = defaultdict(list)
        for key in filter(value.__contains__, offered):
            alike[value[key]].append(key)
        keys = _Keys(offered)
        return tuple(f"{keys.written(columns)}:{text}" for text, columns in alike.items()) or ("",)

    def describe(self, value: Mapping[str, str], context: Context) -> str:
        usual = self.current(self.default, context)
        names = self.offered(context)
        unusual = {key: self.worded(text) for key, text in value.items() if text != usual.get(key)}
        return "; ".join(f"{names[key]}: {words}" for key, words in unusual.items() if words)


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditions(Listing[Sequence[tuple[str, str, str]], C]):
    """Each is a column's key, a comparison and a value, held as "key:>=18"."""

    def parse(self, texts: Texts, context: Context) -> list[tuple[str, str, str]]:
        keys = _Keys(self.offered(context))
        conditions = []
        for text in filter(None, dict.fromkeys(texts)):
            columns, rest = keys.read_opening(text) or ([], "")
            found = re.fullmatch("([=!<>]=|[<>])(.+)", rest, re.DOTALL)
            if not found or len(columns) != 1:
                raise ValueError("a column, a colon, a comparison and a value, such as age:>=18")
            conditions.append((columns[0], found[1], found[2]))
        return conditions

    def as_texts(self, value: Sequence[tuple[str, str, str]], context: Context) -> Texts:
        return tuple(f"{key}:{comparison}{limit}" for key, comparison, limit in value) or ("",)

    def describe(self, value: Sequence[tuple[str, str, str]], context: Context) -> str:
        names = self.offered(context)
        return "; ".join(f"{names[key]} {comparison} {limit}" for key, comparison, limit in value)
