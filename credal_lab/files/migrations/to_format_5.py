"""From format 4 to 5."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import product

import pandas as pd

from credal_lab.analysis.case import NEW_CASE_CONTROLS, new_case
from credal_lab.analysis.design import FILES, TEST
from credal_lab.files.migrations.description import Description, Json, all_settings, setting
from credal_lab.inputs.setup import Setup, set_up
from credal_lab.inputs.source import Source
from credal_lab.settings.values import Given, Texts, as_given
from credal_lab.workspace import OWN, Workspace
from evcore.data.table import Table
from evcore.errors import InputError
from evcore.evaluation.folds import schemes_for

_EXTRAPOLATED = {"logistic", "mixture", "bayes"}
_TYPED_ROWS = "Cases that you typed"


def four_to_five(about: Description, notes: list[str]) -> Description:
    _name_the_extrapolation(about)
    _gather_the_typed_case(about, notes)
    _name_the_published_eknnclus(about)
    # A table had at most one file of each kind.
    kinds = ("new_cases", "results")
    return about | {kind: {choice: [table] for choice, table in about[kind].items()} for kind in kinds}


def with_the_test_spelt_out(workspace: Workspace) -> Workspace:
    """A second file that held the outcome was not the test."""
    spelt = workspace
    for choice in workspace.new_cases:
        with suppress(InputError, KeyError):  # That table cannot be classified, or is gone.
            on_it = replace(spelt, choice=choice)
            setup = set_up(on_it.columns("classify"))
            if setup[TEST] == FILES:
                spelt = _tested_by(on_it, as_given({TEST.key: schemes_for(setup.data)[0]}))
    return replace(spelt, choice=workspace.choice)


def _tested_by(workspace: Workspace, test: Given) -> Workspace:
    tested = workspace.with_given("classify", {**workspace.given("classify"), **test})
    draft = workspace.draft("classify")
    pictures = tuple(replace(each, given={**test, **each.given}) for each in draft.pictures)
    return tested.with_draft("classify", replace(draft, pictures=pictures)) if pictures else tested


def _name_the_extrapolation(about: Description) -> None:
    """Logistic regression and the Gaussian methods did not fade away from the data."""
    for scope, settings in all_settings(about):
        if not scope.endswith(("/classify", "/labels")):
            continue
        # The heart example opens on logistic regression.
        usual = "logistic" if scope == "heart/classify" else "eknn"
        methods = settings.get("method", setting(usual))["value"][-1:]
        if methods == ["fusion"]:
            methods = settings.get("members", setting("logistic"))["value"]
        if _EXTRAPOLATED.intersection(methods):
            settings["extrapolate"] = setting("1") | {"chosen": True}


def _name_the_published_eknnclus(about: Description) -> None:
    """It did not join the pieces of a group. Its curve shared a key with three others, which are gone."""
    for scope, settings in all_settings(about):
        if not scope.endswith("/cluster"):
            continue
        settings.pop("most", None)
        if "method" in settings and settings["method"]["value"][-1] == "eknnclus":
            settings["join"] = setting("0") | {"chosen": True}
            if "view" in settings and settings["view"]["value"] == ["count"]:
                settings["view"]["value"] = ["by_k"]
        if "pinned" in settings and "method=eknnclus" in (query := settings["pinned"]["value"][-1]):
            settings["pinned"]["value"] = [f"{query}&join=0"]


def _gather_the_typed_case(about: Description, notes: list[str]) -> None:
    """Values were typed over a row, or over a typical case as row 0. Now there is one new case."""
    for scope, settings in all_settings(about):
        if not scope.endswith(("/classify", "/cluster")):
            continue
        typed: dict[str, Json] = {}
        for key in list(settings):
            if found := re.fullmatch(r"v(\d+)_(\d+)", key):
                typed.setdefault(found[1], {})[f"v0_{found[2]}"] = settings.pop(key)
        selected = settings.get("row", setting("1"))
        row = selected["value"][-1]
        if row != "0" and not typed:
            continue
        start = row if row == "0" or row in typed else min(typed)
        for key, value in typed.pop(start, {}).items():
            owner = value["set_for"]
            settings[key] = value | {"set_for": owner and [owner[0], "0", *owner[2:]]}
        settings["like"] = selected | {"value": ["typical" if start == "0" else start]}
        if start == row != "0":
            settings["row"] = selected | {"value": ["0"]}
            notes.append("A row with changed values is now the new case, which the final model answers.")
        # A picture shows one case. A page's others wait for `with_typed_rows_as_a_file`.
        if typed and settings is about["settings"].get(scope):
            notes.append(f"Values were typed over several rows. The others are now the file “{_TYPED_ROWS}”.")
            for other, values in typed.items():
                settings |= {key.replace("v0_", f"v{other}_"): value for key, value in values.items()}


def with_typed_rows_as_a_file(workspace: Workspace) -> Workspace:
    moved = workspace
    for choice, page in product([*workspace.named_sources, OWN], ("classify", "cluster")):
        on_it = replace(moved, choice=choice)
        typed = {key: value.texts for key, value in on_it.given(page).items() if _is_over_a_row(key)}
        if typed:
            with suppress(InputError):  # The page says why these columns cannot be used.
                on_it = on_it.without(page, *typed)
                moved = on_it.with_others((*on_it.others, _typed_rows(set_up(on_it.columns(page)), typed)))
    return replace(moved, choice=workspace.choice)


def _is_over_a_row(key: str) -> bool:
    return re.fullmatch(r"v\d+_\d+", key) is not None and not key.startswith("v0_")


def _typed_rows(setup: Setup, typed: dict[str, Texts]) -> Source:
    by_row: dict[str, dict[str, Texts]] = {}
    for key, texts in typed.items():
        row, _, feature = key[1:].partition("_")
        by_row.setdefault(row, {})[f"v0_{feature}"] = texts
    blank = setup.without(*NEW_CASE_CONTROLS)
    cases = [new_case(blank.changed(like=row, **values)).values for row, values in by_row.items()]
    return Source(_TYPED_ROWS, Table(pd.DataFrame(cases).set_axis(setup.data.feature_columns, axis=1)))
