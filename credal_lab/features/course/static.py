"""A course as static pages, which need no server: every picture is computed ahead."""

import math
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it.token import Token
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from credal_lab.analysis.view import Picture
from credal_lab.charts.figure import portable
from credal_lab.features.course.folder import Course
from credal_lab.features.course.formulas import mathml
from credal_lab.features.course.lesson import Lesson, Live, Still, markdown
from credal_lab.features.course.live import drawn
from credal_lab.features.course.questions import NOT_A_NUMBER, Question
from credal_lab.features.exercises.sheets import sheet
from credal_lab.features.exercises.topics import TITLES
from credal_lab.features.home.opening import opening_map
from credal_lab.paths import ASSETS
from credal_lab.phrases import number, sentences
from credal_lab.settings.common import rounded
from credal_lab.settings.context import AnyControl, Context
from credal_lab.settings.controls import Choice, Flag, Number, Slider, Whole
from evcore.errors import InputError

_FILES = Path(__file__).parent / "templates"
_TEMPLATES = Environment(
    loader=FileSystemLoader([_FILES, ASSETS]), autoescape=True, undefined=StrictUndefined
)
_STAND_INS = {"/": "index.html", "/lessons": "index.html", "/exercises": "exercises.html"}
_FRAMES = 12
_ROUND = (1, 2, 5)


def _file_of(key: str) -> str:
    return f"lesson-{key}.html"


def _retarget(links: Sequence[Token], course: Course) -> None:
    """A link to a lesson leads to its page. One to a page that needs the server becomes text."""
    for link in links:
        address = urlsplit(str(link.attrs["href"]))
        if address.scheme:
            continue
        path = unquote(address.path).removeprefix("./")
        named = parse_qs(address.query).get("lesson") if path.strip("/") == "lessons" else None
        key = named[-1] if named else path.removesuffix(".md")
        if key in course.lessons:
            link.attrs["href"] = quote(_file_of(key))
        elif path in _STAND_INS:
            link.attrs["href"] = _STAND_INS[path]
        else:
            del link.attrs["href"]


def _renderer(course: Course) -> Callable[..., Markup]:
    parser = markdown()
    for kind in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(
            kind, lambda _, tokens, at, *__: mathml(tokens[at].content, tokens[at].markup != "$")
        )

    def render(text: str, inline: bool = False) -> Markup:
        """inline: a leading “>” or “1.” is text, and starts no quotation or list."""
        tokens = parser.parseInline(text) if inline else parser.parse(text)
        _retarget(
            [each for token in tokens for each in token.children or () if each.type == "link_open"], course
        )
        return Markup(parser.renderer.render(tokens, parser.options, {}))

    return render


def _stops(control: AnyControl, settings: Context) -> list[Any]:
    """The values to draw ahead, the link's own among them."""
    if isinstance(control, Flag):
        return [False, True]
    if isinstance(control, Choice):
        offered = list(control.offered(settings))
        return (
            offered
            if settings[control] in offered[:_FRAMES] and len(offered) <= _FRAMES
            else [settings[control]]
        )
    if not isinstance(control, Slider):
        return [settings[control]]
    low, high = control.ends(settings)
    if isinstance(control, Number) and control.log:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        values = [each * 10.0**decade for decade in decades for each in _ROUND]
    else:
        least = max((high - low) / _FRAMES, 1 if isinstance(control, Whole) else 1e-300)
        steps = [each * 10.0 ** math.floor(math.log10(least)) for each in (*_ROUND, 10)]
        step = next(each for each in steps if each >= least)
        values = [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]
    inside = [rounded(each, 12) for each in (low, *values, high) if low <= each <= high]
    return sorted({settings[control], *map(type(settings[control]), inside)})


def _frame(label: str, pictures: Sequence[Picture]) -> dict[str, Any]:
    return {
        "label": label,
        "sentence": sentences(*(each.sentence for each in pictures)),
        "notes": sentences(*(note for each in pictures for note in each.notes)),
        "figures": [portable({part: each.figure[part] for part in ("data", "layout")}) for each in pictures],
    }


def _frames(live: Live) -> dict[str, Any]:
    """The first control becomes the slider. A picture that plays through steps of its own keeps those."""
    opening = drawn(live)
    first = opening.pictures[0]
    if not live.controls:
        steps = [
            _frame(each["name"], [Picture(each, first.sentence)]) for each in first.figure.get("frames", ())
        ]
        start = first.figure["layout"]["meta"]["start"] if steps else 0
        return {"control": "Step", "start": start, "frames": steps or [_frame("", opening.pictures)]}
    control = opening.controls[live.controls[0]]
    frames: list[dict[str, Any]] = []
    start = 0
    for value in _stops(control, opening.settings):
        if value == opening.settings[control]:
            start = len(frames)
        label = number(value) if isinstance(control, Slider) else control.describe(value, opening.settings)
        with suppress(InputError):  # The app would refuse this value too.
            frames.append(_frame(label, drawn(live, {control.key: value}).pictures))
    return {"control": control.label, "start": start, "frames": frames}


def _block(block: Any, course: Course, target: Path) -> tuple[str, Any]:
    if isinstance(block, Live):
        return "live", {"caption": block.caption, **_frames(block)}
    if isinstance(block, Still):
        name = Path("images") / block.path.resolve().relative_to(course.folder.resolve())
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(block.path, target / name)
        return "still", {"caption": block.caption, "address": quote(name.as_posix())}
    return ("question" if isinstance(block, Question) else "text"), block


def _write_lesson(course: Course, lesson: Lesson, target: Path) -> None:
    later = list(course.lessons.values())[list(course.lessons).index(lesson.key) + 1 :]
    page = _TEMPLATES.get_template("lesson.html").render(
        title=lesson.title,
        blocks=[_block(block, course, target) for block in lesson.blocks],
        following=later and (quote(_file_of(later[0].key)), later[0].title),
        markdown=_renderer(course),
        not_a_number=NOT_A_NUMBER,
    )
    (target / _file_of(lesson.key)).write_text(page, encoding="utf-8")


def export(course: Course, target: Path, say: Callable[[str], None]) -> None:
    """`target` must exist."""
    for lesson in course.lessons.values():
        say(f"Drawing “{lesson.title}”…")
        _write_lesson(course, lesson, target)
    contents = [(quote(_file_of(key)), lesson.title) for key, lesson in course.lessons.items()]
    index = _TEMPLATES.get_template("index.html")
    files = {
        "index.html": index.render(title="The course", contents=contents, opening=opening_map()),
        "exercises.html": sheet(list(TITLES), 1, "html", with_working=False),
        "working.html": sheet(list(TITLES), 1, "html", with_working=True),
        "plotly.js": get_plotlyjs(),
    }
    for name, content in files.items():
        (target / name).write_text(content, encoding="utf-8")
    for path in (_FILES / "course.js", _FILES / "course.css", ASSETS / "phone.js", ASSETS / "home.css"):
        shutil.copyfile(path, target / path.name)
