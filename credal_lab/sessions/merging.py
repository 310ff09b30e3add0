"""How a browser's tabs share one workspace. Each keeps what its address says; all else is merged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from credal_lab.drafts import Draft
from credal_lab.sessions.typed_work import TYPED_KEYS
from credal_lab.settings.values import Value
from credal_lab.workspace import OWN, TABLE_PAGES, Workspace


def merged(base: Workspace, ours: Workspace, theirs: Workspace) -> Workspace:
    """With the changes that each has made to `base`. Where they clash ours stands, but no typed work goes."""
    workspace = _merged(base, ours, theirs)
    # A table and its id must come from the same side, and so must images.
    if ours.own_id != theirs.own_id:
        workspace = _with_table_of(workspace, theirs if ours.own_id == base.own_id else ours)
    if ours.images_id != theirs.images_id:
        workspace = _with_images_of(workspace, theirs if ours.images_id == base.images_id else ours)
    return workspace


def _merged(base: Any, ours: Any, theirs: Any, name: str = "") -> Any:
    """None stands for what is absent."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours or theirs, Mapping):
        base, ours, theirs = (side or {} for side in (base, ours, theirs))
        found = {
            key: _merged(base.get(key), ours.get(key), theirs.get(key), key) for key in {**theirs, **ours}
        }
        return {key: value for key, value in found.items() if value is not None}
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    if isinstance(ours, Workspace | Draft):
        sides = vars(base or type(ours)()), vars(ours), vars(theirs)
        return type(ours)(**_merged(*sides))
    if name == "saved":
        return ours | theirs
    if name in ("pictures", "omitted"):
        return _merged_list(base, ours, theirs)
    if name in ("pairs", "names", "titles", "units") and ours.owner in (None, theirs.owner):
        return Value(_merged_list(base.texts if base else (), ours.texts, theirs.texts) or ("",), ours.owner)
    if name in ("title", "author", "question", "conclusion") and theirs not in ours:
        return theirs if ours in theirs else f"{theirs} {ours}"
    return ours


def _merged_list(base: tuple[Any, ...], ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> tuple[Any, ...]:
    kept = [each for each in theirs if each in ours or each not in base]
    return (*kept, *(each for each in ours if each not in base and each not in kept))


def seen_from(workspace: Workspace, view: Workspace, page: str) -> Workspace:
    """As a tab sees it that shows this page of `view`: on that table, and with that page's controls."""
    workspace = replace(workspace, open_draft=view.open_draft)
    if page in TABLE_PAGES:
        workspace = replace(workspace, choice=view.choice, carried=view.carried or workspace.carried)
        if view.choice == OWN and (view.own_id != workspace.own_id or not workspace.own):
            workspace = _with_table_of(workspace, view)
    if page == "images":
        workspace = replace(workspace, images_in_use=view.images_in_use)
        if view.images and view.images_id != workspace.images_id:
            workspace = _with_images_of(workspace, view)
    # The roles of the user's own columns are shared. An example's are part of a link, which stands alone.
    of_an_example = ["columns"] if page in TABLE_PAGES and view.choice != OWN else []
    settings = dict(workspace.settings)
    for scope in map(view.scope, ["display", page, *of_an_example]):
        shown = {key: value for key, value in view.settings.get(scope, {}).items() if key not in TYPED_KEYS}
        settings[scope] = shown | {
            key: value for key, value in settings.get(scope, {}).items() if key in TYPED_KEYS
        }
    return replace(workspace, settings={scope: given for scope, given in settings.items() if given})


def _with_table_of(workspace: Workspace, other: Workspace) -> Workspace:
    bare = workspace.without_own_settings()
    return replace(
        workspace,
        own=other.own,
        own_id=other.own_id,
        upload=other.upload,
        new_cases={**bare.new_cases, **{key: each for key, each in other.new_cases.items() if key == OWN}},
        results={**bare.results, **{key: each for key, each in other.results.items() if key == OWN}},
    )


def _with_images_of(workspace: Workspace, other: Workspace) -> Workspace:
    return replace(workspace, images=other.images, images_id=other.images_id, mask=other.mask)
