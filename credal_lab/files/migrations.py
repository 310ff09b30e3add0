"""How each format of saved analysis becomes the next. A step writes down what its files left unsaid.

No step is ever changed: tests/saved and tests/release hold files that go through them all.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

import numpy as np

from credal_lab.analysis.design import design_of
from credal_lab.files.results_before_4 import with_matching_spelt_out
from credal_lab.files.roles_before_4 import OldRoles, old_roles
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
from credal_lab.settings.common import rounded
from credal_lab.settings.context import AnyControl
from credal_lab.settings.values import Given, Value, as_given, encode
from credal_lab.workspace import OWN, TABLE_PAGES, Workspace
from evcore._utils.kmeans import count_distinct
from evcore.classify._eknn_tuning import best_tuning
from evcore.classify._neighbor_base import heuristic_gamma
from evcore.data.cells import is_numeric
from evcore.data.prepared import Prepared
from evcore.data.soft_labels import MAX_CLASSES
from evcore.data.variables import class_variable
from evcore.errors import InputError
from evcore.evaluation.folds import training_labels

Description = dict[str, Any]
Json = dict[str, Any]
_ONE_TUNER = "“Choose K by cross-validation” is gone. The suggested K stands in, and may differ."


def upgraded(about: Description) -> tuple[Description, list[str]]:
    """The description in today's format, and notes on what could not be kept as it was."""
    notes: list[str] = []
    for version in range(about["version"], len(_STEPS) + 1):
        about = _STEPS[version - 1](about, notes)
    return about, list(dict.fromkeys(notes))


def completed(workspace: Workspace, version: int) -> Workspace:
    """The part of the steps that needs the rows themselves."""
    # The columns come first, since the members' settings were worked out from them.
    if version < 4:
        workspace = with_matching_spelt_out(_with_columns_spelt_out(workspace))
    if version < 3:
        workspace = _with_members_spelt_out(workspace)
    return _with_eknn_automatic_on_gaps(workspace) if version < 4 else workspace


def _setting(*texts: str) -> Json:
    return {"value": list(texts), "set_for": None}


def _one_to_two(about: Description, notes: list[str]) -> Description:
    """Format 1 held one page's settings, with no owners, and one file of new cases."""
    choice = about["table"]["example"] or OWN
    scopes: dict[str, Json] = {}
    for key, texts in about["settings"].items():
        page = "columns" if key in _COLUMN_KEYS else about["task"]
        if texts:
            scopes.setdefault(f"{choice}/{page}", {})[key] = {"value": texts, "set_for": None}
    new_cases = {choice: about["new_cases"] | {"member": "new_cases.parquet"}} if "new_cases" in about else {}
    nothing_else: Json = {"own": None, "images": [], "mask": None, "images_in_use": True}
    return about | nothing_else | {"choice": choice, "settings": scopes, "new_cases": new_cases}


_COLUMN_KEYS = {"target", "features", "row_names", "gaps", "scale"}
_COLUMN_KEYS |= {"labels", "doubt", "label_seed", "label_columns", "ratings", "full_scale"}
_COLUMN_KEYS |= {"shape", "points", "noise", "strays", "data_seed", "dots"}


def _two_to_three(about: Description, notes: list[str]) -> Description:
    """Format 2 grew over time, so any of its later fields may be absent.

    It did not tell a chosen value from a default that was written out: those equal to the default were one.
    """
    about = {"results": {}, "reports": {}} | about
    for member, table in _tables(about):
        for field, empty in {"member": member, "unread": {}, "labels": {}, "reading": {}}.items():
            table.setdefault(field, empty)
    if clustering := about["settings"].get(f"{about['choice']}/cluster"):
        _name_the_lectures_method(clustering)
    for scope, settings in _all_settings(about):
        if scope.endswith("/cluster") and "pinned" in settings:
            _name_the_pinned_method(settings["pinned"])
        if settings.pop("k_cv", _setting("0"))["value"][-1].lower() in ("1", "true"):
            settings.pop("k", None)
            notes.append(_ONE_TUNER)
        for setting in settings.values():
            setting["chosen"] = False
    return about


