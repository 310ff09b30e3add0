"""Why a given setting is not used. Each finding's `str` is its sentence."""

from dataclasses import dataclass

_QUOTED_CHARACTERS = 40


class UnusedSetting:
    pass


@dataclass(frozen=True)
class UnknownKey(UnusedSetting):
    key: str

    def __str__(self) -> str:
        return f"There is no setting “{self.key[:_QUOTED_CHARACTERS]}” here."


@dataclass(frozen=True)
class Unusable(UnusedSetting):
    """allowed: blank if the key is a member of a family that has no such member here."""

    key: str
    label: str
    allowed: str = ""
    given: str = ""

    def __str__(self) -> str:
        if not self.allowed:
            return f"“{self.key}” matches nothing here."
        return f"“{self.key}” must be {self.allowed}, not “{self.given[:_QUOTED_CHARACTERS]}”."


@dataclass(frozen=True)
class Defaulted(UnusedSetting):
    """was_typed: the value came from a link, a file or a box, so the user can mend it."""

    cause: Unusable
    was_typed: bool = True

    def __str__(self) -> str:
        if self.was_typed:
            return f"{self.cause} Its default stands in."
        return f"“{self.cause.label}” went back to its default: its value does not apply here."


@dataclass(frozen=True)
class Reset(UnusedSetting):
    """The value went with what it was set for."""

    label: str
    set_for: str = "something that has gone"
    is_partial: bool = False

    def __str__(self) -> str:
        if self.is_partial:
            return f"Under “{self.label}”, what was set for {self.set_for} was reset. The rest stays."
        return f"“{self.label}” was reset: it was set for {self.set_for}."


@dataclass(frozen=True)
class Stray(UnusedSetting):
    label: str
    text: str

    def __str__(self) -> str:
        return f"“{self.text[:_QUOTED_CHARACTERS]}” matches nothing under “{self.label}”, and is not used."
