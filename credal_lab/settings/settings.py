"""Finding each control's value: the one given, else the example's preset, else the default."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from credal_lab.settings.controls import Control, Declared, current
from credal_lab.settings.owners import LOST, Carried
from credal_lab.settings.values import Given, Texts, Value, as_given, encode
from evcore._utils.cache import cached_property

T = TypeVar("T")
_QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Review:
    """kept: the values that stand, each with its owner. replaced: the keys that they stand in for.

    unusable: by label, why a value was refused. orphaned: a note on each value that went with its owner.
    """

    kept: dict[str, Value] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)
    unusable: dict[str, str] = field(default_factory=dict)
    orphaned: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """`settings[control]` is its value. Subclasses add what defaults and ranges depend on."""

    given: Given = field(default_factory=dict)
    presets: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, control: Control[T]) -> T:
        texts = self._carried(control).texts
        if texts:
            with suppress(ValueError):  # `review` reports it.
                return control.parse(texts, self)
        return self.usual(control)

    def usual(self, control: Control[T]) -> T:
        """The value when none is given."""
        if control.key in self.presets:
            with suppress(ValueError):  # A preset is only a suggestion, and other choices may rule it out.
                return control.parse(encode(self.presets[control.key]), self)
        return current(control.default, self)

    def is_set(self, control: Control[Any]) -> bool:
        return self._carried(control).texts is not None

    def changed(self, **settings: Any) -> Self:
        return replace(self, given={**self.given, **as_given(settings)})

    def without(self, *declared: Declared) -> Self:
        return replace(self, given={key: self.given[key] for key in unknown_keys(self.given, declared)})

    def in_force(self, declared: Iterable[Declared]) -> list[Control[Any]]:
        """Those of the controls that have an effect, each once."""
        members = [member for each in declared for member in each.members(self)]
        return list({member.key: member for member in members if current(member.when, self)}.values())

    def spelt_out(self, declared: Iterable[Declared]) -> dict[str, Texts]:
        """Defaults included, so that a link keeps its numbers if a default changes."""
        return {control.key: encode(self[control]) for control in self.in_force(declared)}

    def linked(self, declared: Iterable[Declared]) -> dict[str, Texts]:
        """The same, less what is still automatic: a number in its place would fix it."""
        controls = self.in_force(declared)
        return self.spelt_out(each for each in controls if not each.automatic or self.is_set(each))

    def at_their_defaults(self, declared: Iterable[Declared]) -> set[str]:
        """The given keys that say no more than the default. Dropped, they follow other settings again."""
        controls = self.in_force(declared)
        usable = self.review(controls).kept
        # A row that is named is selected, even if it is the usual one.
        plain = [control for control in controls if control.key in usable and not control.selects]
        return {control.key for control in plain if self[control] == self.usual(control)}

    def review(self, usable: Iterable[Declared], dormant: Iterable[Declared] = ()) -> Review:
        """Check the given values of these controls. Those of `dormant` ones need only keep their owners."""
        review = Review()
        checks = [(each, True) for each in usable] + [(each, False) for each in dormant]
        for declared, is_usable in checks:
            keys = {key for key in self.given if declared.claims(key)} - review.replaced
            if keys:
                review.replaced.update(keys)
                self._review(declared, keys, is_usable, review)
        return review

    def _review(self, declared: Declared, keys: set[str], is_usable: bool, review: Review) -> None:
        unclaimed = set(keys)
        for control in declared.members(self):
            unclaimed.discard(self._key_held(control))
            texts, whole = self._carried(control)
            if control.owner and not whole:
                part = "Part of " if texts else ""
                review.orphaned.append(
                    f"{part}“{control.label}” was reset: it was set for {control.owner.what}."
                )
            if texts is None:
                continue
            is_in_force = is_usable and current(control.when, self)
            if is_in_force and (strays := control.strays(texts, self)):
                shown = ", ".join(strays)[:_QUOTED_CHARACTERS]
                review.orphaned.append(f"“{shown}” matches nothing under “{control.label}”, and is not used.")
                texts = tuple(text for text in texts if text not in strays)
                if not texts:
                    continue
            try:
                if is_in_force:
                    control.parse(texts, self)
                else:
                    control.check_form(texts)
            except ValueError as allowed:
                shown = ", ".join(texts)[:_QUOTED_CHARACTERS]
                review.unusable[control.label] = f"“{control.key}” must be {allowed}, not “{shown}”."
            else:
                review.kept[control.key] = Value(texts, self._owner(control))
        for key in sorted(unclaimed):
            if self.given[key].owner is None:
                review.unusable[declared.label] = f"“{key}” matches nothing here."
            else:
                review.orphaned.append(f"“{declared.label}” was reset where what it was set for has gone.")

    def _owner(self, control: Control[Any]) -> Texts | None:
        return tuple(control.owner.names(self)) if control.owner else None

    def _key_held(self, control: Control[Any]) -> str:
        """The key under which the control's value is given, or "". A family's members can change places."""
        own = self.given.get(control.key)
        if not (control.family and control.owner) or (own and own.owner is None):
            return control.key if own else ""
        siblings = self._keys_by_owner.get(self._owner(control), [])
        return next((key for key in siblings if re.fullmatch(control.family, key)), "")

    @cached_property
    def _keys_by_owner(self) -> dict[Texts | None, list[str]]:
        keys = defaultdict(list)
        for key, value in self.given.items():
            keys[value.owner].append(key)
        return keys

    def _carried(self, control: Control[Any]) -> Carried:
        value = self.given.get(self._key_held(control))
        if value is None:
            return Carried(None, whole=True)
        if value.owner is None or control.owner is None:
            return Carried(value.texts, whole=True)
        now = tuple(control.owner.names(self))
        if now == value.owner:
            return Carried(value.texts, whole=True)
        try:
            return control.owner.carry(value.texts, value.owner, now)
        except (ValueError, IndexError):  # The names come from a saved file that was edited.
            return LOST


def unknown_keys(keys: Iterable[str], declared: Iterable[Declared]) -> list[str]:
    known = list(declared)
    return [key for key in keys if not any(each.claims(key) for each in known)]


def unknown_note(key: str) -> str:
    return f"There is no setting “{key[:_QUOTED_CHARACTERS]}” here."
