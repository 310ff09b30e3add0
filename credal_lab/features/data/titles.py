"""Typing a name and a unit for each column."""

from credal_lab.inputs.columns import TITLES, UNITS, Columns
from credal_lab.phrases import cut_note
from credal_lab.settings.cells import Cells
from credal_lab.ui import widgets
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside

_MAX_LINES = 200


def titles_editor(ui: Page, columns: Columns) -> None:
    keys = list(columns.source.columns)[:_MAX_LINES]
    current = {control: columns[control] for control in (TITLES, UNITS)}
    # Streamlit keeps the callback for a while, and it must not keep a table that is to be forgotten.
    usuals = {control: columns.usual(control) for control in current}

    def store(cells: Cells) -> None:
        workspace = ui.workspace.without(ui.name, TITLES.key, UNITS.key)
        for position, (control, before) in enumerate(current.items()):
            typed = {**before, **{key: line[position] for key, line in zip(keys, cells, strict=True)}}
            if changed := {key: text for key, text in typed.items() if text != usuals[control][key]}:
                workspace = workspace.changed(ui.name, **{control.key: changed})
        ui.change(workspace)

    names = [columns.source.columns[key] for key in keys]
    cells = [[values[key] for values in current.values()] for key in keys]
    headings = [control.label for control in current]
    widgets.text_table("Names and units to show", names, headings, "titles", cells, store, "left")
    aside(
        "They are used in every picture, sentence and report.",
        cut_note(len(keys), len(columns.source.columns), "columns"),
    )