def _tables(about: Description) -> Iterator[tuple[str, Json]]:
    """Each table's description, with the member of the archive that holds its cells."""
    for field in ("table", "own"):
        if about[field]:
            yield f"{field}.parquet", about[field]
    for field in ("new_cases", "results"):
        for choice, table in about[field].items():
            yield f"{field}/{choice}.parquet", table


def _all_settings(about: Description) -> Iterator[tuple[str, Json]]:
    """Those of each page, and of each picture in a report, with their scope."""
    yield from about["settings"].items()
    for scope, report in about["reports"].items():
        for picture in report["pictures"]:
            yield scope, picture["settings"]


def _predates_the_switch(values: dict[str, list[str]]) -> bool:
    """Before “As in the lectures” was a switch, ECM and EVCLUS always ran so."""
    return "lecture" not in values and values.get("method", ["ecm"])[-1] in ("ecm", "evclus")


def _name_the_lectures_method(settings: Json) -> None:
    # A file spells out every setting of the method in use, so only an older one lacks the switch.
    if "method" in settings and _predates_the_switch({key: each["value"] for key, each in settings.items()}):
        settings["lecture"] = _setting("1")
        settings.setdefault("sure", _setting("0"))


def _name_the_pinned_method(pinned: Json) -> None:
    query = pinned["value"][-1]
    if query and _predates_the_switch(parse_qs(query)):
        pinned["value"] = [f"{query}&lecture=1"]


# By member of a fusion: the keys that it reads from the page's settings.
_MEMBER_KEYS = {
    "eknn": ("k", "alpha", "gamma_mode", "gamma"),
    "combined": ("seed",),
    "contextual": ("k",),
    "network": ("prototypes", "penalty_cv", "penalty", "seed"),
    "logistic": ("basis", "ridge"),
    "mixture": ("covariance", "smoothing"),
    "bayes": ("smoothing",),
}


