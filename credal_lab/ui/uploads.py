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
from credal_lab.limits import limit
from credal_lab.sessions import runtime, typed_work
from credal_lab.sessions.sessions import BROWSERS
from credal_lab.settings.findings import Defaulted
from credal_lab.settings.review import at_their_defaults, review
from credal_lab.settings.values import Given, Settings
from credal_lab.ui import links, widgets
from credal_lab.ui.page import Page, Refused
from credal_lab.ui.text import aside, literal
from credal_lab.workspace import OWN, SUFFIX, File, Refusal, Workspace, images_id, table_id
from evcore._utils.cache import remembered
from evcore.errors import InputError

PASTED = "Pasted cells"
_RESET = "Reset this table's settings"
_CLEARS = f"“{_RESET}” clears them."


def uploader(
    ui: Page, label: str, help_: str, take: Callable[[Page, list[File]], None], **options: Any
) -> None:
    """Hands the files to `take`, and empties itself: the page lists what is in use."""
    generation = st.session_state.get("uploads", 0)
    key = f"upload/{label}/{generation}"

    def take_or_refuse(page: Page, files: list[File]) -> None:
        try:
            take(page, files)
        except InputError as error:
            page.tell(Refused(label, str(error)), is_refusal=True)

    def changed() -> None:
        sent = st.session_state[key] or []
        # The browser may report several files twice, by when they have been taken and released.
        sent = [each for each in (sent if isinstance(sent, list) else [sent]) if hasattr(each, "getvalue")]
        files = [File(each.name, each.getvalue()) for each in sent]
        if files:
            ui.later(lambda page: take_or_refuse(page, files))
            runtime.release_uploads(each.file_id for each in sent)
            st.session_state["uploads"] = generation + 1

    most = limit("MAX_FILE_MB")
    st.file_uploader(literal(label), key=key, help=help_, on_change=changed, max_upload_size=most, **options)
    ui.show_notes_on(label)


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
    if not workspace.images_id or not set(workspace.images) & set(ui.workspace.images):
        workspace = replace(workspace, images_id=images_id(workspace.images))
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
    opened = saved.workspace.with_ids(table_id(saved.workspace.own), images_id(saved.workspace.images))
    before = ui.workspace
    # A file neither starts a presentation nor lets rows out, and reports on other data stay.
    workspace = replace(opened.with_reports_of(before), drafts={**before.drafts, **opened.drafts})
    workspace = workspace.with_given("display", before.given("display"))
    at_stake = typed_work.replaced(before, workspace)
    if before.own_id != workspace.own_id:
        at_stake |= typed_work.on_own_table(before)

    def open_it(page: Page) -> None:
        admit(page, typed_work.as_saved(workspace, typed_work.items(opened) | at_stake))
        if before.uploads:
            page.tell("The saved analysis replaces the files that you had open. Back brings those back.")
        for note in saved.notes:
            page.tell(note)
        page.tab.pending_link = None
        page.tab.is_unchecked = True
        page.go_to(saved.task)

    ui.confirm(at_stake, f"“{files[0].name}” replaces", "Open the file", open_it)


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
    is_replaced = file is not before.upload and table_id(source) != before.own_id
    at_stake = typed_work.on_own_table(before) if is_replaced else {}

    def use(page: Page) -> None:
        page.amend(typed_work.as_saved(page.workspace, at_stake))
        _use_table(page, file, source)

    ui.confirm(at_stake, f"“{file.name}” replaces your table, and sets aside", "Use the new table", use)


def _use_table(ui: Page, file: File, source: Source) -> None:
    """Work stays with its table. A new one takes over the settings of a like one, but not its report."""
    before = ui.workspace
    after = replace(before, choice=OWN, own=source, own_id=table_id(source), upload=file, refusal=None)
    remarks = []
    if before.own and after.own_id != before.own_id:
        is_alike = _share_most_columns(before.own, source)
        bare = before.without_own_settings()
        # Results for other rows would be matched by position, and so wrongly.
        results = before.results if before.own.digest == source.digest else bare.results
        after = replace(after, results=results, new_cases=before.new_cases if is_alike else bare.new_cases)
        if after.own_settings:
            remarks.append("Your earlier work on this table is back.")
        elif before.own_settings and is_alike:
            copied = before.with_ids(after.own_id, before.images_id).own_settings
            after = replace(after, settings={**after.settings, **copied})
            remarks.append(f"This table is like your last one, so it takes over those settings. {_CLEARS}")
        elif before.own_settings:
            remarks.append("This table has other columns than your last one, so its settings start afresh.")
        if any(map(before.is_of_own_table, before.drafts)):
            remarks.append("Your report stays with the last table, and returns when you open that again.")
    admit(ui, after)
    if ui.tab.pending_link:
        _follow_pending_link(ui, file)
    elif remarks:
        ui.tell(" ".join(remarks))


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
        own = workspace.own
        sheets = own.table.sheets or _sheets(file)  # A table that a tab gave back has lost that list.
        return reading.Reading(
            settings=Settings(own.reading), sheets=sheets, may_be_matrix=own.table.is_matrix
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
    def reset(page: Page) -> None:
        fresh = page.workspace.without_own_settings()
        at_stake = typed_work.replaced(page.workspace, fresh)
        page.confirm(at_stake, "This removes", "Reset", lambda page: page.change(fresh))

    if ui.workspace.choice == OWN and ui.workspace.without_own_settings() != ui.workspace:
        st.button(_RESET, icon=":material/restart_alt:", on_click=ui.later, args=[reset])


def forget_button(ui: Page) -> None:
    def forget(page: Page) -> None:
        display = page.workspace.given("display")
        BROWSERS.forget(page.tab)
        page.change(Workspace().with_given("display", display))
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
        page.tell("The server and your tabs have forgotten your files, and all that you had set.")

    def ask(page: Page) -> None:
        page.confirm(typed_work.items(page.workspace), "This also removes", "Forget it all", forget)

    if ui.tab.browser.holds_files or ui.workspace.drafts:
        help_ = (
            "Removes your files and work from the server's memory and from every tab. Back cannot undo it."
        )
        st.button("Forget my data", icon=":material/delete:", on_click=ui.later, args=[ask], help=help_)
