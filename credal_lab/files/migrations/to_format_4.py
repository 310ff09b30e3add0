"""From format 3 to 4."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from credal_lab.analysis.design import design_of
from credal_lab.files.migrations.description import Description, all_settings, setting, tables
from credal_lab.files.migrations.rewriting import with_columns_rewritten
from credal_lab.files.migrations.roles_before_4 import OldRoles, old_roles
from credal_lab.inputs.columns import (
    CATEGORIES,
    COUNTS,
    FEATURES,
    GAPS,
    GROUP,
    KINDS,
    KINDS_WITHOUT_A_CLASS,
    LABELS,
    NO_COLUMN,
    ROBUST,
    ROW_NAMES,
    SPLIT,
    TARGET,
    Columns,
    columns_of,
)
from credal_lab.inputs.recipe import cuts_of
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import Source
from credal_lab.methods._tuning import training_rows
from credal_lab.settings.context import AnyControl
from credal_lab.settings.values import Given, encode
from credal_lab.workspace import Workspace
from evcore.classify._eknn_tuning import best_tuning
from evcore.data.cells import is_numeric
from evcore.data.soft_labels import MAX_CLASSES
from evcore.data.variables import class_variable
from evcore.errors import InputError


def three_to_four(about: Description, notes: list[str]) -> Description:
    _share_the_groups(about)
    for _, table in tables(about):
        table["declared"] = {}
    _name_the_unguarded_clusterers(about)
    _name_the_classifiers_defaults(about, notes)
    return about


def _name_the_unguarded_clusterers(about: Description) -> None:
    """No clusterer resisted strays or unrelated categories, and a pixel needed no belief to be sure."""
    if about["images"]:
        about["settings"].setdefault("images/own", {})
    for scope, settings in all_settings(about):
        if scope.endswith("/cluster"):
            settings["guarded"] = setting("0") | {"chosen": True}
            if "pinned" in settings and (query := settings["pinned"]["value"][-1]):
                settings["pinned"]["value"] = [f"{query}&guarded=0"]
        elif scope == "images/own":
            settings["sure"] = setting("0") | {"chosen": True}


def _share_the_groups(about: Description) -> None:
    """Each page had its own “Keep together”."""
    scopes = about["settings"]
    for page in ("labels", "classify"):
        for scope in [scope for scope in scopes if scope.endswith(f"/{page}") and "group" in scopes[scope]]:
            scopes.setdefault(scope.removesuffix(page) + "columns", {})["group"] = scopes[scope].pop("group")


def _columns_spelt_out(given: Given, source: Source, old: OldRoles) -> Given:
    """A feature was a plain number or a category, classes went by the alphabet, and gaps cost their rows."""
    columns = columns_of(source, given)
    frame = source.table.frame

    def with_unsaid(control: AnyControl, value: Any) -> Columns:
        is_said = columns.is_set(control) or control.key in source.presets.columns
        return columns if is_said else columns.changed(**{control.key: control.as_texts(value, columns)})

    def key_of(name: str | None) -> str:
        return source.keys_of([name])[0] if name else NO_COLUMN

    columns = with_unsaid(LABELS, "masses" if old.has_masses and not old.target else "certain")
    columns = with_unsaid(TARGET, key_of(None if columns[LABELS] in KINDS_WITHOUT_A_CLASS else old.target))
    columns = with_unsaid(FEATURES, source.keys_of(old.features))
    columns = with_unsaid(ROW_NAMES, key_of(old.names))
    columns = with_unsaid(SPLIT, key_of(None if old.split == columns.target else old.split))
    fixed: dict[AnyControl, Any] = {GROUP: NO_COLUMN, COUNTS: NO_COLUMN, GAPS: "drop", ROBUST: False}
    for control, value in fixed.items():
        columns = with_unsaid(control, value)
    is_number = {key: is_numeric(frame[source.columns[key]]) for key in columns[FEATURES]}
    columns = columns.having(KINDS, {key: "number" if is_number[key] else "category" for key in is_number})
    if columns.target:
        classes = class_variable(source.table, columns.target, cuts=cuts_of(columns)).categories
        if classes != sorted(classes) and len(classes) <= MAX_CLASSES:
            by_alphabet = json.dumps({name: name for name in sorted(classes)}, ensure_ascii=False)
            columns = columns.having(CATEGORIES, {columns[TARGET]: by_alphabet})
    return columns.given


def with_columns_spelt_out(workspace: Workspace) -> Workspace:
    def for_a_table(source: Source) -> Callable[[Given], Given]:
        return partial(_columns_spelt_out, source=source, old=old_roles(source.table.frame))

    return with_columns_rewritten(workspace, for_a_table)


# By method: the defaults before format 4 that have changed since.
OLD_CLASSIFIER_DEFAULTS = {
    "eknn": {"feature_weights": "0", "fade": "0"},
    "contextual": {"fade": "0"},
    "network": {"penalty": "0", "fade": "0"},
    "mixture": {"smoothing": "0.001"},
    "bayes": {"smoothing": "0.001"},
    "combined": {"by_class": "0"},
}
_SMALL_CLASSES = "Classes of under 20 rows are no longer kept in every set, so sets may be smaller."


def _name_the_classifiers_defaults(about: Description, notes: list[str]) -> None:
    for scope, settings in all_settings(about):
        if not scope.endswith(("/classify", "/labels")):
            continue
        methods = settings["method"]["value"][-1:] if "method" in settings else ["eknn"]
        if methods == ["fusion"]:
            members = settings.get("members", setting("eknn"))["value"]
            methods = [member.removesuffix("_tuned") for member in members]
        if methods == ["combined"] and settings.get("by_class", setting("0"))["value"][-1] in ("1", "true"):
            notes.append(_SMALL_CLASSES)
        for method in methods:
            for key, text in OLD_CLASSIFIER_DEFAULTS.get(method, {}).items():
                settings.setdefault(key, setting(text))["chosen"] = True


def with_eknn_automatic_on_gaps(workspace: Workspace) -> Workspace:
    """With gaps as unknown, K, α and γ showed what suits filled rows, and those values meant "automatic"."""
    given = workspace.given("classify")
    if (
        "gaps" not in given
        or given["gaps"].texts[-1] != "unknown"
        or not {"k", "alpha", "gamma"} & set(given)
    ):
        return workspace
    with suppress(InputError):  # The page says why these columns cannot be used.
        setup = set_up(columns_of(workspace.source, given), needs_labels=True)
        shown = best_tuning(*training_rows(setup.data), design_of(setup).training_groups, False, False)
        for key, value in {"k": shown.n_neighbors, "alpha": shown.alpha, "gamma": shown.gamma}.items():
            if setup.data.has_gaps and key in given and given[key].texts == encode(value):
                workspace = workspace.without("classify", key)
    return workspace
