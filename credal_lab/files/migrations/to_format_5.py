"""From format 4 to 5."""

from contextlib import suppress
from dataclasses import replace

from credal_lab.analysis.design import FILES, TEST
from credal_lab.files.migrations.description import Description, all_settings, setting
from credal_lab.inputs.setup import set_up
from credal_lab.settings.values import Given, as_given
from credal_lab.workspace import Workspace
from evcore.errors import InputError
from evcore.evaluation.folds import schemes_for

_EXTRAPOLATED = {"logistic", "mixture", "bayes"}


def four_to_five(about: Description, notes: list[str]) -> Description:
    _name_the_extrapolation(about)
    _name_the_published_eknnclus(about)
    return about | {"new_cases": {choice: [table] for choice, table in about["new_cases"].items()}}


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
    """It did not join the pieces of a group."""
    for scope, settings in all_settings(about):
        if not scope.endswith("/cluster"):
            continue
        if "method" in settings and settings["method"]["value"][-1] == "eknnclus":
            settings["join"] = setting("0") | {"chosen": True}
        if "pinned" in settings and "method=eknnclus" in (query := settings["pinned"]["value"][-1]):
            settings["pinned"]["value"] = [f"{query}&join=0"]
