"""The guessed roles that only the user can confirm."""

from enum import Enum, auto

from evcore.data.reasons import Reason
from evcore.data.roles import Suggestion


class Question(Enum):
    """What the data cannot settle about a column's role, though it changes the result."""

    IS_CLASS = auto()
    IS_COUNT = auto()
    IS_FOLLOW_UP = auto()
    IS_SUBJECT = auto()


_DOUBTS = {
    Reason.LAST: Question.IS_CLASS,
    Reason.LONE_LABELS: Question.IS_CLASS,
    Reason.EVENT: Question.IS_CLASS,
    Reason.FREQUENCY: Question.IS_COUNT,
    Reason.FOLLOW_UP: Question.IS_FOLLOW_UP,
    Reason.OTHER_EVENT: Question.IS_FOLLOW_UP,
    Reason.ALIKE_ROWS: Question.IS_SUBJECT,
}


def questions_about(roles: Suggestion) -> dict[str, Question]:
    """By column."""
    return {name: _DOUBTS[reason] for name, reason in roles.reasons.items() if reason in _DOUBTS}
