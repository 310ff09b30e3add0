"""One case of the pooled sources, in the calculator. Its masses stay out of the address."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from credal_lab.analysis.analysis import analyse
from credal_lab.analysis.plane import position_of
from credal_lab.analysis.pooling import LEARNT, Pooling, pooling_of
from credal_lab.features.calculator.board import mass_function
from credal_lab.features.calculator.calculation import Calculation, key_to_letters
from credal_lab.features.calculator.calculator import (
    CASE,
    MAX_ANSWERS,
    MAX_SOURCES,
    VIEW,
    VIEWS,
    WEIGHTED,
    mass_texts,
)
from credal_lab.features.calculator.showing import show
from credal_lab.features.calculator.working import Source
from credal_lab.phrases import sentences
from credal_lab.settings.context import Context
from credal_lab.settings.values import Given, as_given
from credal_lab.tasks import CLASSIFY
from credal_lab.ui import pictures
from credal_lab.ui.page import Page
from credal_lab.ui.text import aside, paragraph
from credal_lab.wording.pooling import rule_in_words
from credal_lab.workspace import Workspace
from evcore.belief.masses import Masses, stack, without_idle_sets
from evcore.errors import InputError


@dataclass(frozen=True)
class PooledCase:
    """given: the sources' masses before any weight or discount, a column each."""

    sentence: str
    note: str
    given: pd.DataFrame
    calculation: Calculation
    has_weights: bool


def pooled_case(workspace: Workspace, row: int, is_weighted: bool = True) -> PooledCase:
    """row: its number in the table that Classify pools."""
    setup = CLASSIFY.set_up(workspace.columns(CLASSIFY.key))
    data = setup.data
    if CLASSIFY.method(setup).estimator is not Pooling or row > len(data.table.frame):
        raise InputError("Classify pools no sources for this case. Open it there, under “Conflicts”.")
    result = analyse(CLASSIFY, setup)
    has_weights = pooling_of(result).rule == LEARNT
    pooling = pooling_of(result) if is_weighted else pooling_of(result).unweighted
    panel = pooling.panel
    position = position_of(data, row)

    def titled(masses: Masses) -> Masses:
        return without_idle_sets(Masses(masses.values, masses.focal, result.titles))

    counted = panel.as_counted(pooling.rule, np.array([position]))
    sources = [Source(titled(each), [rate]) for each, rate in zip(counted, pooling.rates, strict=True)]
    calculation = Calculation(sources, pooling.rule_of_combination, [], panel.names)
    given = titled(stack([masses[position] for masses in panel.masses]))
    names = [f"{number}: {name}" for number, name in enumerate(panel.names, 1)]
    table = given.to_frame().set_axis(names).T
    table.index = pd.Index([result.set_title(members) for members in given.focal], name="set")
    note = ""
    if has_weights:
        table.loc["learnt weight"] = panel.learnt()[1][position]
        note = f"The sources are taken at their word. For the result on Classify, turn on “{WEIGHTED.label}”."
    if pooling.rule == LEARNT:
        note = (
            "The table has the sources as given, and weights that were learnt without this case. Each source "
            "is first raised to its weight, so that 0 makes it say nothing. The calculator starts from "
            "there, with Dempster's rule."
        )
    code = data.codes[position]
    sentence = sentences(
        f"Case {data.names[position]} of “{result.source.title}”, pooled by {rule_in_words(pooling.rule)}.",
        f"Its recorded class is {result.titles[code]}." if code >= 0 else "",
    )
    return PooledCase(sentence, note, table, calculation, has_weights)


def as_typed(calculation: Calculation) -> Given | None:
    """The calculator's own settings for the same sums. None if its table cannot hold them."""
    typed = [mass_function(source.typed) for source in calculation.typed]
    frame = [str(name).replace(",", ";") for name in calculation.typed[0].typed.classes]
    if not 2 <= len(typed) <= MAX_SOURCES or len(frame) > MAX_ANSWERS or any(0 in each for each in typed):
        return None
    rates = {f"discount{number}": source.rates[0] for number, source in enumerate(calculation.typed, 1)}
    sizes = {"frame": ", ".join(frame), "sources": len(typed)}
    return as_given({**sizes, "rule": calculation.rule, "m": mass_texts(typed, len(frame)), **rates})


def show_case(ui: Page) -> bool:
    """False if there is no such case, which leaves the page to the typed masses."""
    settings = ui.check(Context.of(given=ui.given), [VIEW, CASE, WEIGHTED])
    try:
        case = pooled_case(ui.workspace, settings[CASE], settings[WEIGHTED])
    except InputError as error:
        ui.tell(f"That case cannot be opened. {error}")
        ui.amend(ui.workspace.without(ui.name, CASE.key))
        del ui.link[CASE.key]
        return False
    ui.show(settings, [CASE, WEIGHTED] if case.has_weights else [CASE])
    with ui.side:
        _ways_on(ui, case, settings[VIEW])
    with ui.header:
        ui.switch(VIEW.key, VIEW.label, VIEWS, settings[VIEW])
    paragraph(case.sentence)
    height = 38 + 30 * len(case.given)
    pictures.table(
        case.given.reset_index(),
        "The sources' masses for this case",
        4,
        hide_index=True,
        height=min(height, 400),
    )
    answers = list(map(str, case.calculation.typed[0].typed.classes))
    aside(case.note, key_to_letters(answers) if settings[VIEW] in ("result", "rules") else "")
    with ui.refusals():
        show(case.calculation, settings[VIEW])
    return True


def _ways_on(ui: Page, case: PooledCase, view: str) -> None:
    ui.link_to("classify", "Back to all the cases")
    if typed := as_typed(case.calculation):
        edited = ui.workspace.with_given(ui.name, {**typed, **as_given({VIEW.key: view})})
        help_ = "They replace the masses that you typed, and go into the page's address. Back undoes that."
        st.button("Edit these masses", icon=":material/edit:", on_click=ui.change, args=[edited], help=help_)
    st.button(
        "Type your own masses", icon=":material/close:", on_click=ui.unset, args=[CASE.key, WEIGHTED.key]
    )
