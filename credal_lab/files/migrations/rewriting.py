"""Going through all that was set for a page: on each table, and in each picture of its reports."""

from collections.abc import Callable
from dataclasses import replace

from credal_lab.inputs.source import Source
from credal_lab.settings.values import Given
from credal_lab.workspace import OWN, TABLE_PAGES, Workspace


def rewritten(workspace: Workspace, page: str, rewrite: Callable[[Given, Source], Given]) -> Workspace:
    choice = workspace.choice
    used = {scope.partition("/")[0] for scope in workspace.settings if scope.endswith(f"/{page}")}
    for table in used & {*workspace.named_sources, *[OWN] * bool(workspace.own)}:
        workspace = replace(workspace, choice=table)
        source = workspace.source
        workspace = workspace.with_given(page, rewrite(workspace.given(page), source))
        draft = workspace.draft(page)
        if pictures := tuple(replace(each, given=rewrite(each.given, source)) for each in draft.pictures):
            workspace = workspace.with_draft(page, replace(draft, pictures=pictures))
    return replace(workspace, choice=choice)


def with_columns_rewritten(
    workspace: Workspace, for_a_table: Callable[[Source], Callable[[Given], Given]]
) -> Workspace:
    """The same for the settings of the columns, which all pages share."""
    choice = workspace.choice
    used = {scope.partition("/")[0] for scope in (*workspace.settings, *workspace.drafts)}
    for table in (used | {choice}) & workspace.named_sources.keys() | ({OWN} if workspace.own else set()):
        workspace = replace(workspace, choice=table)
        source = workspace.source
        if source.table.is_matrix or source.table.frame.empty:
            continue
        rewrite = for_a_table(source)
        workspace = workspace.with_given("data", rewrite(workspace.given("data")))
        for page in TABLE_PAGES:
            draft = workspace.draft(page)
            if pictures := tuple(replace(each, given=rewrite(each.given)) for each in draft.pictures):
                workspace = workspace.with_draft(page, replace(draft, pictures=pictures))
    return replace(workspace, choice=choice)
