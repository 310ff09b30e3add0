"""What each edit in the list of columns does to the settings."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from credal_lab.features.data.lines import ColumnLines
from credal_lab.features.data.roles import ROLES, with_role
from credal_lab.inputs.columns import (
    ANSWERED,
    CATEGORIES,
    CUTS,
    FILTERS,
    GAP_CODES,
    KINDS,
    TITLES,
    UNITS,
    Columns,
    split_codes,
)
from credal_lab.inputs.recipe import shown_titles
from credal_lab.phrases import first_few
from credal_lab.settings.controls import Names
from evcore._utils.checks import check_choice
from evcore.data.cells import is_numeric, without_codes
from evcore.data.filters import meets
from evcore.errors import InputError

# "what" is one of _EDITS, "keys" names the columns, and "value" is what they get.
Edit: TypeAlias = Mapping[str, Any]


def edited(columns: Columns, edit: Edit) -> tuple[Columns, str]:
    """The new settings, and why the edit was refused for any of its columns."""
    what, value = edit["what"], edit["value"]
    keys = [key for key in edit["keys"] if key in columns.source.columns]
    refusal = ""
    if what in ("role", "kind"):
        lines = ColumnLines(columns)
        if barred := [key for key in keys if value in lines.barred(key)]:
            names = first_few([f"“{columns.source.columns[key]}”" for key in barred], 3)
            refusal = f"Not changed: {names}. {lines.barred(barred[0])[value]}"
            keys = [key for key in keys if value not in lines.barred(key)]
    if not keys:
        return columns, refusal
    try:
        return _EDITS[what](columns, keys, value), refusal
    except InputError as error:
        return columns, str(error)


def with_class(columns: Columns, key: str) -> Columns:
    """`key` may stand for no class."""
    return _role(columns, [key] if key in columns.source.columns else [], "class")


def _answer(columns: Columns, keys: Sequence[str], topic: str) -> Columns:
    """Only an open question is recorded, so that a change in bulk leaves the link short."""
    return _answered(columns, ColumnLines(columns).asked(keys, topic), topic)


def _answered(columns: Columns, keys: Sequence[str], topic: str) -> Columns:
    answered = dict(columns[ANSWERED])
    answered |= {key: ".".join(sorted({topic, *answered.get(key, topic).split(".")})) for key in keys}
    return columns.having(ANSWERED, answered)


def _role(columns: Columns, keys: Sequence[str], role: str) -> Columns:
    check_choice("role", role, ROLES)
    asked = ColumnLines(columns).asked(keys, "role")
    changed = with_role(columns, keys, role)
    if changed.target != columns.target:
        changed = changed.without(CUTS)
    # A column that has just been made a feature or left out need not be offered as one.
    former = columns.source.keys_of(filter(None, [columns.source.suggestion.target]))
    settled = [key for key in former if key in keys and role != "class"]
    return _answered(changed, [*asked, *settled], "role")


def _kind(columns: Columns, keys: Sequence[str], kind: str) -> Columns:
    return _answer(columns, keys, "kind").having(KINDS, {**columns[KINDS], **dict.fromkeys(keys, kind)})


def _typed(control: Names[Columns]) -> Callable[[Columns, Sequence[str], str], Columns]:
    def store(columns: Columns, keys: Sequence[str], text: str) -> Columns:
        usual = columns.usual(control)
        texts = {**columns[control], **dict.fromkeys(keys, text.strip())}
        own = {key: each for key, each in texts.items() if each != usual[key]}
        changed = columns.without(control).changed(**{control.key: own})
        shown = shown_titles(changed)
        titles = [shown.get(name, name) for name in columns.source.columns.values()]
        if len(set(titles)) < len(titles):
            raise InputError("Two columns would be shown under the same name. Give this one another.")
        return changed

    return store


def _with_codes(columns: Columns, codes: Mapping[str, Sequence[str]]) -> Columns:
    for key, own in codes.items():
        name = columns.source.columns[key]
        if is_numeric(columns.source.table.frame[name]):
            for code in own:
                try:
                    float(code)
                except ValueError:
                    raise InputError(
                        f"“{name}” holds numbers, which “{code}” is not. Use a decimal point, and part "
                        "several codes by semicolons."
                    ) from None
    texts = {**columns[GAP_CODES], **{key: "; ".join(dict.fromkeys(own)) for key, own in codes.items()}}
    usual = columns.usual(GAP_CODES)
    return columns.having(GAP_CODES, {key: text for key, text in texts.items() if text or key in usual})


def _codes(columns: Columns, keys: Sequence[str], text: str) -> Columns:
    return _with_codes(columns, dict.fromkeys(keys, split_codes(text)))


def _add_code(columns: Columns, keys: Sequence[str], text: str) -> Columns:
    """To those of the columns that hold it."""
    before = columns[GAP_CODES]
    added = split_codes(text)
    cells = {key: columns.source.table.frame[columns.source.columns[key]] for key in keys}
    holding = [key for key in keys if without_codes(cells[key], added).count() < cells[key].count()]
    if not holding:
        raise InputError(f"No cell of the chosen columns is “{text}”, so nothing became a gap.")
    return _with_codes(columns, {key: [*split_codes(before.get(key, "")), *added] for key in holding})


def _add_likely_code(columns: Columns, keys: Sequence[str], text: str) -> Columns:
    return _add_code(columns, ColumnLines(columns).holders_of(text), text)


def _categories(columns: Columns, keys: Sequence[str], pairs: Sequence[Sequence[str]]) -> Columns:
    names = {str(cell): " ".join(str(name).split()) or str(cell) for cell, name in pairs}
    text = json.dumps(names, ensure_ascii=False, separators=(",", ":"))
    return columns.having(CATEGORIES, {**columns[CATEGORIES], **dict.fromkeys(keys, text)})


def _cuts(columns: Columns, keys: Sequence[str], text: str) -> Columns:
    try:
        CUTS.numbers(text)
    except ValueError as allowed:
        raise InputError(f"The thresholds must be {allowed}.") from None
    return columns.having(CUTS, text.strip())


def _add_filter(columns: Columns, keys: Sequence[str], condition: Sequence[str]) -> Columns:
    comparison, limit = condition[0], condition[1].strip().replace("−", "-")
    conditions = [*columns[FILTERS], (keys[0], comparison, limit)]
    kept: Any = True
    for key, sign, value in conditions:
        codes = split_codes(columns[GAP_CODES].get(key, ""))
        kept = kept & meets(
            without_codes(columns.source.table.frame[columns.source.columns[key]], codes), sign, value
        )
    if not kept.any():
        raise InputError("No row would be left, so the condition was not added.")
    return columns.having(FILTERS, conditions)


def _drop_filter(columns: Columns, keys: Sequence[str], condition: Sequence[str]) -> Columns:
    return columns.having(FILTERS, [each for each in columns[FILTERS] if each != (keys[0], *condition)])


_EDITS: dict[str, Callable[[Columns, Sequence[str], Any], Columns]] = {
    "role": _role,
    "kind": _kind,
    "title": _typed(TITLES),
    "unit": _typed(UNITS),
    "codes": _codes,
    "add_code": _add_code,
    "add_likely_code": _add_likely_code,
    "categories": _categories,
    "cuts": _cuts,
    "add_filter": _add_filter,
    "drop_filter": _drop_filter,
    "answer": _answer,
}
