"""Settings as they are held: text, exactly as it stands in a link."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evcore._utils.cache import cached_property

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Value:
    """`owner` names the columns, classes, answers or rows that the value was set for.

    It is None for a value that has just been set, which belongs to whatever is on screen.
    """

    texts: Texts
    owner: Texts | None = None


Given = Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class Settings:
    """given: what the user has set. presets: an example's own defaults, as plain values."""

    given: Given = field(default_factory=dict)
    presets: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def keys_by_owner(self) -> dict[Texts | None, list[str]]:
        keys = defaultdict(list)
        for key, value in self.given.items():
            keys[value.owner].append(key)
        return keys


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
