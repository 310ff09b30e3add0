"""The form for a new case, with its answer beside it."""

import math
import re
from functools import partial

import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import VIEW, Analysis
from credal_lab.analysis.case import (
    CLICKED,
    NEW_CASE,
    ROW,
    START,
    TYPED_VALUE,
    VALUES,
    Case,
    new_case,
    new_case_keys,
)
from credal_lab.analysis.features import most_telling
from credal_lab.analysis.view import Card
from credal_lab.features.explorer.new_cases import new_cases
from credal_lab.settings.context import AnyControl
from credal_lab.settings.controls import Number
from credal_lab.ui import exports, widgets
from credal_lab.ui.components import asset
from credal_lab.ui.links import PRESENT
from credal_lab.ui.page import Page, Refused
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.views.new_case import answer_of, reasons_html
from credal_lab.views.ring import bars_html
from credal_lab.wording.cases import in_theory
from credal_lab.wording.warnings import warnings_of
from evcore._utils.numerals import typed_number

KEY = "new"
_MAX_FIELDS = 30
_FORM = "the form"


def show_form(ui: Page, result: Analysis) -> None:
    if ui.presenting:
        st.html(f"<style>{asset('form_alone.css')}</style>")
    fields, reply = st.columns(2, gap="large")
    # The fields come first, so that a value which the model refuses can be mended.
    with fields:
        _form(ui, result)
    with reply, st.container(key="answer"), ui.refusals():
        _answer(ui, result)
    if not ui.presenting:
        with st.expander("Many cases, from a file", expanded=bool(result.dataset.others)):
            new_cases(ui, result)


def open_form(ui: Page, case: Case, row: int) -> None:
    """With the values of this case, which is that row unless it is the new one."""
    if case.position is not None:
        ui.unset(*new_case_keys(ui.given))
        ui.set(**{START.key: row, ROW.key: NEW_CASE})
    ui.unset(CLICKED.key)
    ui.set(view=KEY)


def open_own_form(ui: Page) -> None:
    """A click on a map makes up every value, and a real case must inherit none of them."""
    if CLICKED.key in ui.given:
        _clear(ui)
    ui.set(view=KEY)


def _form(ui: Page, result: Analysis) -> None:
    controls = {control.label: control for control in VALUES.members(result)}
    paragraph("Fill in what you know. An empty field is “not known”.", "trust")
    shown = _fields(result, list(controls))
    with st.container(key="fields"):
        for name in shown:
            _field(ui, result, controls[name])
    if others := [name for name in controls if name not in shown]:
        label = f"Another of the {len(controls):,} features"
        if other := st.selectbox(label, others, None, placeholder="Choose one to fill in"):
            _field(ui, result, controls[other])
    ui.show_notes_on(_FORM)
    with st.container(horizontal=True):
        keys = new_case_keys(result.given)
        st.button("Clear the form", on_click=_clear, args=[ui], disabled=not keys)
        if ui.presenting:
            stop = ui.workspace.changed("display", **{PRESENT.key: False})
            st.button("Stop presenting", type="tertiary", on_click=ui.change, args=[stop])


def _fields(result: Analysis, names: list[str]) -> list[str]:
    """On a wide table, the most telling, and then any others that were filled in by hand."""
    telling = most_telling(result.data, result.fit.labels, _MAX_FIELDS, names)
    listed = {*telling, *new_case(result.setup).unknown}
    filled = [name for name in names if name not in listed]
    return [*telling, *filled] if len(filled) <= _MAX_FIELDS else telling


def _field(ui: Page, result: Analysis, control: AnyControl) -> None:
    """A number is typed as text, since a browser's box for numbers would read 2,5 as 25."""
    if not isinstance(control, Number):
        widgets.draw(control, result, ui.name, partial(_store, ui, result, control))
        return
    shown = "" if math.isnan(result[control]) else f"{result[control]:.10g}"
    key = f"{ui.name}/{control.key}"
    store = partial(_store_typed, ui, result, control)
    widgets.synced(st.text_input, literal(control.label), key, shown, store, placeholder="not known")


def _store_typed(ui: Page, result: Analysis, control: AnyControl, text: str) -> None:
    text = text.strip()
    number = re.match(TYPED_VALUE, text)
    if text and not number:
        remedy = "Type a number, without its unit or a mark for thousands."
    elif number and number[1]:
        remedy = f"Write {text.replace(',', '')} or {text.replace(',', '.')}."
    else:
        _store(ui, result, control, typed_number(text) if text else math.nan)
        return
    ui.tell(
        Refused(_FORM, f"“{text}” is not clear as a value of “{control.label}”. {remedy}"), is_refusal=True
    )


def _store(ui: Page, result: Analysis, control: AnyControl, value: float | str) -> None:
    usual = result.usual(control)
    if value == usual or (pd.isna(value) and pd.isna(usual)):
        ui.unset(control.key)
    else:
        ui.set(**{control.key: value})
    if new_case_keys(ui.given):
        # The maps and “One case” then show the same case.
        ui.set(**{ROW.key: NEW_CASE})
    else:
        _clear(ui)


def _clear(ui: Page) -> None:
    ui.unset(ROW.key, *new_case_keys(ui.given))


def _question(result: Analysis) -> str:
    if not result.task.supervised:
        return "Which group is this case in?"
    target = result.dataset.target
    return f"What is this case's “{result.data.title(target)}”?" if target else "Which class is this case in?"


def _answer(ui: Page, result: Analysis) -> None:
    answer = answer_of(result)
    card = answer.card
    paragraph(_question(result), "aside")
    paragraph(answer.headline)
    if card and card.warning:
        st.warning(literal(card.warning), icon=":material/warning:")
    if answer.support:
        paragraph(answer.support, "trust")
    if answer.advice:
        paragraph(answer.advice, "readout")
    if card is None:
        return
    if reasons := reasons_html(result, card):
        st.html(reasons)
    with st.expander("Belief, ignorance and conflict" if result.task.supervised else "Belief and masses"):
        _terms(ui, result, card)
    if not ui.presenting:
        exports.case_button(ui, result.changed(**{ROW.key: NEW_CASE}))


def _terms(ui: Page, result: Analysis, card: Card) -> None:
    paragraph(in_theory(result, card.case, result.fit.of_case(card.case)), "detail", explains=True)
    if result.task.supervised:
        st.html(f'<div class="credal-case">{bars_html(result, card.case)}</div>')
    paragraph(f"Masses: {card.masses}.", "readout")
    aside(card.remarks)
    if ui.presenting:
        aside(result.task.brief_headline(result), *warnings_of(result))
    else:
        drawn = {ROW.key: NEW_CASE, VIEW.key: "explain"}
        st.button("Draw its evidence, piece by piece", on_click=ui.set, kwargs=drawn)
