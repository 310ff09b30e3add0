"""Where a table came from: an example, a generator, or the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from evcore._cache import remembered
from evcore.analysis.settings import Choice, Form, Number, seed_control
from evcore.data.examples import EXAMPLES, load_example
from evcore.data.generators import SHAPES, generate
from evcore.data.preparation import table_digest
from evcore.data.reading import Table
from evcore.data.roles import Suggestion, suggest_roles

GENERATED = "generated"
GENERATOR_KEYS = ("shape", "points", "noise", "strays", "data_seed")
PLANE_PRESETS = {"features": ["x", "y"], "target": "class", "scale": False}


@dataclass(frozen=True, eq=False)
class Source:
    """key: an example's key or GENERATED; None for the user's own data, which no link may carry.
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


def named_source(key: str, form: Form) -> Source:
    return ask_generated(form) if key == GENERATED else example(key)


def drawing(frame: Any) -> Source:
    presets = {"features": ["c1", "c2"], "target": "c3", "scale": False}
    return Source(
        "Your drawing", table := Table(frame), presets=presets, fingerprint=table_digest(table)[:12]
    )
