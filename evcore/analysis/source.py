"""Where a table came from: an example, a generator, or the user."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import pandas as pd

from evcore._cache import remembered
from evcore.analysis.settings import Choice, Control, Form, Number, seed_control
from evcore.data.examples import EXAMPLES, load_example
from evcore.data.generators import SHAPES, generate
from evcore.data.preparation import table_digest
from evcore.data.reading import Table
from evcore.data.roles import Suggestion, suggest_roles
from evcore.errors import InputError

GENERATED, DRAWN = "generated", "drawn"
MAX_DRAWN_POINTS = 1100
GENERATOR_KEYS = ("shape", "points", "noise", "strays", "data_seed")
PLANE_PRESETS = {"features": ["x", "y"], "target": "class", "scale": False}


@dataclass(frozen=True, eq=False)
class Source:
    """key: one of NAMED_SOURCES; None for the user's own table, which no link may carry.
    fingerprint: identifies the user's file in a link. is_file: a script can read it again by its name.
    """

    title: str
    table: Table
    key: str | None = None
    credit: str = ""
    presets: Mapping[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    is_file: bool = False

    @cached_property
    def digest(self) -> str:
        return table_digest(self.table)

    @cached_property
    def suggestion(self) -> Suggestion:
        return suggest_roles(self.table.frame)

    @cached_property
    def columns(self) -> dict[str, str]:
        """Column names by link key. The user's own columns go by position, so links reveal no names."""
        return {name if self.key else f"c{number}": name for number, name in enumerate(self.table.frame, 1)}

    def keys_of(self, names: Any) -> list[str]:
        keys = {name: key for key, name in self.columns.items()}
        return [keys[name] for name in names]


@cache
def example(key: str) -> Source:
    entry = EXAMPLES[key]
    return Source(entry.title, load_example(key), key, entry.credit, entry.presets)


def ask_generated(form: Form) -> Source:
    return _generated(
        form.ask(Choice("shape", "Shape", "The pattern that the points follow.", "blobs", SHAPES)),
        form.ask(
            Number("points", "Points", "How many points to make.", 150, 10, 1000, 10, allowed=(4, 100_000))
        ),
        form.ask(Number("noise", "Noise", "How widely the points scatter.", 1.0, 0.1, 3.0, 0.1)),
        form.ask(Number("strays", "Outliers", "Extra points without a class, strewn evenly.", 0, 0, 50)),
        form.ask(seed_control("data_seed")),
    )


@remembered
def _generated(shape: str, *recipe: Any) -> Source:
    table = Table(generate(shape, *recipe))
    return Source(f"{SHAPES[shape]} (generated)", table, GENERATED, "Simulated data.", PLANE_PRESETS)


class Dots(Control):
    """Drawn points, as "x_y_class" joined by "~": none of these signs needs escaping in a link."""

    def parse(self, texts: Sequence[str]) -> str:
        number = r"-?\d{1,4}(\.\d{1,3})?"
        dots = texts[-1].split("~") if texts[-1] else []
        if len(dots) > MAX_DRAWN_POINTS or not all(
            re.fullmatch(f"{number}_{number}_[A-D]?", dot) for dot in dots
        ):
            raise ValueError("a list of points")
        return texts[-1]

    def describe(self, value: Any) -> str:
        return ""


def as_dots(frame: pd.DataFrame) -> str:
    if len(frame) > MAX_DRAWN_POINTS:
        raise InputError(f"A drawing holds at most {MAX_DRAWN_POINTS:,} points. Generate or keep fewer.")
    return "~".join(
        f"{round(x, 3):g}_{round(y, 3):g}_{name}" for x, y, name in frame.fillna({"class": ""}).to_numpy()
    )


def ask_drawn(form: Form) -> Source:
    with form.quietly():
        dots = form.ask(Dots("dots", "Points", "The points of the drawing.", ""))
    frame = pd.DataFrame([dot.split("_") for dot in dots.split("~") if dot], columns=["x", "y", "class"])
    frame = frame.astype({"x": float, "y": float, "class": "str"}).replace("", None)
    return Source("Your drawing", Table(frame), DRAWN, presets=PLANE_PRESETS)


def named_source(key: str, form: Form) -> Source:
    return ask_generated(form) if key == GENERATED else ask_drawn(form) if key == DRAWN else example(key)


NAMED_SOURCES = {key: entry.title for key, entry in EXAMPLES.items()} | {
    GENERATED: "Generated points",
    DRAWN: "Your drawing",
}
