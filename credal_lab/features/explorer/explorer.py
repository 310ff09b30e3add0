"""The Classify and Cluster pages: data, method, view, picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from credal_lab.analysis.analysis import A, Analysis, analyse, is_classification, is_clustering
from credal_lab.analysis.case import ROW, case_of, settings_for_click
from credal_lab.analysis.decisions import COVERAGE
from credal_lab.analysis.groupings import groupings_of
from credal_lab.analysis.page_controls import declared_by, picture_controls, review_all
from credal_lab.analysis.plane_choice import PLANE_CONTROLS, rows_within
from credal_lab.analysis.task import Task
from credal_lab.analysis.view import Card, Picture
from credal_lab.export.report import reporter_of
from credal_lab.features.explorer import advice, case_form, menus
from credal_lab.features.explorer.external import results_uploader
from credal_lab.features.explorer.groupings import offer_groupings, show_cards
from credal_lab.features.explorer.new_cases import files_to_test_on, offer_gap_codes
from credal_lab.features.explorer.pooled_cases import cases_to_open
from credal_lab.features.explorer.selection import show_selection
from credal_lab.features.explorer.steering import Steering
from credal_lab.features.explorer.true_class import ask_for_the_true_class
from credal_lab.inputs.columns import GAPS, Columns
from credal_lab.inputs.labels import LABEL_KINDS, LABELS
from credal_lab.inputs.recipe import label_keywords
from credal_lab.inputs.setup import set_up
from credal_lab.methods._clustering import CLUSTERS, count_advice
from credal_lab.methods.pooled import Pooled
from credal_lab.phrases import first_few, sentences
from credal_lab.ui import exports, pictures, reporting, widgets
from credal_lab.ui.chart import Handling, chart
from credal_lab.ui.page import Page, page
from credal_lab.ui.sources import choose_table
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.views.card import explain
from credal_lab.views.comparison import PINNED, settings_to_pin
from credal_lab.views.curves import POSITIVE
from credal_lab.views.groupings import WAYS_TO_GROUP
from credal_lab.views.many_features import misleading_map_note
from credal_lab.views.new_case import NEW_CASE_FORM
from credal_lab.views.outside import OTHER_DATA
from credal_lab.views.page_model import PAGE_MODEL
from credal_lab.views.profile import PROFILE
from credal_lab.views.ring import bars_beside, title_with_values, with_its_ring
from credal_lab.views.sources import CONFLICTS, OUTCOMES
from credal_lab.views.steer import STEER
from credal_lab.wording.group_table import mere_group_warnings
from credal_lab.wording.warnings import name_clash, remarks_of, warnings_of
from evcore.data.findings import RowsWithGaps
from evcore.errors import InputError

_RING_HINT = "<p><b>Drag the ring,</b> or click anywhere.</p>"
_DECIDING_GROUPS = ("Decide", "Evaluate")


class Drawn(NamedTuple):
    """Places just above the chart and just beneath it, and the picture's notes."""

    above: DeltaGenerator
    beneath: DeltaGenerator
    notes: Sequence[str] = ()


def explore(task: Task[Any]) -> None:
    with page(task.key, declared_by(task), is_calm=True) as ui:
        ui.hurry_if_busy()
        columns = choose_table(ui)
        if task.supervised:
            _offer_a_way_out_of_broken_labels(ui, columns)
        try:
            result = fit(ui, task, columns)
        except InputError as error:
            # Sources can be pooled for a table that has no classes, or no features.
            if columns.external or (task.supervised and error.option in ("target", "features")):
                results_uploader(ui, task, is_needed=True)
            raise
        result = ui.check(result, picture_controls(result), review_all(result))
        if reporting.is_open(ui):
            ui.show(result, [POSITIVE] if task.supervised and len(result.titles) == 2 else [])
            ui.show(result, task.result_controls)
            reporting.editor(ui, reporter_of(result, ui.with_rows))
            return
        if ui.presenting and result.view is NEW_CASE_FORM:
            case_form.show_form(ui, result)
            return
        for warning in warnings_of(result):
            pictures.warn(ui, warning)
        # The picture is sent first, as it is what the user waits for.
        with st.container(key="explorer"):
            above, beneath, notes = _picture_or_refusal(ui, result)
        if result.view is OTHER_DATA:
            files_to_test_on(ui, result)
        cost_place = ui.side.container()
        ui.show(result, [each for each in result.view.controls if each in PLANE_CONTROLS], side=ui.fold)
        ui.show(result, result.view.controls)
        is_deciding = result.view.group in _DECIDING_GROUPS
        # A slider beside a map is expected to move it.
        idle = [COVERAGE] if result.view.group == "Maps" else []
        deciding = [each for each in task.result_controls if each not in idle]
        ui.show(result, deciding, side=ui.side if is_deciding else ui.fold)
        if clash := name_clash(result):
            ui.fold.warning(literal(clash))
        with ui.header:
            _header(ui, result)
        if not ui.presenting:
            results_uploader(ui, task)
        brief = task.brief_headline(result)
        # Conflicts are drawn before any pooling, so what is said of its result comes after them.
        with beneath if result.view is CONFLICTS else above:
            shows_others = result.view.group == "Compare" or result.view is WAYS_TO_GROUP
            whose = "This result alone:" if shows_others else ""
            if result.view is not PAGE_MODEL:
                paragraph(sentences(whose, brief), "trust")
        with ui.below, st.expander("About this picture"):
            if not ui.is_hurried:
                _details(result, notes, brief)
        if is_classification(result):
            with cost_place:
                advice.show_cost(ui, result)
            with beneath:
                advice.offer_a_better_method(ui, result)
        elif is_clustering(result):
            with beneath:
                for warning in mere_group_warnings(result):
                    st.warning(literal(warning), icon=":material/warning:")
                offer_groupings(ui, result)


