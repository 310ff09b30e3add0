"""Taking in the user's files. A file that is refused changes nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from credal_lab.files import options as reading
from credal_lab.files.reading import sheet_names
from credal_lab.files.saved import read_saved
from credal_lab.inputs.source import Source
from credal_lab.sessions import runtime
from credal_lab.sessions.sessions import BROWSERS
from credal_lab.settings.findings import Defaulted
from credal_lab.settings.review import at_their_defaults, review
from credal_lab.settings.values import Given, Settings, as_given
from credal_lab.ui import links, widgets
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal
from credal_lab.workspace import OWN, SUFFIX, File, Refusal, Workspace
from evcore._utils.cache import remembered
from evcore._utils.limits import limit
from evcore.errors import InputError

PASTED = "Pasted cells"
_RESET = "Reset this table's settings"


def uploader(
    ui: Page, label: str, help_: str, take: Callable[[Page, list[File]], None], **options: Any
) -> None:
    """Hands the files to `take`, and empties itself: the page lists what is in use."""
    generation = st.session_state.get("uploads", 0)
    key = f"upload/{label}/{generation}"

    def changed() -> None:
        sent = st.session_state[key] or []
        sent = sent if isinstance(sent, list) else [sent]
        files = [File(each.name, each.getvalue()) for each in sent]
        if files:
            ui.later(lambda page: take(page, files))
            runtime.release_uploads(each.file_id for each in sent)
            st.session_state["uploads"] = generation + 1

    most = limit("MAX_FILE_MB")
    st.file_uploader(literal(label), key=key, help=help_, on_change=changed, max_upload_size=most, **options)


def paste_box(ui: Page) -> None:
    upload = ui.workspace.upload
    pasted = upload if upload and not upload.is_file else File(PASTED, b"")
    key = f"cells/{pasted.digest}/{st.session_state.get('uploads', 0)}"

    def take() -> None:
        file = File(PASTED, st.session_state[key].encode(), is_file=False)
        ui.later(lambda page: take_file(page, [file]))

    with st.form("paste", border=False):
        help_ = "Include the row of column names."
        st.text_area("Cells copied from a spreadsheet", pasted.content.decode(), key=key, help=help_)
        st.form_submit_button("Read the cells", on_click=take)


def admit(ui: Page, workspace: Workspace) -> None:
    """Change to a workspace that holds more, if the server has room for it."""
    BROWSERS.admit(ui.tab, workspace)
    ui.change(ui.workspace)


def take_file(ui: Page, files: list[File]) -> None:
    file = files[0]
    if file.name.lower().endswith(SUFFIX):
        take_saved(ui, files)
    else:
        _take_table(ui, file, _linked_reading(ui, file) if _is_the_linked_file(ui, file) else {})


def take_and_show(ui: Page, files: list[File]) -> None:
    """The Data page says what was read, or why it was not."""
    take_file(ui, files)
    ui.go_to("data")


def _linked_reading(ui: Page, file: File) -> Given:
    linked = reading.Reading(
        settings=Settings(links.reading_of(ui.tab.pending_link or {})), sheets=sheet_names(file.content)
    )
    found = review(linked, reading.READING_CONTROLS)
    for reason in found.unusable.values():
        ui.tell(Defaulted(reason))
    return found.kept


def take_saved(ui: Page, files: list[File]) -> None:
    saved = read_saved(files[0].content)
    # Opening a file neither starts a presentation nor lets rows out that were turned off here.
    display = {
        **saved.workspace.without("display", links.PRESENT.key).given("display"),
        **as_given(ui.display_link),
    }
    replaces_files = bool(ui.workspace.uploads)
    admit(ui, saved.workspace.with_given("display", display))
    if replaces_files:
        ui.tell("The saved analysis replaces the files that you had open. Back undoes that.")
    for note in saved.notes:
        ui.tell(note)
    ui.tab.pending_link = None
    ui.tab.is_unchecked = True
    ui.go_to(saved.task)


def _take_table(ui: Page, file: File, given: Given) -> None:
    before = ui.workspace
    BROWSERS.require_room(ui.tab, replace(before, own=None, upload=file, refusal=None))
    try:
        source = reading.read(file, given)
        reading.require_a_table(source.table)
    except InputError as error:
        control = reading.BY_KEYWORD.get(error.option or "")
        remedy = f" The control for this is “{control.label}”, below." if control else ""
        message = f"“{file.name}” was not read. {error}{remedy} Your previous data and settings are kept."
        may_be_matrix = reading.is_matrix_fault(error) or _reading(before, file).may_be_matrix
        admit(ui, replace(before, refusal=Refusal(message, file, given, may_be_matrix)))
        return
    is_related = before.own is None or file is before.upload or _share_most_columns(before.own, source)
    kept = before if is_related else before.without_own_settings()
    # Results for other rows would be matched by position, and so wrongly.
    is_the_same = before.own is not None and before.own.digest == source.digest
    results = {
        key: each for key, each in kept.results.items() if key != OWN or is_the_same or file is before.upload
    }
    admit(ui, replace(kept, results=results, choice=OWN, own=source, upload=file, refusal=None))
    if kept != before:
        ui.tell("This table has other columns than your last one, so its settings start afresh.")
    elif file is not before.upload and kept != kept.without_own_settings() and not ui.tab.pending_link:
        ui.tell(f"This table is like your last one, so it takes over those settings. “{_RESET}” clears them.")
    if ui.tab.pending_link:
        _follow_pending_link(ui, file)


def _share_most_columns(first: Source, second: Source) -> bool:
    if first.table.is_matrix or second.table.is_matrix:
        return first.table.is_matrix == second.table.is_matrix
    ours = set(first.table.frame)
    theirs = set(second.table.frame)
    return 2 * len(ours & theirs) > len(ours | theirs)


def _is_the_linked_file(ui: Page, file: File) -> bool:
    link = ui.tab.pending_link or {}
    return link.get("digest") == (reading.fingerprint(file),) or link.get("file") == (file.name,)


def _follow_pending_link(ui: Page, file: File) -> None:
    link = ui.tab.pending_link or {}
    if not _is_the_linked_file(ui, file):
        ui.tell(f"The link was for “{link['file'][-1]}”, so its settings are not used for this file.")
    else:
        links.apply(ui.tab, ui.name, ui.controls, link)
        if link.get("digest") != (reading.fingerprint(file),):
            ui.tell("This file has the right name but not the sender's content, so results may differ.")
    ui.tab.pending_link = None


def ask_for_linked_file(ui: Page) -> None:
    """A link to someone's own data holds none of it."""

    def ignore() -> None:
        ui.tab.pending_link = None
        ui.change(ui.workspace)

    name = (ui.tab.pending_link or {})["file"][-1]
    with ui.below:
        if name == PASTED:
            paste_box(ui)
        wanted = "a saved analysis" if name == PASTED else f"{name}, or a saved analysis"
        uploader(ui, f"Upload {wanted}", "It stays on the machine that runs this app.", take_file)
        if ui.workspace.refusal:
            how_it_was_read(ui)
        st.button("Ignore this link", on_click=ignore)


