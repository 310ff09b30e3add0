"""The work that a user could not redo with a few clicks, and whether it is safe in a file."""

from collections.abc import Mapping
from dataclasses import replace

from credal_lab.drafts import Draft
from credal_lab.phrases import joined
from credal_lab.settings.values import Texts
from credal_lab.workspace import Workspace
from evcore._utils.cache import digest

# By scope and key.
Items = Mapping[tuple[str, str], Texts | Draft]
_REPORT = "report"
# The settings that are typed, with what a sentence calls them.
TYPED_KEYS = {
    "pairs": "answers",
    "names": "names",
    "titles": "names",
    "units": "units",
    "cuts": "cuts",
    "ratings": "ratings",
    "categories": "categories",
    "gap_codes": "codes for gaps",
    "filters": "filters",
}


def items(workspace: Workspace) -> dict[tuple[str, str], Texts | Draft]:
    found: dict[tuple[str, str], Texts | Draft] = {
        (scope, _REPORT): draft for scope, draft in workspace.drafts.items() if draft != Draft()
    }
    for scope, given in workspace.settings.items():
        if "/" in scope:
            found |= {(scope, key): given[key].texts for key in TYPED_KEYS if key in given}
    return found


def on_own_table(workspace: Workspace) -> dict[tuple[str, str], Texts | Draft]:
    return {place: item for place, item in items(workspace).items() if workspace.is_of_own_table(place[0])}


def replaced(before: Workspace, after: Workspace) -> dict[tuple[str, str], Texts | Draft]:
    """What `before` has, and `after` lacks or has otherwise."""
    remaining = items(after)
    return {place: item for place, item in items(before).items() if remaining.get(place) != item}


def unsaved(workspace: Workspace, among: Items) -> Items:
    return {place: item for place, item in among.items() if _mark(place, item) not in workspace.saved}


def as_saved(workspace: Workspace, which: Items) -> Workspace:
    return replace(workspace, saved=workspace.saved | {_mark(*each) for each in which.items()})


def in_a_saved_file(workspace: Workspace) -> Items:
    """All but the work on earlier tables and images."""
    return items(workspace.with_ids(workspace.own_id, workspace.images_id))


def _mark(place: tuple[str, str], item: Texts | Draft) -> str:
    return digest(place, repr(item))[:16]


def put_back(workspace: Workspace, earlier: Workspace, settings: Items) -> Workspace:
    """With these settings as they were."""
    scopes = dict(workspace.settings)
    for scope, key in settings:
        scopes[scope] = {**scopes.get(scope, {}), key: earlier.settings[scope][key]}
    return replace(workspace, settings=scopes)


def in_words(which: Items) -> str:
    """Such as "your report and answers". Blank for none."""
    kinds = dict.fromkeys(TYPED_KEYS.get(key, _REPORT) for _, key in which)
    return f"your {joined(list(kinds))}" if kinds else ""
