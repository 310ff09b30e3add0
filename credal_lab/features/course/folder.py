"""A course's folder: its lessons in order, its tables as examples, and its mistakes."""

import math
import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from credal_lab.features.course.formulas import mathml
from credal_lab.features.course.lesson import PICTURE_PAGES, Lesson, Live, Mistake, is_inside, read_lesson
from credal_lab.features.course.live import drawn
from credal_lab.files.reading.api import read_table_or_matrix
from credal_lab.inputs.source import NAMED_SOURCES, Source, add_example, is_built_in
from credal_lab.limits import limit
from credal_lab.paths import APP_FOLDER
from credal_lab.workspace import OWN
from evcore._utils.limits import MEGABYTE
from evcore.errors import InputError

OUR_COURSE = APP_FOLDER / "course"
_SHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".parquet")
_TABLES = (*_SHEETS, ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt", ".arff")
_PAGES = ("", "home", "lessons", "exercises", *PICTURE_PAGES)
_MAX_LESSON_MB = 1


@dataclass(frozen=True)
class Course:
    """mistakes: those that reading alone shows."""

    folder: Path
    lessons: dict[str, Lesson]
    mistakes: list[Mistake]
    tables: list[str]


_served: list[Course] = []


def served() -> Course:
    if not _served:
        serve(read_course(OUR_COURSE))
    return _served[0]


def serve(course: Course) -> None:
    _served[:] = [course]


def _content(path: Path, most_mb: int) -> bytes:
    if not is_inside(path, path.parent):
        raise InputError("This is a link to a file outside the course's folder. Put a copy here instead.")
    if path.stat().st_size > most_mb * MEGABYTE:
        raise InputError(f"This file is larger than {most_mb} MB. Use a smaller one.")
    return path.read_bytes()


def _add_table(path: Path, taken: set[str]) -> None:
    if path.stem == OWN or is_built_in(path.stem) or path.stem in taken:
        raise InputError(f"The name “{path.stem}” is that of another table. Rename this file.")
    taken.add(path.stem)
    table = read_table_or_matrix(_content(path, limit("MAX_FILE_MB")), repairs={})
    add_example(Source(path.name, table, path.stem, is_file=True))


def _order(lesson: Lesson) -> tuple[float, list[str]]:
    """By the number that starts the title, and then by name, with 2 before 10."""
    number = re.match(r"\d+", lesson.title)
    name = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", lesson.key.lower())]
    return float(number[0]) if number else math.inf, name


def read_course(folder: Path) -> Course:
    """Its tables join the examples."""
    if not folder.is_dir():
        raise InputError(f"There is no folder “{folder}”. `evcore --copy-course FOLDER` starts a course.")
    lessons = []
    mistakes = []
    tables: set[str] = set()
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.is_dir():
            continue
        try:
            if path.suffix.lower() in _TABLES:
                _add_table(path, tables)
            elif path.suffix.lower() == ".md":
                text = _content(path, _MAX_LESSON_MB).decode("utf-8-sig")
                lesson, found = read_lesson(path, "\n".join(text.splitlines()))
                lessons.append(lesson)
                mistakes += found
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            mistakes.append(Mistake(path.name, line, "This text is not UTF-8. Save the file as UTF-8."))
        except (InputError, OSError) as error:
            mistakes.append(Mistake(path.name, 1, str(error)))
    if not lessons and not mistakes:
        raise InputError(f"“{folder}” holds no lesson. Add a file whose name ends in .md.")
    return Course(
        folder, {lesson.key: lesson for lesson in sorted(lessons, key=_order)}, mistakes, sorted(tables)
    )


def _problems_of_a_picture(live: Live) -> list[str]:
    try:
        found = drawn(live)
    except InputError as error:
        return [str(error)]
    if strangers := [key for key in live.controls if key not in found.controls]:
        offered = ", ".join(found.controls) or "none"
        return [*found.problems, f"This picture has no control “{strangers[0]}”. It has: {offered}."]
    return found.problems


def _problem_of_a_link(target: str, course: Course) -> str:
    address = urlsplit(target)
    name = unquote(address.path).removeprefix("./")
    if address.scheme or not name or name.removesuffix(".md") in course.lessons:
        return ""
    if name.startswith("/") and name.strip("/") in _PAGES:
        link = parse_qs(address.query)
        known: dict[str, Container[str]] = {"data": NAMED_SOURCES, "lesson": course.lessons}
        lacking = [each for key in known for each in link.get(key, ()) if each not in known[key]]
        return f"There is no table or lesson “{lacking[0]}”. Mend the link." if lacking else ""
    return f"“{name}” is no lesson of this course and no page of the app. Mend the link."


def all_mistakes(course: Course, say: Callable[[str], object] = str) -> list[Mistake]:
    """This draws every picture, and so takes some seconds."""
    mistakes = list(course.mistakes)
    for lesson in course.lessons.values():
        say(f"Checking {lesson.key}.md…")
        found = [(live.line, text) for live in lesson.pictures for text in _problems_of_a_picture(live)]
        for line, token in lesson.tokens:
            if token.type == "link_open":
                found.append((line, _problem_of_a_link(str(token.attrs["href"]), course)))
            elif token.type.startswith("math_"):
                try:
                    mathml(token.content)
                except InputError as error:
                    found.append((line, str(error)))
        mistakes += [Mistake(f"{lesson.key}.md", line, text) for line, text in found if text]
    return sorted(mistakes)