def _reading(workspace: Workspace, file: File) -> reading.Reading:
    refusal = workspace.refusal
    if refusal and refusal.file is file:
        sheets = _sheets(file)
        return reading.Reading(
            settings=Settings(refusal.reading), sheets=sheets, may_be_matrix=refusal.may_be_matrix
        )
    if workspace.own and workspace.upload is file:
        table = workspace.own.table
        return reading.Reading(
            settings=Settings(workspace.own.reading), sheets=table.sheets, may_be_matrix=table.is_matrix
        )
    return reading.Reading(settings=Settings())


@remembered
def _sheets(file: File) -> tuple[str, ...]:
    return sheet_names(file.content)


def how_it_was_read(ui: Page) -> None:
    """The latest refusal, or else the file in use, with the controls that overrule the reader."""
    workspace = ui.workspace
    refusal = workspace.refusal
    file = refusal.file if refusal else workspace.upload
    if file is None or (not refusal and workspace.choice != OWN):
        return
    if refusal:
        st.error(literal(refusal.message))
        st.button("Dismiss", on_click=lambda: ui.change(replace(ui.workspace, refusal=None)))
    settings = _reading(workspace, file)

    def store(key: str, value: Any) -> None:
        changed = settings.changed(**{key: value})
        usual = at_their_defaults(changed, reading.READING_CONTROLS)
        given = {key: value for key, value in changed.given.items() if key not in usual}
        ui.later(lambda page: _take_table(page, file, given))

    with st.expander("How the file was read", expanded=bool(refusal)):
        if not refusal:
            aside(reading.assumptions(workspace.source.table))
        with st.grid(4):
            for control in settings.in_force(reading.READING_CONTROLS):
                widgets.draw(control, settings, "reading", partial(store, control.key))


def reset_button(ui: Page) -> None:
    fresh = ui.workspace.without_own_settings()
    if ui.workspace.choice == OWN and fresh != ui.workspace:
        st.button(
            _RESET,
            icon=":material/restart_alt:",
            on_click=lambda: ui.change(ui.workspace.without_own_settings()),
        )


def forget_button(ui: Page) -> None:
    def forget(page: Page) -> None:
        display = page.workspace.given("display")
        BROWSERS.forget(page.tab)
        page.change(Workspace().with_given("display", display))
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
        page.signals["forgotten"] = True
        page.tell("The server has forgotten your files, and all that you had set.")

    if ui.tab.browser.holds_files:
        help_ = "Removes your files and settings from the server's memory, in every tab. Back cannot undo it."
        st.button("Forget my data", icon=":material/delete:", on_click=ui.later, args=[forget], help=help_)
