"""The settings of the Lessons page."""

from credal_lab.features.course.folder import served
from credal_lab.features.course.lesson import Lesson
from credal_lab.settings.context import Context, Family
from credal_lab.settings.controls import Choice

LESSON = Choice(
    "lesson",
    "Lesson",
    "Which lesson is open: its file's stem.",
    reads=Context,
    default=lambda settings: next(iter(served().lessons)),
    options=lambda settings: {key: lesson.title for key, lesson in served().lessons.items()},
    place="nowhere",
)
# The page checks these against the pictures that they belong to.
OF_PICTURES = Family(
    reads=Context,
    key="<key>, <key>.<picture>",
    pattern=r"(?!lesson$)\w+(\.\d+)?",
    label="A control beside a picture; numbered if an earlier picture has it too",
    make=lambda settings: [],
)
CONTROLS = (LESSON, OF_PICTURES)


def link_keys(lesson: Lesson) -> list[dict[str, str]]:
    """For each picture, its controls' keys in a link to the lesson."""
    seen: set[str] = set()
    keys = []
    for number, live in enumerate(lesson.pictures, 1):
        keys.append({key: f"{key}.{number}" if key in seen else key for key in live.controls})
        seen.update(live.controls)
    return keys
