"""What the `evcore` command does with courses."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from credal_lab.features.course import static
from credal_lab.features.course.folder import OUR_COURSE, Course, all_mistakes, read_course
from evcore._utils.cache import remembering
from evcore.errors import InputError


def _make_room(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"“{folder}” is not an empty folder. Name a new one, so that nothing is overwritten."
        )
    folder.mkdir(parents=True, exist_ok=True)


def copy(folder: Path) -> None:
    _make_room(folder)
    for path in OUR_COURSE.iterdir():
        shutil.copyfile(path, folder / path.name)
    print(f"The lessons are in {folder}. Edit them, and serve them with: evcore --course {folder}")


def _say(text: str) -> None:
    print(text, flush=True)


@contextmanager
def _drawing() -> Iterator[None]:
    """A fit's warnings are for the page that shows it."""
    with remembering(), warnings.catch_warnings(action="ignore"):
        yield


@_drawing()
def checked(folder: Path) -> Course:
    course = read_course(folder)
    if course.tables:
        _say(f"Every student can read these tables: {', '.join(course.tables)}.")
    if mistakes := all_mistakes(course, _say):
        listed = [f"{folder / each.file}:{each.line}: {each.message}" for each in mistakes]
        raise InputError("\n".join([*listed, "Mend these, and start again."]))
    return course


@_drawing()
def export(course: Course, folder: Path) -> None:
    _make_room(folder)
    static.export(course, folder, _say)
    print(f"Open {folder / 'index.html'}. Copy or upload the whole folder.")
