"""Checking the given settings, and writing them all out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from credal_lab.settings.context import Context, Declared, unknown_keys
from credal_lab.settings.findings import Reset, Stray, UnknownKey, Unusable, UnusedSetting
from credal_lab.settings.values import Texts, Value


@dataclass(frozen=True)
class Review:
    """kept: the values that stand, each with its owner. replaced: the keys that they stand in for.

    unusable: by label, the values that were refused. orphaned: those that went with their owner.
    """

    kept: dict[str, Value] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)
    unusable: dict[str, Unusable] = field(default_factory=dict)
    orphaned: list[Reset | Stray] = field(default_factory=list)


def review(context: Context, usable: Iterable[Declared], dormant: Iterable[Declared] = ()) -> Review:
    """Check the given values of these controls. Those of `dormant` ones need only keep their owners."""
    found = Review()
    checks = [(each, True) for each in usable] + [(each, False) for each in dormant]
    for declared, is_usable in checks:
        keys = {key for key in context.given if declared.claims(key)} - found.replaced
        if keys:
            found.replaced.update(keys)
            _review(context, declared, keys, is_usable, found)
    return found


def _review(context: Context, declared: Declared, keys: set[str], is_usable: bool, found: Review) -> None:
    unclaimed = set(keys)
    for control in declared.members(context):
        unclaimed.discard(context.key_held(control))
        texts, whole = context.carried(control)
        if control.owner and not whole:
            found.orphaned.append(Reset(control.label, control.owner.what, is_partial=bool(texts)))
        if texts is None:
            continue
        is_in_force = is_usable and control.applies(context)
        if is_in_force and (strays := control.strays(texts, context)):
            found.orphaned.append(Stray(control.label, ", ".join(strays)))
            texts = tuple(text for text in texts if text not in strays)
            if not texts:
                continue
        try:
            if is_in_force:
                control.parse(texts, context)
            else:
                control.check_form(texts)
        except ValueError as allowed:
            found.unusable[control.label] = Unusable(
                control.key, control.label, str(allowed), ", ".join(texts)
            )
        else:
            found.kept[control.key] = Value(texts, context.owner_of(control))
    for key in sorted(unclaimed):
        if context.given[key].owner is None:
            found.unusable[declared.label] = Unusable(key, declared.label)
        else:
            found.orphaned.append(Reset(declared.label))


def spelt_out(context: Context, declared: Iterable[Declared]) -> dict[str, Texts]:
    """Defaults included, so that a link keeps its numbers if a default changes."""
    return {
        control.key: control.as_texts(context[control], context) for control in context.in_force(declared)
    }


def linked(context: Context, declared: Iterable[Declared]) -> dict[str, Texts]:
    """The same, less what is still automatic: a number in its place would fix it."""
    controls = context.in_force(declared)
    return spelt_out(context, [each for each in controls if not each.automatic or context.is_fixed(each)])


def at_their_defaults(context: Context, declared: Iterable[Declared]) -> set[str]:
    """The given keys that say no more than the default. Dropped, they follow other settings again."""
    controls = context.in_force(declared)
    usable = review(context, controls).kept
    # A row that is named is selected, even if it is the usual one.
    plain = [control for control in controls if control.key in usable and not control.selects]
    return {control.key for control in plain if context[control] == context.usual(control)}


def problems(context: Context, found: Review, declared: Iterable[Declared]) -> list[UnusedSetting]:
    """Why any given setting is not being used."""
    unknown = unknown_keys(context.given, declared)
    return [*found.unusable.values(), *found.orphaned, *map(UnknownKey, unknown)]
