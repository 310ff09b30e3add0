"""Choosing the table. The choice follows the user to every page."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from credal_lab.inputs.columns import CUTS, Columns
from credal_lab.inputs.recipe import lacks_the_cuts
from credal_lab.inputs.source import DRAWN
from credal_lab.ui import uploads
from credal_lab.ui.page import Page
from credal_lab.ui.widgets import choose
from credal_lab.workspace import OWN
from evcore.errors import InputError


def choose_table(ui: Page, adapt: Callable[[Columns], Columns] | None = None) -> Columns:
    """Draws the picker, and gives the table with its checked settings. adapt: the page's own defaults."""
    if ui.tab.pending_link:
        uploads.ask_for_linked_file(ui)
        raise InputError(
            f"This link needs the file “{ui.tab.pending_link['file'][-1]}”: "
            "a link never holds your own data. Give that file, and the settings will follow."
        )
    workspace = ui.workspace
    options = ({OWN: workspace.own.title} if workspace.own else {}) | workspace.named_sources
    if workspace.choice != DRAWN and not replace(workspace, choice=DRAWN).given("data").get("dots"):
        del options[DRAWN]

    def store(choice: str) -> None:
        ui.change(replace(ui.workspace, choice=choice))

    with ui.top:
        choose(st.selectbox, "Data", "source", options, workspace.choice, store)
    return checked_columns(ui, adapt)


def checked_columns(ui: Page, adapt: Callable[[Columns], Columns] | None = None) -> Columns:
    source = ui.workspace.source
    if ui.workspace.choice == OWN:
        ui.keeps_private = True
        ui.link |= {"file": (source.title,), "digest": (source.fingerprint,)}
        ui.link |= {key: value.texts for key, value in source.reading.items()}
    else:
        ui.link["data"] = (ui.workspace.choice,)
    columns = ui.workspace.columns(ui.name)
    if adapt:
        columns = adapt(columns)
    columns = ui.check(columns, columns.data_controls)
    if lacks_the_cuts(columns):
        ui.show(columns, [CUTS], ui.below)
    return columns
