"""From format 2 to 3."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

import numpy as np

from credal_lab.files.migrations.description import Description, Json, all_settings, setting, tables
from credal_lab.files.migrations.to_format_4 import OLD_CLASSIFIER_DEFAULTS
from credal_lab.inputs.columns import (
    columns_of,
)
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import Source
from credal_lab.settings.common import rounded
from credal_lab.settings.values import Given, Value, as_given
from credal_lab.workspace import OWN, Workspace
from evcore._utils.kmeans import count_distinct
from evcore.classify._neighbor_base import heuristic_gamma
from evcore.data.prepared import Prepared
from evcore.errors import InputError
from evcore.evaluation.folds import training_labels

_ONE_TUNER = "“Choose K by cross-validation” is gone. The suggested K stands in, and may differ."


def two_to_three(about: Description, notes: list[str]) -> Description:
    """Format 2 grew over time, so any of its later fields may be absent.

    It did not tell a chosen value from a default that was written out: those equal to the default were one.
    """
    about = {"results": {}, "reports": {}} | about
    for member, table in tables(about):
        for field, empty in {"member": member, "unread": {}, "labels": {}, "reading": {}}.items():
            table.setdefault(field, empty)
    if clustering := about["settings"].get(f"{about['choice']}/cluster"):
        _name_the_lectures_method(clustering)
    for scope, settings in all_settings(about):
        if scope.endswith("/cluster") and "pinned" in settings:
            _name_the_pinned_method(settings["pinned"])
        if settings.pop("k_cv", setting("0"))["value"][-1].lower() in ("1", "true"):
            settings.pop("k", None)
            notes.append(_ONE_TUNER)
        for each in settings.values():
            each["chosen"] = False
    return about


def _predates_the_switch(values: dict[str, list[str]]) -> bool:
    """Before “As in the lectures” was a switch, ECM and EVCLUS always ran so."""
    return "lecture" not in values and values.get("method", ["ecm"])[-1] in ("ecm", "evclus")


def _name_the_lectures_method(settings: Json) -> None:
    # A file spells out every setting of the method in use, so only an older one lacks the switch.
    if "method" in settings and _predates_the_switch({key: each["value"] for key, each in settings.items()}):
        settings["lecture"] = setting("1")
        settings.setdefault("sure", setting("0"))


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
        spelt_out |= as_given(OLD_CLASSIFIER_DEFAULTS.get(member, {}))
    with suppress(InputError):  # The page says why these columns cannot be used.
        data = set_up(columns_of(source, given), needs_labels=True).data
        for member in listed if data.labelled.any() else ():
            spelt_out |= as_given(_rules_of_thumb(member, data))
    return spelt_out


def with_members_spelt_out(workspace: Workspace) -> Workspace:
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
