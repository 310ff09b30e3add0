"""How results from elsewhere were matched before format 4, written down as today's settings."""

from contextlib import suppress
from dataclasses import replace

from credal_lab.inputs.external import PREDICTION_COLUMNS, RESULT_ROWS, chosen_columns, masses_in
from credal_lab.inputs.setup import Setup
from credal_lab.inputs.source import Source
from credal_lab.tasks import TASKS
from credal_lab.workspace import OWN, Workspace
from evcore.data.cells import as_text
from evcore.errors import InputError


def with_matching_spelt_out(workspace: Workspace) -> Workspace:
    choice = workspace.choice
    for table, (results,) in workspace.results.items():
        if not (workspace.own if table == OWN else table in workspace.named_sources):
            continue
        workspace = replace(workspace, choice=table)
        for page, task in TASKS.items():
            with suppress(InputError):  # The page says why these columns cannot be used.
                setup = task.set_up(workspace.columns(page))
                workspace = workspace.changed(page, **_rows(setup, results))
                if task.supervised:
                    workspace = workspace.changed(page, **_classes(setup, results))
    return replace(workspace, choice=choice)


def _rows(setup: Setup, results: Source) -> dict[str, str]:
    """Rows went by position unless one column held all their names."""
    data = setup.data
    names = set(data.names)
    columns = (column for _, column in results.table.frame.items() if column.is_unique)
    is_named = (data.name_column or data.is_matrix) and len(names) == len(data.names)
    was_by_name = is_named and any(names <= set(as_text(column)) for column in columns)
    return {} if was_by_name or setup[RESULT_ROWS] == "position" else {RESULT_ROWS.key: "position"}


def _classes(setup: Setup, results: Source) -> dict[str, int]:
    """Numbered columns followed the classes by the alphabet, in which 10 comes before 2."""
    columns = chosen_columns(setup, PREDICTION_COLUMNS)
    if columns is None or columns.kind == "risk":
        return {}
    names = [str(name) for name in masses_in(results, columns).classes]
    classes = setup.data.classes
    numbered = ([str(k) for k in range(len(classes))], [f"class {k + 1}" for k in range(len(classes))])
    if names not in numbered or set(names) == set(classes):
        return {}
    return {f"result_class{k}": classes.index(name) + 1 for k, name in enumerate(sorted(classes), 1)}
