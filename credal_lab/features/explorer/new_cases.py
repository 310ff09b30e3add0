"""Further files: their rows are answered, and those that hold the outcome test the model."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import Analysis, Classification
from credal_lab.analysis.design import TEST, has_the_outcome
from credal_lab.analysis.row_table import row_table
from credal_lab.export import tables
from credal_lab.files import options as reading
from credal_lab.files.reading.table import counted
from credal_lab.inputs.columns import GAP_CODES, split_codes
from credal_lab.inputs.source import Source
from credal_lab.phrases import cut_note, first_few
from credal_lab.ui import exports, pictures, widgets
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.ui.uploads import admit, uploader
from credal_lab.wording.outside import flaws_of
from credal_lab.workspace import File
from evcore.errors import InputError
from evcore.evaluation.causes import GapCode
from evcore.evaluation.folds import MAX_SITES
from evcore.evaluation.outside_findings import Miscoded

_MAX_LINES = 5000
_MAX_MENDS = 4


def _read(file: File, result: Analysis) -> Source:
    try:
        source = reading.read_second(file, like=result.source.table)
        result.data.new_cases(source.table)
    except InputError as error:
        raise InputError(f"“{file.name}” cannot be used. {error}") from error
    return source


def _other_files(ui: Page, result: Analysis) -> None:
    """The one uploader of further files, with those that it holds."""

    def take(page: Page, files: list[File]) -> None:
        if len({file.name for file in files}) < len(files):
            raise InputError("Two of these files have the same name. Rename one.")
        added = {file.name: _read(file, result) for file in files}
        every = {source.title: source for source in page.workspace.others} | added
        if len(every) > MAX_SITES:
            raise InputError(f"There can be {MAX_SITES} other files. Join some into one.")
        workspace = page.workspace.with_others(tuple(every.values()))
        if any(has_the_outcome(source, result.data) for source in added.values()):
            workspace = workspace.without(page.name, TEST.key)
        admit(page, workspace)

    def remove(source: Source) -> None:
        ui.change(ui.workspace.with_others(tuple(each for each in ui.workspace.others if each is not source)))

    help_ = "Columns are matched by name, in any order. Each row is answered"
    help_ += ", and files that hold the outcome test the model." if result.task.supervised else "."
    uploader(ui, "Other files with the same columns", help_, take, accept_multiple_files=True)
    with st.container(horizontal=True):
        for source in result.dataset.others:
            label = literal(f"Remove {source.title}")
            widgets.action(label, source.digest, partial(remove, source), icon=":material/close:")


def files_to_test_on(ui: Page, result: Classification) -> None:
    """Beneath the picture of the test on other data."""
    _other_files(ui, result)
    if noted := [source for source in result.dataset.others if source.table.notes]:
        with st.expander("How these files were read"):
            for source in noted:
                aside(f"{source.title}:", *source.table.notes)
    target = result.data.target
    for source in result.dataset.others:
        if has_the_outcome(source, result.data):
            continue
        lack = "as the table has no class column to look for"
        if target:
            classes = first_few([f"“{name}”" for name in result.data.classes], 5)
            lack = f"as it has no column “{target.column}” with any of the classes ({classes})"
        st.info(literal(f"“{source.title}” cannot test the model, {lack}."))


def offer_gap_codes(ui: Page, result: Classification) -> None:
    """A button for each value that looks like a code for a gap."""
    columns = result.setup.columns
    keys = {result.data.title(name): key for key, name in result.source.columns.items()}
    codes = {
        (each.feature, f"{each.cause.code:g}"): None
        for each in flaws_of(result)
        if isinstance(each, Miscoded) and isinstance(each.cause, GapCode)
    }

    def mark(key: str, code: str) -> None:
        marked = columns[GAP_CODES]
        own = "; ".join([*split_codes(marked.get(key, "")), code])
        ui.set(**{GAP_CODES.key: GAP_CODES.as_texts({**marked, key: own}, columns)})

    with st.container(horizontal=True):
        for feature, code in list(codes)[:_MAX_MENDS]:
            st.button(
                literal(f"Treat {code} in “{feature}” as a gap"), on_click=mark, args=[keys[feature], code]
            )


def new_cases(ui: Page, result: Analysis) -> None:
    """The uploader, and the answers for one of its files."""
    _other_files(ui, result)
    files = {source.title: source for source in result.dataset.others}
    if not files:
        return
    titles = list(files)
    title = st.selectbox("Answers for", titles, len(titles) - 1) if len(titles) > 1 else titles[0]
    with ui.refusals():
        _show(ui, result, files[title])


def _show(ui: Page, result: Analysis, source: Source) -> None:
    cases = result.data.new_cases(source.table)
    listed = np.arange(min(len(cases.X), _MAX_LINES))
    found = row_table(result, listed, cases, with_masses=False)
    own_names = None if cases.name_column in source.table.frame else source.suggestion.names
    names = source.table.frame[own_names][found.index] if own_names else cases.names[listed]
    found.index = pd.Index(names, name="row")
    paragraph(f"{source.title} has {counted(len(cases.X), 'new case')}.")
    if n_outside := (found["warning"] != "").sum():
        st.warning(
            f"In {counted(n_outside, 'case')} listed here, a value lies outside the data. "
            "Check it and its unit: the model has seen nothing like it.",
            icon=":material/warning:",
        )
    aside(*source.table.notes, *cases.notes, cut_note(len(listed), len(cases.X), "cases"))
    pictures.table(found, "The new cases")
    build = partial(tables.csv_file, result, cases)
    exports.download(ui, "New cases as CSV", "new_cases.csv", build, "Your rows, with the result for each.")
