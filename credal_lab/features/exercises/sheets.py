"""Exercises for paper: a web page that opens offline, or LaTeX that needs no package."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from credal_lab.features.exercises.model import Step, Table
from credal_lab.features.exercises.topics import TITLES, exercise

Form = Literal["html", "tex"]
_SIGNS = {
    "Ω": r"\Omega",
    "∅": r"\emptyset",
    "∩": r"\cap",
    "∪": r"\cup",
    "×": r"\times",
    "−": "-",
    "²": "^2",
    "α": r"\alpha",
    "γ": r"\gamma",
    "φ": r"\varphi",
    "{": r"\{",
    "}": r"\}",
}
_AS_LATEX = str.maketrans({sign: f"${command}$" for sign, command in _SIGNS.items()})
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["tex"] = lambda text: text.translate(_AS_LATEX)


def _room(step: Step) -> int:
    """The millimetres to leave for a student's working."""
    return 6 * len(step.boxes) + (35 if step.table else 2)


def sheet(topics: Sequence[str], seed: int, form: Form, with_working: bool) -> str:
    """A whole document, in which each topic starts a page."""
    exercises = {TITLES[topic]: exercise(topic, seed) for topic in topics}
    template = _TEMPLATES.get_template(f"sheet.{form}")
    return template.render(exercises=exercises, seed=seed, with_working=with_working, room=_room)


def table_html(table: Table) -> str:
    return _TEMPLATES.get_template("table.html").render(table=table)
