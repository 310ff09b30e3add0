"""Settings as they are held: text, exactly as it stands in a link."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Value:
    """`owner` names the columns, classes, answers or rows that the value was set for.

    It is None for a value that has just been set, which belongs to whatever is on screen.
    """

    texts: Texts
    owner: Texts | None = None


Given = Mapping[str, Value]


def encode(value: Any) -> Texts:
    """A setting's value as link text. Floats survive to the last digit."""
    if isinstance(value, str):
        return (value,)
    if isinstance(value, Mapping):
        return tuple(f"{key}:{name}" for key, name in value.items())
    if isinstance(value, Iterable):
        return tuple(text for item in value for text in encode(item)) or ("",)
    if isinstance(value, bool):
        return (str(int(value)),)
    if isinstance(value, float):
        return (repr(float(value)).removesuffix(".0"),)
    return (str(value),)


def as_given(settings: Mapping[str, Any]) -> dict[str, Value]:
    """A link's parameters, or plain Python values under the same keys."""
    return {key: Value(texts) for key, value in settings.items() if (texts := encode(value))}