def fit(ui: Page, task: Task[A], columns: Columns) -> A:
    """The method's controls are drawn first, so that a fit that is slow or refused can be changed."""
    setup = task.set_up(columns)
    setup = ui.check(setup, task.method_controls(setup))
    menus.method_menu(ui, task, setup)
    controls = task.method(setup).controls_for(setup)
    for control in controls:
        ui.show(setup, [control])
        if control is CLUSTERS:
            with ui.side:
                aside("" if setup.is_set(CLUSTERS) else count_advice(setup))
    if isinstance(task.method(setup), Pooled):
        ask_for_the_true_class(ui, setup)
    with ui.trying(controls):
        return analyse(task, setup)


def _offer_a_way_out_of_broken_labels(ui: Page, columns: Columns) -> None:
    if label_keywords(columns) is None:
        return
    try:
        set_up(columns, needs_labels=True)
    except InputError:
        with ui.below, st.container(horizontal=True, vertical_alignment="center"):
            ui.link_to("labels", "Finish the labels")
            st.button("Use the class column instead", on_click=ui.set, kwargs={LABELS.key: "certain"})


def _picture_or_refusal(ui: Page, result: Analysis) -> Drawn:
    with ui.refusals():
        return _picture(ui, with_its_ring(result))
    return Drawn(st.container(), st.container())


def _picture(ui: Page, result: Analysis) -> Drawn:
    view = result.view
    if view is STEER and is_clustering(result):
        return Drawn(Steering(ui, result).show(), st.container())
    if view is NEW_CASE_FORM:
        case_form.show_form(ui, result)
        return Drawn(st.container(), st.container())
    # A draft leaves out a chosen row's reasons.
    may_be_coarse = ui.is_hurried and not result.is_set(ROW)
    picture = replace(result, is_draft=True).picture() if may_be_coarse else result.picture()
    plane = picture.plane

    def select(x: float, y: float, position: int | None) -> None:
        if plane and (settings := settings_for_click(plane, x, y, position)):
            ui.set(**settings)

    scene = f"{view.label}/{result.data.digest}"
    rows = result.data.rows
    handling = Handling(
        select if plane else None,
        lambda positions: ui.set(selected=(rows[positions] + 1).tolist()),
        partial(rows_within, result),
        step=ui.tab.step,
        sliders=widgets.followed(result, result.task.method_controls(result.setup)),
    )
    bars = bars_beside(result, picture)
    with (heading := st.container(gap=None)):
        paragraph(sentences(picture.sentence, picture.hint), explains=True)
        figures = st.container()
    if view is PAGE_MODEL and is_classification(result) and not ui.presenting:
        exports.page_button(ui, result)
    with st.container(key="stage"):
        pictures.chart(picture.figure, picture.sentence, "chart", scene, handling, ui.presenting)
        if bars:
            st.html(f'<div class="credal-beside">{_RING_HINT}<div class="credal-case">{bars}</div></div>')
    for line in (*picture.lines, *filter(None, [misleading_map_note(result)])):
        paragraph(line, "trust")
    with st.container() if bars else heading:
        if picture.card:
            paragraph(
                f"{title_with_values(picture.card.case)}. Masses: {picture.card.masses}.", "readout case"
            )
        elif plane and result.is_set(ROW) and ROW not in view.controls:
            # The chosen row has no card, and this says why.
            with ui.refusals():
                explain(result, case_of(result.setup))
        elif plane and not bars and not picture.hint:
            is_anywhere = result.method.needs_a_fit and not result.data.is_matrix
            paragraph(f"Click {'any spot' if is_anywhere else 'a row'} to have it explained.", "aside hint")
    if view is OTHER_DATA and is_classification(result):
        offer_gap_codes(ui, result)
    beneath = st.container()
    show_selection(ui, result)
    if picture.rows is not None and view in (CONFLICTS, OUTCOMES):
        cases_to_open(ui, result, picture)
    elif picture.rows is not None:
        _linked_table(ui, result, picture)
    if picture.card:
        _card(ui, result, picture.card, is_the_picture=picture.card.figure is picture.figure)
    if view is WAYS_TO_GROUP and is_clustering(result):
        show_cards(ui, result, groupings_of(result))
    elif picture.rows is None and picture.table is not None:
        pictures.table(picture.table, picture.sentence, is_tall=view is PROFILE)
    return Drawn(figures, beneath, picture.notes)


