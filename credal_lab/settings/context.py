"""Controls, and the contexts that they are read from: `context[control]` is a control's value.

A control draws nothing and holds no value. Its default, range or options may be functions of a context, such
as the prepared data. It then names that kind in `reads`, and mypy checks the functions against it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, Literal, Self, TypeAlias, get_origin

from typing_extensions import TypeVar

from credal_lab.settings.owners import LOST, Carried, Owner
from credal_lab.settings.values import Given, Settings, Texts, as_given, encode
from evcore._utils.cache import cached_property

T = TypeVar("T")
V = TypeVar("V")
C = TypeVar("C", bound="Context", default="Context")
Varying: TypeAlias = T | Callable[[C], T]


@dataclass(frozen=True, eq=False)
class Control(Generic[T, C]):
    """One setting, under its link key.

    when: whether it has any effect, given the other settings. owner: what its value belongs to.
    place: beside the picture, folded away, under the picture, or nowhere because the page sets it otherwise.
    private: made of the user's data, so kept out of links to an upload.
    about_a_row: it singles out a row, so it stays out of whatever must hold none.
    selects: giving any value, even the default, has an effect.
    automatic: until it is set, each fit chooses its own value, and the default only shows what that is here.
    family: the pattern of its `Family`'s keys.
    """

    key: str
    label: str
    help: str
    _: KW_ONLY
    reads: type[C] | None = None
    default: Varying[T, C]
    when: Varying[bool, C] = True
    owner: Owner[Any] | None = None
    place: Literal["side", "fold", "below", "nowhere"] = "side"
    private: bool = False
    about_a_row: bool = False
    selects: bool = False
    automatic: bool = False
    family: str = ""
    also_when: Callable[["Context"], bool] | None = None

    def __post_init__(self) -> None:
        varies = any(callable(value) for name, value in vars(self).items() if name != "also_when")
        assert self.reads or not varies, f"“{self.key}” depends on a context, so it must name it in `reads`."

    def current(self, varying: Varying[V, C], context: "Context") -> V:
        if not callable(varying):
            return varying
        assert self.reads
        return varying(context.narrowed(self.reads))

    def applies(self, context: "Context") -> bool:
        return (not self.also_when or self.also_when(context)) and self.current(self.when, context)

    def only_when(self, kind: type[V], condition: Callable[[V], bool]) -> Self:
        return replace(self, also_when=lambda context: condition(context.narrowed(kind)))

    def parse(self, texts: Texts, context: "Context") -> T:
        """The value. A ValueError says what is allowed."""
        raise NotImplementedError

    def check_form(self, texts: Texts) -> None:
        """Refuse what no data or other setting could make usable."""

    def strays(self, texts: Texts, context: "Context") -> Texts:
        """The parts of a usable value that apply to nothing here."""
        return ()

    def as_texts(self, value: T, context: "Context") -> Texts:
        """What `parse` reads as that value."""
        return encode(value)

    def describe(self, value: T, context: "Context") -> str:
        """The value for a reader; blank if it is not worth listing."""
        return ", ".join(encode(value))

    def claims(self, key: str) -> bool:
        return key == self.key

    def members(self, context: "Context") -> "list[AnyControl]":
        return [self]


AnyControl: TypeAlias = Control[Any, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Family(Generic[C]):
    """Controls whose number depends on the data, such as one γ for each class.

    `key` shows the form of their keys, and `pattern` matches them. Each member's owner tells it from the
    others, so its value follows it to a new position.
    """

    key: str
    pattern: str
    label: str
    reads: type[C]
    make: Callable[[C], Sequence[AnyControl]]
    private: bool = False

    def claims(self, key: str) -> bool:
        return re.fullmatch(self.pattern, key) is not None

    def members(self, context: "Context") -> list[AnyControl]:
        made = self.make(context.narrowed(self.reads))
        return [replace(member, family=self.pattern, private=self.private) for member in made]


Declared: TypeAlias = AnyControl | Family[Any]


def unknown_keys(keys: Iterable[str], declared: Iterable[Declared]) -> list[str]:
    known = list(declared)
    return [key for key in keys if not any(each.claims(key) for each in known)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Context:
    """A control's value is the one given, else the example's preset, else its default.

    Each other kind puts the same settings beside something more: a table, its prepared rows, or a model.
    """

    settings: Settings

    @staticmethod
    def of(given: Given | None = None, presets: Mapping[str, Any] | None = None) -> "Context":
        return Context(settings=Settings(given or {}, presets or {}))

    @property
    def narrower(self) -> "Context":
        """The context that this one was built from."""
        raise TypeError(f"{type(self).__name__} lacks what this control reads.")

    def narrowed(self, kind: type[V]) -> V:
        context: Any = self
        while not isinstance(context, get_origin(kind) or kind):
            context = context.narrower
        return context

    @property
    def given(self) -> Given:
        return self.settings.given

    @cached_property
    def _values(self) -> dict[AnyControl, Any]:
        return {}

    def __getitem__(self, control: Control[T, Any]) -> T:
        # One run asks for the same value dozens of times. A list is read anew, as its reader may change it.
        if control in self._values:
            return self._values[control]
        value = self._read(control)
        if isinstance(value, str | int | float | tuple):
            self._values[control] = value
        return value

    def _read(self, control: Control[T, Any]) -> T:
        texts = self.carried(control).texts
        if texts:
            with suppress(ValueError):  # `review` reports it.
                return control.parse(texts, self)
        return self.usual(control)

    def usual(self, control: Control[T, Any]) -> T:
        """The value when none is given."""
        presets = self.settings.presets
        if control.key in presets:
            with suppress(ValueError):  # A preset is only a suggestion, and other choices may rule it out.
                return control.parse(encode(presets[control.key]), self)
        return control.current(control.default, self)

    def is_set(self, control: AnyControl) -> bool:
        return self.carried(control).texts is not None

    def is_fixed(self, control: AnyControl) -> bool:
        """Set to a value that can be used. Otherwise an automatic control stays automatic."""
        if texts := self.carried(control).texts:
            with suppress(ValueError):
                control.parse(texts, self)
                return True
        return False

    def in_force(self, declared: Iterable[Declared]) -> list[AnyControl]:
        """Those of the controls that have an effect, each once."""
        members = [member for each in declared for member in each.members(self)]
        return list({member.key: member for member in members if member.applies(self)}.values())

    def with_given(self, given: Given) -> Self:
        return replace(self, settings=Settings(given, self.settings.presets))

    def with_presets(self, presets: Mapping[str, Any]) -> Self:
        return replace(self, settings=Settings(self.given, presets))

    def changed(self, **values: Any) -> Self:
        return self.with_given({**self.given, **as_given(values)})

    def having(self, control: Control[T, Any], value: T) -> Self:
        """With that value, which is only written down if it is not the usual one."""
        unset = self.without(control)
        is_usual = unset[control] == value
        return unset if is_usual else unset.changed(**{control.key: control.as_texts(value, self)})

    def without(self, *declared: Declared) -> Self:
        return self.with_given({key: self.given[key] for key in unknown_keys(self.given, declared)})

    def owner_of(self, control: AnyControl) -> Texts | None:
        """The names of what the control's value now belongs to."""
        owner = control.owner
        return tuple(owner.names(self.narrowed(owner.reads))) if owner else None

    def key_held(self, control: AnyControl) -> str:
        """The key under which the control's value is given, or "". A family's members can change places."""
        own = self.given.get(control.key)
        if not (control.family and control.owner) or (own and own.owner is None):
            return control.key if own else ""
        siblings = self.settings.keys_by_owner.get(self.owner_of(control), [])
        return next((key for key in siblings if re.fullmatch(control.family, key)), "")

    def carried(self, control: AnyControl) -> Carried:
        """What is left of the given value, now that its owner may have changed."""
        value = self.given.get(self.key_held(control))
        if value is None:
            return Carried(None, whole=True)
        if value.owner is None or control.owner is None:
            return Carried(value.texts, whole=True)
        now = self.owner_of(control) or ()
        if now == value.owner:
            return Carried(value.texts, whole=True)
        try:
            return control.owner.carry(value.texts, value.owner, now)
        except (ValueError, IndexError):  # The names come from a saved file that was edited.
            return LOST
