"""The situations that the exercises are set in."""

from dataclasses import dataclass

from credal_lab.features.exercises.draws import Draws
from credal_lab.features.exercises.paper import Frame


@dataclass(frozen=True)
class Story:
    """act: what is done about an answer. fallback: an act that suits any answer."""

    opening: str
    answers: tuple[str, ...]
    sources: tuple[str, str]
    act: str
    fallback: str


_STORIES = (
    Story(
        "A patient has a cough, and the doctor wants its cause.",
        ("flu", "cold", "allergy", "asthma", "reflux"),
        ("the examination", "the blood test"),
        "treat for {}",
        "refer the patient",
    ),
    Story(
        "A painting has gone from the manor, and one of the staff took it.",
        ("butler", "cook", "maid", "driver", "tutor"),
        ("the witness", "the footprint"),
        "arrest the {}",
        "keep watch",
    ),
    Story(
        "A car will not start, because one part has failed.",
        ("battery", "starter", "pump", "coil", "sensor"),
        ("the mechanic", "the fault reader"),
        "replace the {}",
        "call a tow truck",
    ),
    Story(
        "An animal raids a farm's bins at night.",
        ("fox", "badger", "rat", "cat", "stoat"),
        ("the camera", "the paw print"),
        "set a {} trap",
        "build a fence",
    ),
    Story(
        "One pest is spoiling a gardener's beans.",
        ("aphids", "slugs", "mites", "weevils", "mice"),
        ("the neighbour", "the damaged leaf"),
        "guard against {}",
        "sow again",
    ),
)


def draw_story(draws: Draws, n_answers: int) -> tuple[Story, Frame]:
    """The stories take turns, so that none comes twice on a sheet, or for two seeds running."""
    story = _STORIES[draws.seed % len(_STORIES)]
    return story, Frame(draws.some(story.answers, n_answers))