def _header(ui: Page, result: Analysis) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        menus.view_menu(ui, result)
        if PINNED in result.view.controls:
            help_ = "Keeps it on the right while you change the settings."
            pin = settings_to_pin(result)
            st.button("Pin this result", icon=":material/keep:", on_click=ui.set, kwargs=pin, help=help_)
        reporter = reporter_of(result, ui.with_rows)
        reporting.export_menu(ui, reporter, partial(exports.result_buttons, ui, result))


def _details(result: Analysis, notes: Sequence[str], brief_headline: str) -> None:
    """The picture, the test, the data and the method, a paragraph each."""
    task = result.task
    paragraph(sentences(result.view.guide, *notes), "detail", explains=True)
    if (whole := task.headline(result)) != brief_headline:
        paragraph(whole, "detail")
    were_filled = result.data.gaps != result[GAPS] and result.data.finding(RowsWithGaps)
    about_the_data = sentences(
        _about(result),
        *(note for note in result.data.notes if note not in warnings_of(result)),
        f"“{result.method.label}” cannot take a gap as no evidence, so the gaps were filled."
        if were_filled
        else "",
        *remarks_of(result),
        result.source.credit and f"Data: {result.source.credit}",
    )
    paragraph(about_the_data, "detail")
    pictures.describe(result.method)


def _about(result: Analysis) -> str:
    """What the model was given."""
    data = result.data
    if data.is_matrix or (result.task.supervised and not result.method.needs_a_fit):
        return ""
    scaled = ", scaled" if data.encoder.scale else ""
    text = f"Features{scaled}: {first_few(list(data.frame), 12)}."
    if unused := result.dataset.unused_columns:
        text += f" Not used: {first_few(unused, 8)}."
    if result.dataset.recipe.labels and result.task.supervised:
        text += f" Labels come from: {LABEL_KINDS[result[LABELS]].lower()}."
    return text


def _card(ui: Page, result: Analysis, card: Card, is_the_picture: bool) -> None:
    if is_the_picture:
        pictures.warn(ui, card.warning)
    else:
        paragraph(card.sentence, "readout")
        if card.warning:
            st.warning(literal(card.warning), icon=":material/warning:")
        chart(card.figure, card.sentence, "card")
    aside(card.remarks)
    with st.container(horizontal=True):
        exports.case_button(ui, result)
        if case_form.KEY in result.views:
            label = "Change its values" if card.case.position is None else "Start a new case from it"
            st.button(label, on_click=case_form.open_form, args=[ui, card.case, result[ROW]])
        if not is_the_picture:
            st.button("Clear the selection", on_click=ui.unset, args=[ROW.key])


def _linked_table(ui: Page, result: Analysis, picture: Picture) -> None:
    if picture.table is None or picture.rows is None:
        return
    numbers = (result.data.rows[picture.rows] + 1).tolist()
    ticked = [numbers.index(result[ROW])] if result.is_set(ROW) and result[ROW] in numbers else []
    st.session_state["row_table"] = {"selection": {"rows": ticked}}

    def select() -> None:
        lines = st.session_state["row_table"]["selection"]["rows"]
        if lines and lines != ticked:
            ui.set(row=numbers[lines[0]])
        elif ticked and not lines:
            ui.unset(ROW.key)

    linked: dict[str, Any] = {
        "key": "row_table",
        "on_select": select,
        "selection_mode": "single-row",
        "height": 220,
    }
    pictures.table(picture.table, "The rows and their results", 3, **linked)
