"""What an author adds to a report, and leaves out of it."""

from dataclasses import dataclass, field
from secrets import token_hex

from credal_lab.settings.values import Given


@dataclass(frozen=True)
class Added:
    """A picture, as the settings that draw it. key: names it for its widgets, wherever it stands."""

    given: Given
    caption: str = ""
    key: str = field(default_factory=lambda: token_hex(4), compare=False, repr=False)


@dataclass(frozen=True)
class Draft:
    """concluded_on: the finding as it stood when the conclusion was written. omitted: sections, by key."""

    title: str = ""
    author: str = ""
    question: str = ""
    conclusion: str = ""
    concluded_on: str = ""
    omitted: tuple[str, ...] = ()
    pictures: tuple[Added, ...] = ()
