"""Choosing the data, and taking in the user's files. A file that is refused changes nothing."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from evcore.analysis.analysis import split_settings
from evcore.analysis.saving import SUFFIX, read_saved
from evcore.analysis.settings import Form
from evcore.analysis.source import DRAWN, NAMED_SOURCES, Source, named_source
from evcore.analysis.upload import (
    OPTION_LABELS,
    READING_PREFIX,
    Upload,
    ask_reading,
    assumptions,
    is_matrix_fault,
)
from evcore.errors import InputError
from evcore.limits import limit
from pages._ui.controls import LiveForm, synced
from pages._ui.page import Page
from pages._ui.state import OWN, Reading, workspace
from pages._ui.text import aside, literal


def uploader(label: str, key: str, help_: str, take: Callable[[list[Upload]], None], **options: Any) -> None:
    """Hands each change to `take`, so that files outlive the widget. A refusal is shown in place."""

    def changed() -> None:
        files = st.session_state[key] or []
        st.session_state[f"{key}/refusal"] = ""
        try:
            take(
                [
                    Upload(file.name, file.getvalue())
                    for file in (files if isinstance(files, list) else [files])
                ]
            )
        except InputError as error:
            st.session_state[f"{key}/refusal"] = f"{error} Nothing was changed."

    st.file_uploader(
        label, key=key, help=help_, on_change=changed, max_upload_size=limit("MAX_FILE_MB"), **options
    )
    if (refusal := st.session_state.get(f"{key}/refusal")) and st.session_state[key]:
        st.error(literal(refusal))


def take_table(uploads: list[Upload]) -> None:
    space = workspace()
    for upload in uploads:
        space.reading, link = Reading(upload), space.awaited[1] if space.awaited else {}
        space.replace(
            "reading", {key: texts for key, texts in link.items() if key.startswith(READING_PREFIX)}
        )


def take_saved(uploads: list[Upload]) -> None:
    space = workspace()
    for upload in uploads:
        saved = read_saved(upload.content)
        columns, rest = split_settings(saved.settings)
        key = saved.source.key
        if key and named_source(key, Form(columns)).digest == saved.source.digest:
            space.choice = key
        else:
            space.adopt(saved.source)
            space.reading = None
        space.awaited = None
        space.replace("columns", columns)
        space.replace(saved.task, rest)
        space.new_cases.pop(space.shelf, None)
        space.new_cases |= {space.shelf: saved.new_cases} if saved.new_cases else {}
        st.session_state["opened"] = saved.task


def take_file(uploads: list[Upload]) -> None:
    (take_saved if uploads and uploads[0].name.endswith(SUFFIX) else take_table)(uploads)


def _attempt(reading: Reading) -> None:
    """Read the latest file, unless it has already been read with these settings."""
    space = workspace()
    # A second pass may be needed: the first finds the sheets, or the matrix, that other settings refer to.
    while (
        options := ask_reading(Form(space.settings("reading")), reading.sheets, reading.may_be_matrix)
    ) and _overrides(options) != reading.options:
        try:
            source = reading.upload.read(options)
        except InputError as error:
            remedy = (
                f" The control for this is “{OPTION_LABELS[error.option]}”, below."
                if error.option in OPTION_LABELS
                else ""
            )
            reading.error = (
                f"“{reading.upload.name}” was not read. "
                f"{error}{remedy} Your previous data and settings are kept."
            )
            reading.may_be_matrix |= is_matrix_fault(error.option)
        else:
            reading.error, reading.sheets, reading.may_be_matrix = (
                "",
                source.table.sheets,
                source.table.is_matrix,
            )
            space.adopt(source)
        reading.options = _overrides(options)


def _overrides(options: dict[str, Any]) -> dict[str, object]:
    return {
        key: value
        for key, value in options.items()
        if value is not None and (value is not False or key == "header")
    }


def read_latest(ui: Page) -> None:
    """Read the user's latest file, and show how it was read, with the controls that overrule that."""
    if (reading := ui.workspace.reading) is None:
        return
    _attempt(reading)
    own = ui.workspace.own if ui.workspace.choice == OWN else None
    if reading.error:
        st.error(literal(reading.error))
    elif own is None or own.fingerprint != reading.upload.fingerprint:
        return
    with st.expander("How the file was read", expanded=bool(reading.error)):
        if own and not reading.error:
            aside(assumptions(own.table))
        ask_reading(
            LiveForm(ui.workspace.settings("reading"), "reading", st.grid(4)),
            reading.sheets,
            reading.may_be_matrix,
        )


def _await_file(ui: Page) -> None:
    """A link to someone's own data holds none of it: ask for the file, then apply the link."""
    space = ui.workspace
    assert space.awaited is not None
    page, link = space.awaited
    name, fingerprint = link["file"][-1], link.get("digest", [""])[-1]
    if space.reading:
        _attempt(space.reading)
    own = space.own
    if own and (
        own.fingerprint == fingerprint or (own.title == name and st.session_state.get("awaited_file"))
    ):
        space.choice, space.awaited = OWN, None
        ui.apply(page, {key: texts for key, texts in link.items() if not key.startswith(READING_PREFIX)})
        if own.fingerprint != fingerprint:
            ui.messages.warning(
                "This file has the right name but not the same content as the sender's, so "
                "results may differ."
            )
        return
    uploader(
        literal(f"Upload {name}, or a saved analysis"),
        "awaited_file",
        "It stays on the machine that runs this app.",
        take_file,
    )
    if st.session_state.get("awaited_file"):
        read_latest(ui)
    st.button("Ignore this link", on_click=setattr, args=(space, "awaited", None))
    raise InputError(
        f"This link needs the file “{name}”: a link never holds your own data. "
        "Upload that file, and the settings will follow."
    )


def choose_source(ui: Page) -> Source:
    """The data picker. The choice follows the user to every page."""
    space = ui.workspace
    if space.awaited:
        _await_file(ui)
    options = ({OWN: space.own.title} if space.own else {}) | NAMED_SOURCES
    if "dots" not in space.drawing and space.choice != DRAWN:
        del options[DRAWN]
    if not ui.presenting:
        with ui.top:
            help_ = "An example, or your own table once you have uploaded it on the Data page."
            synced(
                st.selectbox,
                "Data",
                f"source/{options.get(OWN)}",
                space.choice,
                lambda key: setattr(space, "choice", key),
                options=list(options),
                format_func=options.get,
                help=help_,
            )
    if space.choice != OWN or space.own is None:
        ui.link["data"] = [space.choice]
        return named_source(space.choice, ui.form("columns", hidden=True))
    source, ui.keeps_private = space.own, True
    ui.link |= {"file": [source.title], "digest": [source.fingerprint]}
    if space.reading and space.reading.upload.fingerprint == source.fingerprint:
        ui.link |= space.settings("reading")
    return source
