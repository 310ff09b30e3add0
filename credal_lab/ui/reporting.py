"""Writing a report: the author's words, the pictures that they add, and a preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from credal_lab.drafts import Added, Draft
from credal_lab.export import report
from credal_lab.export.reporters.base import Reporter
from credal_lab.ui import exports, pictures
from credal_lab.ui.components import PLOTLY_PATH
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside
from credal_lab.ui.widgets import action, synced

_MAX_PICTURES = 20
_LINE = 200
_PARAGRAPHS = 3000


def _draft(ui: Page) -> Draft:
    return ui.workspace.draft(ui.name)


def _key(ui: Page) -> str:
    """Of the editor's widgets, so that text on its way cannot land in another table's report."""
    return f"report/{ui.workspace.report_scope(ui.name)}"


def _revise(ui: Page, **changes: Any) -> None:
    ui.amend(ui.workspace.with_draft(ui.name, replace(_draft(ui), **changes)))


def is_open(ui: Page) -> bool:
    return ui.workspace.open_draft == ui.name


def _open(ui: Page, page: str) -> None:
    ui.change(replace(ui.workspace, open_draft=page))


def _download_button(ui: Page, reporter: Reporter, **looks: Any) -> None:
    def build() -> bytes:
        if not is_open(ui):
            _warn_of_a_stale_conclusion(ui, reporter)
        return report.write(reporter, _draft(ui))

    help_ = "One web page, for a reader who has never met the theory. It opens offline and prints well."
    exports.download(ui, "Download report", f"{exports.stem(ui)}-report.html", build, help_, **looks)


def export_menu(ui: Page, reporter: Reporter, own_buttons: Callable[[], None]) -> None:
    """At the end of a row: the report on the left, and the page's other downloads on the right."""
    if ui.presenting:
        return
    st.space("stretch")
    # Under a new key it is drawn afresh, and so closes when one of its buttons leads to another view.
    view = ui.given["view"].texts[-1] if "view" in ui.given else ""
    menu = st.popover("Export", key=f"exporting-{view}")
    if ui.is_hurried:
        with menu:
            _add_form(ui)  # A form that is not drawn loses its text.
        return
    with menu, st.container(key="export"):
        left, right = st.columns(2)
        with left:
            help_ = "Add a title and your conclusion, choose the sections, and see a preview."
            opening = partial(_open, ui, ui.name)
            st.button(
                "Edit report", icon=":material/edit_note:", on_click=opening, help=help_, width="stretch"
            )
            _download_button(ui, reporter, width="stretch")
            exports.rows_switch(ui)
            _add_form(ui)
        with right:
            own_buttons()
        st.caption("To share a link, copy the address: it holds the settings, and none of your own data.")


def _add_form(ui: Page) -> None:
    """For the picture on screen."""
    given = ui.given

    def add() -> None:
        added = _draft(ui).pictures
        picture = Added(given, st.session_state["new_caption"])
        # The form empties itself, so a second tap would add the picture again, without its caption.
        if not any(each.given == given and picture.caption in ("", each.caption) for each in added):
            _revise(ui, pictures=(*added, picture))
        ui.tell("The picture is in the report. “Edit report” shows it.")

    if len(_draft(ui).pictures) >= _MAX_PICTURES:
        aside(f"A report takes {_MAX_PICTURES} pictures. To add this one, remove one under “Edit report”.")
        return
    with st.form("add_picture", clear_on_submit=True, border=False):
        st.text_input("Caption", key="new_caption", max_chars=2 * _LINE, placeholder="For the report")
        st.form_submit_button("Add this picture", icon=":material/add:", on_click=add, width="stretch")


def _warn_of_a_stale_conclusion(ui: Page, reporter: Reporter) -> None:
    draft = _draft(ui)
    if draft.conclusion and draft.concluded_on != reporter.finding():
        pictures.warn(ui, f"Check your conclusion. You wrote it when the finding was: {draft.concluded_on}")
        if is_open(ui):
            ui.messages.button(
                "It still holds", on_click=partial(_revise, ui, concluded_on=reporter.finding())
            )


def _words(ui: Page, reporter: Reporter) -> None:
    def field(widget: Any, label: str, name: str, most: int, **more: Any) -> None:
        def store(text: str) -> None:
            _revise(ui, **{name: text.strip()}, **more)

        synced(widget, label, _key(ui), getattr(_draft(ui), name), store, max_chars=most)

    field(st.text_input, "Title", "title", _LINE)
    field(st.text_input, "Author", "author", _LINE)
    field(st.text_area, "The question", "question", _PARAGRAPHS)
    field(st.text_area, "Your conclusion", "conclusion", _PARAGRAPHS, concluded_on=reporter.finding())


def _offer_earlier_words(ui: Page) -> None:
    """For a corrected file, or a second cohort. Pictures stay behind, as they name the other's columns."""
    if _draft(ui) == Draft() and (earlier := ui.workspace.earlier_drafts(ui.name)):
        words = replace(earlier[-1], pictures=())
        label = "Start from your report on the earlier data"
        st.button(label, on_click=lambda: ui.amend(ui.workspace.with_draft(ui.name, words)))


def _sections(ui: Page, reporter: Reporter) -> None:
    def store(key: str, is_kept: bool) -> None:
        others = tuple(each for each in _draft(ui).omitted if each != key)
        _revise(ui, omitted=others if is_kept else (*others, key))

    for key, section in reporter.sections().items():
        synced(st.checkbox, section.title, _key(ui), key not in _draft(ui).omitted, partial(store, key))


def _pictures(ui: Page) -> None:
    def remove(key: str) -> None:
        _revise(ui, pictures=tuple(each for each in _draft(ui).pictures if each.key != key))

    def recaption(key: str, caption: str) -> None:
        added = [replace(each, caption=caption) if each.key == key else each for each in _draft(ui).pictures]
        _revise(ui, pictures=tuple(added))

    for number, picture in enumerate(_draft(ui).pictures, 1):
        store = partial(recaption, picture.key)
        label = f"Caption of picture {number}"
        synced(st.text_input, label, picture.key, picture.caption, store, max_chars=2 * _LINE)
        action(f"Remove picture {number}", picture.key, partial(remove, picture.key), type="tertiary")
    aside("To add a picture, go back to it and press “Add this picture”, under Export.")


def editor(ui: Page, reporter: Reporter) -> None:
    """Takes the place of the page's picture."""
    with ui.header, st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back to the picture", icon=":material/arrow_back:", on_click=_open, args=[ui, ""])
        st.space("stretch")
        exports.rows_switch(ui)
        _download_button(ui, reporter)
    _warn_of_a_stale_conclusion(ui, reporter)
    form, preview = st.columns([2, 5])
    with form:
        _offer_earlier_words(ui)
        _words(ui, reporter)
        _sections(ui, reporter)
        _pictures(ui)
    with preview:
        page = report.write(reporter, _draft(ui), PLOTLY_PATH).decode()
        st.iframe(page, height=760, alt="A preview of the report")
