from functools import partial

import streamlit as st

from credal_lab.features.exercises.marking import HOW_TO_ANSWER, Verdict, mark
from credal_lab.features.exercises.model import Box, Step
from credal_lab.features.exercises.sheets import Form, sheet, table_html
from credal_lab.features.exercises.topics import CONTROLS, SEED, TITLES, TOPIC, exercise
from credal_lab.settings.context import Context
from credal_lab.settings.controls import Flag
from credal_lab.ui.components import asset
from credal_lab.ui.exports import download
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import aside, literal, paragraph
from credal_lab.ui.widgets import choose, synced

# These scopes stay out of the address, so that a link hands on an exercise and never its answers.
ANSWERS = "answers"
PRINTING = "printing"
ALL_TOPICS = Flag("all", "All five topics", "One exercise on each topic, from this seed.", default=False)
WITH_WORKING = Flag("working", "With the working", "Otherwise the sheet is blank.", default=False)
FORMS: dict[Form, tuple[str, str]] = {
    "html": ("Download to print", "One web page. It opens offline, and prints on A4 or Letter."),
    "tex": ("Download LaTeX", "For pdflatex. It needs no package."),
}
FEEDBACK: dict[Verdict, str] = {
    "blank": "&nbsp;",  # Keeps the line, so that nothing moves under the pointer when a verdict comes.
    "right": ":green[:material/check: Right]",
    "wrong": ":red[:material/close: Not yet]",
    "unreadable": ":orange[That is not a number. Type 0.25 or 1/4.]",
}


def ask(ui: Page, key: str, box: Box) -> Verdict:
    def store(answer: str) -> None:
        ui.change(ui.workspace.changed(ANSWERS, **{key: answer}))

    given = ui.workspace.given(ANSWERS).get(key)
    answer = given.texts[-1] if given else ""
    with st.container(width=165, gap=None):
        if box.options:
            options = {option: option for option in box.options}
            choose(st.radio, literal(box.label), key, options, options.get(answer), store, horizontal=True)
        else:
            synced(st.text_input, literal(box.label), key, answer, store, autocomplete="off")
        verdict = mark(box, answer)
        st.markdown(FEEDBACK[verdict])
    return verdict


def show_step(ui: Page, key: str, number: int, step: Step) -> list[Verdict]:
    # The key closes the hint and the working again when the exercise changes.
    with st.container(border=True, key=key):
        st.markdown(f"**Step {number}.** {literal(step.prompt)}")
        with st.container(horizontal=True):
            verdicts = [ask(ui, f"{key}-{place}", box) for place, box in enumerate(step.boxes)]
        with st.expander("Hint", type="compact"):
            st.markdown(literal(step.hint))
        with st.expander("The working", type="compact"):
            if step.table:
                st.html(table_html(step.table))
            for box in step.boxes:
                paragraph(box.working, "readout")
    return verdicts


def offer_sheets(ui: Page, topic: str, seed: int) -> None:
    printing = Context.of(given=ui.workspace.given(PRINTING))
    st.markdown("**On paper**")
    for flag in (ALL_TOPICS, WITH_WORKING):
        ui.draw(printing, flag, ui.side, PRINTING)
    topics, name = (list(TITLES), "exercises") if printing[ALL_TOPICS] else ([topic], topic)
    stem = f"{name}-seed-{seed}{'-working' if printing[WITH_WORKING] else ''}"

    def build(form: Form) -> bytes:
        return sheet(topics, seed, form, printing[WITH_WORKING]).encode()

    for form, (label, help_) in FORMS.items():
        download(ui, label, f"{stem}.{form}", partial(build, form), help_, width="stretch")


def clear(ui: Page, prefix: str) -> None:
    keys = [key for key in ui.workspace.given(ANSWERS) if key.startswith(prefix)]
    ui.change(ui.workspace.without(ANSWERS, *keys))


with page("exercises", CONTROLS) as ui:
    settings = ui.check(Context.of(given=ui.given), CONTROLS)
    topic, seed = settings[TOPIC], settings[SEED]
    ui.menu(TOPIC.label, TOPIC.key, TITLES, topic)
    ui.draw(settings, SEED, ui.side)
    with ui.side:
        offer_sheets(ui, topic, seed)

    shown = exercise(topic, seed)
    st.header(literal(TITLES[topic]), anchor=False)
    paragraph(shown.story)
    st.html(f"<style>{asset('exercises.css')}</style>")
    left, right = st.columns([3, 5], gap="small")
    with left, st.container(key="given"):
        for table in shown.given:
            st.html(table_html(table))
        aside(HOW_TO_ANSWER)
    prefix = f"{topic}-{seed}-"
    verdicts = []
    with right:
        for number, step in enumerate(shown.steps, 1):
            verdicts += show_step(ui, f"{prefix}{number}", number, step)
    with right, st.container(horizontal=True, vertical_alignment="center"):
        paragraph(f"{verdicts.count('right')} of {len(verdicts)} answers are right.")
        st.button("Clear my answers", on_click=clear, args=(ui, prefix))
