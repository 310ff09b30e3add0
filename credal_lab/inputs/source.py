"""Where a table came from: an example, a generator, a drawing, or the user."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import pandas as pd

from credal_lab.examples import EXAMPLES
from credal_lab.inputs.generators import SHAPES, generate
from credal_lab.inputs.matching.roles import guess_roles
from credal_lab.inputs.presets import EXAMPLE_PRESETS, POINTS_IN_THE_PLANE, Presets
from credal_lab.settings.common import SEED
from credal_lab.settings.context import Context, Control, Declared
from credal_lab.settings.controls import Choice, Number, Whole
from credal_lab.settings.values import Given, Texts
from evcore._utils.cache import cached_property, remembered
from evcore._utils.types import Array
from evcore.data.examples import load_example
from evcore.data.kind_guesses import KindGuess, guess_kinds
from evcore.data.prepared import table_digest
from evcore.data.roles import Suggestion
from evcore.data.table import Table
from evcore.errors import InputError

GENERATED = "generated"
DRAWN = "drawn"
NAMED_SOURCES = {key: entry.title for key, entry in EXAMPLES.items()}
NAMED_SOURCES |= {GENERATED: "Generated points", DRAWN: "Your drawing"}
_ADDED: dict[str, "Source"] = {}
MAX_DRAWN_POINTS = 1100
_COORDINATE = r"-?\d{1,4}(\.\d{1,3})?"
_DOT = re.compile(f"{_COORDINATE}_{_COORDINATE}_[A-D]?")


@dataclass(frozen=True, eq=False)
class Source:
    """key: one of NAMED_SOURCES; None for the user's own table, which no link may carry.

    fingerprint: identifies the user's file in a link. is_file: a script can read it again by its name.
    reading: the settings that overruled how the file was read.
    """

    title: str
    table: Table
    key: str | None = None
    credit: str = ""
    presets: Presets = field(default_factory=Presets)
    fingerprint: str = ""
    is_file: bool = False
    reading: Given = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return table_digest(self.table)

    @cached_property
    def row_hashes(self) -> Array:
        """Tells a row by its content, wherever it stands in the table."""
        frame = self.table.frame
        rows = frame.columns if self.table.is_matrix else frame
        return pd.util.hash_pandas_object(rows, index=False).to_numpy()

    @cached_property
    def _guessed(self) -> dict[tuple[str, object], Any]:
        """Guesses last as long as the table, since every setting's default asks for them."""
        return {}

    @cached_property
    def suggestion(self) -> Suggestion:
        return guess_roles(self.table.frame)

    def suggestion_for(self, target: str | None) -> Suggestion:
        if target in (None, self.suggestion.target):
            return self.suggestion
        if ("roles", target) not in self._guessed:
            self._guessed["roles", target] = guess_roles(self.table.frame, target)
        return self._guessed["roles", target]

    def kind_guesses(self, scale: bool) -> dict[str, KindGuess]:
        if ("kinds", scale) not in self._guessed:
            self._guessed["kinds", scale] = guess_kinds(self.table, list(self.table.frame), scale, {})
        return self._guessed["kinds", scale]

    @cached_property
    def columns(self) -> dict[str, str]:
        """Column names by link key. The user's own columns go by position, so links reveal no names."""
        return {name if self.key else f"c{number}": name for number, name in enumerate(self.table.frame, 1)}

    @cached_property
    def dates(self) -> list[str]:
        """The columns that hold them."""
        return [name for name, kind in self.table.frame.dtypes.items() if kind.kind == "M"]

    def keys_of(self, names: Iterable[str]) -> list[str]:
        keys = {name: key for key, name in self.columns.items()}
        return [keys[name] for name in names]


class Dots(Control[str]):
    """Drawn points, as "x_y_class" joined by "~": none of these signs needs escaping in a link."""

    def parse(self, texts: Texts, context: Context) -> str:
        dots = texts[-1].split("~") if texts[-1] else []
        if len(dots) > MAX_DRAWN_POINTS or not all(map(_DOT.fullmatch, dots)):
            raise ValueError("a list of points")
        return texts[-1]

    def describe(self, value: str, context: Context) -> str:
        return ""


DOTS = Dots("dots", "Drawn points", "The points of the drawing.", default="", place="nowhere")
SHAPE = Choice("shape", "Shape", "The pattern that the points follow.", default="blobs", options=SHAPES)
POINTS = Whole(
    "points",
    "Points",
    "How many points to make.",
    default=150,
    low=10,
    high=1000,
    step=10,
    allowed=(4, 100_000),
)
NOISE = Number("noise", "Noise", "How widely the points scatter.", default=1.0, low=0.1, high=3.0, step=0.1)
STRAYS = Whole(
    "strays", "Outliers", "Extra points without a class, strewn evenly.", default=0, low=0, high=50
)
DATA_SEED = replace(SEED, key="data_seed", label="Random seed of the points")
SOURCE_CONTROLS: dict[str | None, tuple[Declared, ...]] = {
    GENERATED: (SHAPE, POINTS, NOISE, STRAYS, DATA_SEED),
    DRAWN: (DOTS,),
}


def add_example(source: Source) -> None:
    """A course's table, for all users."""
    assert source.key
    _ADDED[source.key] = source
    NAMED_SOURCES[source.key] = source.title


def is_built_in(key: str | None) -> bool:
    return key in (*EXAMPLES, GENERATED, DRAWN)


def named_source(key: str, given: Given) -> Source:
    settings = Context.of(given=given)
    if key == GENERATED:
        return _generated(
            settings[SHAPE], settings[POINTS], settings[NOISE], settings[STRAYS], settings[DATA_SEED]
        )
    if key == DRAWN:
        return _drawn(settings[DOTS])
    return _ADDED.get(key) or example(key)


@cache
def example(key: str) -> Source:
    entry = EXAMPLES[key]
    return Source(entry.title, load_example(key), key, entry.credit, EXAMPLE_PRESETS.get(key, Presets()))


@remembered
def _generated(shape: str, n_rows: int, noise: float, n_outliers: int, seed: int) -> Source:
    table = Table(generate(shape, n_rows, noise, n_outliers, seed))
    return Source(f"{SHAPES[shape]} (generated)", table, GENERATED, "Simulated data.", POINTS_IN_THE_PLANE)


def _drawn(dots: str) -> Source:
    frame = pd.DataFrame([dot.split("_") for dot in dots.split("~") if dot], columns=["x", "y", "class"])
    frame = frame.astype({"x": float, "y": float, "class": "str"}).replace("", None)
    return Source(NAMED_SOURCES[DRAWN], Table(frame), DRAWN, presets=POINTS_IN_THE_PLANE)


def as_dots(frame: pd.DataFrame) -> str:
    if len(frame) > MAX_DRAWN_POINTS:
        raise InputError(f"A drawing holds at most {MAX_DRAWN_POINTS:,} points. Generate or keep fewer.")
    points = frame.fillna({"class": ""}).to_numpy()
    return "~".join(f"{round(x, 3):g}_{round(y, 3):g}_{name}" for x, y, name in points)