def _rules_of_thumb(member: str, data: Prepared) -> dict[str, Any]:
    """Before format 3, a member that was not marked "_tuned" ran with these."""
    rows = data.filled[data.labelled]
    k = max(1, min(9, len(rows) // 3))
    if member == "eknn":
        gammas = heuristic_gamma(rows, training_labels(data)[data.labelled])
        return {"k": k, "alpha": 0.95, "gamma": rounded(float(np.exp(np.log(gammas).mean())), 2)}
    if member == "network":
        two_a_class = 2 * len(data.classes)
        return {"prototypes": min(two_a_class, count_distinct(rows, two_a_class))}
    return {"contextual": {"k": k}, "logistic": {"ridge": 0}}.get(member, {})


def _members_spelt_out(given: Given, source: Source) -> Given:
    """A fusion's members had settings of their own. They now take the page's."""
    listed = given["members"].texts if "members" in given else ("eknn_tuned", "logistic_tuned")
    members = tuple(dict.fromkeys(name.removesuffix("_tuned") for name in listed))
    spelt_out = {**given, "members": Value(members)} if "members" in given else dict(given)
    if "method" not in given or given["method"].texts[-1] != "fusion":
        return spelt_out
    for member in members:
        for key in _MEMBER_KEYS.get(member, ()):
            spelt_out.pop(key, None)
        spelt_out |= as_given(_OLD_CLASSIFIER_DEFAULTS.get(member, {}))
    with suppress(InputError):  # The page says why these columns cannot be used.
        data = set_up(columns_of(source, given), needs_labels=True).data
        for member in listed if data.labelled.any() else ():
            spelt_out |= as_given(_rules_of_thumb(member, data))
    return spelt_out


def _with_members_spelt_out(workspace: Workspace) -> Workspace:
    choice = workspace.choice
    for scope in {*workspace.settings, *workspace.drafts}:
        table, _, page = scope.partition("/")
        is_known = workspace.own is not None if table == OWN else table in workspace.named_sources
        if page not in ("classify", "labels") or not is_known:
            continue
        workspace = replace(workspace, choice=table)
        source = workspace.source
        workspace = workspace.with_given(page, _members_spelt_out(workspace.given(page), source))
        draft = workspace.draft(page)
        if draft.pictures:
            pictures = [
                replace(each, given=_members_spelt_out(each.given, source)) for each in draft.pictures
            ]
            workspace = workspace.with_draft(page, replace(draft, pictures=tuple(pictures)))
    return replace(workspace, choice=choice)


def _three_to_four(about: Description, notes: list[str]) -> Description:
    _share_the_groups(about)
    for _, table in _tables(about):
        table["declared"] = {}
    _name_the_unguarded_clusterers(about)
    _name_the_classifiers_defaults(about, notes)
    return about


def _name_the_unguarded_clusterers(about: Description) -> None:
    """No clusterer resisted strays or unrelated categories, and a pixel needed no belief to be sure."""
    if about["images"]:
        about["settings"].setdefault("images/own", {})
    for scope, settings in _all_settings(about):
        if scope.endswith("/cluster"):
            settings["guarded"] = _setting("0") | {"chosen": True}
            if "pinned" in settings and (query := settings["pinned"]["value"][-1]):
                settings["pinned"]["value"] = [f"{query}&guarded=0"]
        elif scope == "images/own":
            settings["sure"] = _setting("0") | {"chosen": True}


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


def _with_columns_spelt_out(workspace: Workspace) -> Workspace:
    choice = workspace.choice
    used = {scope.partition("/")[0] for scope in (*workspace.settings, *workspace.drafts)}
    tables = (used | {choice}) & workspace.named_sources.keys() | ({OWN} if workspace.own else set())
    for table in tables:
        workspace = replace(workspace, choice=table)
        source = workspace.source
        if source.table.is_matrix or source.table.frame.empty:
            continue
        old = old_roles(source.table.frame)
        workspace = workspace.with_given("data", _columns_spelt_out(workspace.given("data"), source, old))
        for page in TABLE_PAGES:
            draft = workspace.draft(page)
            if draft.pictures:
                pictures = [
                    replace(each, given=_columns_spelt_out(each.given, source, old))
                    for each in draft.pictures
                ]
                workspace = workspace.with_draft(page, replace(draft, pictures=tuple(pictures)))
    return replace(workspace, choice=choice)


# By method: the defaults before format 4 that have changed since.
_OLD_CLASSIFIER_DEFAULTS = {
    "eknn": {"feature_weights": "0", "fade": "0"},
    "contextual": {"fade": "0"},
    "network": {"penalty": "0", "fade": "0"},
    "mixture": {"smoothing": "0.001"},
    "bayes": {"smoothing": "0.001"},
    "combined": {"by_class": "0"},
}
_SMALL_CLASSES = "Classes of under 20 rows now share one threshold, so sets that held them may be smaller."


def _name_the_classifiers_defaults(about: Description, notes: list[str]) -> None:
    for scope, settings in _all_settings(about):
        if not scope.endswith(("/classify", "/labels")):
            continue
        methods = settings["method"]["value"][-1:] if "method" in settings else ["eknn"]
        if methods == ["fusion"]:
            members = settings.get("members", _setting("eknn"))["value"]
            methods = [member.removesuffix("_tuned") for member in members]
        if methods == ["combined"] and settings.get("by_class", _setting("0"))["value"][-1] in ("1", "true"):
            notes.append(_SMALL_CLASSES)
        for method in methods:
            for key, text in _OLD_CLASSIFIER_DEFAULTS.get(method, {}).items():
                settings.setdefault(key, _setting(text))["chosen"] = True


def _with_eknn_automatic_on_gaps(workspace: Workspace) -> Workspace:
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


_STEPS: list[Callable[[Description, list[str]], Description]] = [_one_to_two, _two_to_three, _three_to_four]
