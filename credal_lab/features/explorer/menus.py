"""Choosing a method and a view: the usual ones are in sight, and the rest under “more”."""

from functools import partial
from typing import Any

import streamlit as st

from credal_lab.analysis.analysis import VIEW, Analysis
from credal_lab.analysis.task import Task
from credal_lab.features.explorer import case_form
from credal_lab.inputs.setup import Setup
from credal_lab.ui.page import Page
from credal_lab.ui.widgets import choose

_MORE = "more"


def method_menu(ui: Page, task: Task[Any], setup: Setup) -> None:
    control = task.method_choice
    current = setup[control]
    offered = control.offered(setup)
    rare = {key: label for key, label in offered.items() if key in task.rare_methods and key != current}
    usual = {key: label for key, label in offered.items() if key not in rare}
    # The list of rare methods closes at the user's next step.
    is_open = st.session_state.get("more_methods") == ui.tab.step

    def store(key: str) -> None:
        st.session_state["more_methods"] = ui.tab.step if key == _MORE else None
        if key not in (_MORE, current):
            ui.set(method=key)

    with ui.side, st.container():
        options = usual | ({_MORE: "More methods…"} if rare else {})
        choose(st.selectbox, control.label, ui.name, options, _MORE if is_open and rare else current, store)
        if is_open and rare:
            looks = {"captions": [task.methods[key].summary for key in rare], "label_visibility": "collapsed"}
            choose(st.radio, "More methods", ui.name, rare, None, store, **looks)


def view_menu(ui: Page, result: Analysis) -> None:
    views = result.views
    current = result[VIEW]
    in_sight = {key: views[key].label for key in (*result.task.main_views, current) if key in views}
    ui.switch(VIEW.key, VIEW.label, in_sight, current)
    groups: dict[str, dict[str, str]] = {}
    for key, view in views.items():
        if key not in in_sight:
            groups.setdefault(view.group, {})[key] = view.label
    if not groups:
        return
    # Under a new key it is drawn afresh, and so closes once a view is chosen.
    with st.popover("More views", type="tertiary", key=f"views-{current}"):
        if ui.is_hurried:
            st.caption("One moment…")  # Streamlit disables an empty menu.
            return
        for group, labels in groups.items():
            choose(st.pills, group, ui.name, labels, None, partial(_show, ui))


def _show(ui: Page, view: str) -> None:
    if view == case_form.KEY:
        case_form.open_own_form(ui)
    else:
        ui.set(view=view)
