"""A lesson on screen."""

import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

import streamlit as st

from credal_lab.features.course.controls import link_keys
from credal_lab.features.course.folder import served
from credal_lab.features.course.lesson import Lesson, Live, Still
from credal_lab.features.course.live import Drawn, drawn
from credal_lab.features.course.questions import NOT_A_NUMBER, Question
from credal_lab.ui import pictures, widgets
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from evcore.errors import InputError

_GUESSES = "guesses"
_LINK = re.compile(r"\]\((?:\./)?([^()\s:]+?)(\.md)?(#[^()\s]*)?\)")


def _with_links(text: str) -> str:
    """Relative to the page, so that they also work behind a proxy that adds a prefix."""

    def target(found: re.Match[str]) -> str:
        if (key := unquote(found[1])) in served().lessons:
            return f"](lessons?lesson={quote(key)})"
        return f"](.{found[1]})" if found[1].startswith("/") else found[0]

    return _LINK.sub(target, text)


def _question(ui: Page, key: str, question: Question) -> None:
    """Guesses stay out of the address, or a lecturer's link would give the answer away."""

    def store(guess: str) -> None:
        ui.change(ui.workspace.changed(_GUESSES, **{key: guess}))

    given = ui.workspace.given(_GUESSES).get(key)
    guess = given.texts[-1] if given else ""
    answer = question.answer_to(guess)
    with st.container(border=True):
        st.markdown(_with_links(question.prompt))
        looks = {"label_visibility": "collapsed"}
        label = f"Your answer to question {key.rpartition('.')[2]}"
        if question.takes_a_number:
            widgets.synced(
                st.text_input, label, key, guess, store, width=260, placeholder="A number", **looks
            )
        else:
            choices = {each.text: each.text for each in question.answers}
            widgets.choose(st.radio, label, key, choices, answer and guess, store, **looks)
        if answer:
            (st.success if answer.is_right else st.warning)(_with_links(answer.verdict))
        elif guess.strip() and question.takes_a_number:
            st.info(NOT_A_NUMBER)


def _as_the_reader_set_it(ui: Page, live: Live, keys: dict[str, str]) -> Drawn:
    changes = {key: ui.given[name].texts for key, name in keys.items() if name in ui.given}
    try:
        found = drawn(live, changes)
        problems = found.problems if changes else []
    except InputError as error:
        problems = [str(error)]
    if not problems:
        return found
    st.warning(literal(f"{problems[0]} The picture is back at the lesson's settings."))
    ui.amend(ui.workspace.without(ui.name, *keys.values()))
    return drawn(live)


def _live(ui: Page, live: Live, keys: dict[str, str], scene: str) -> None:
    def store(name: str, value: Any) -> None:
        ui.set(**{name: value})

    with st.container():
        found = _as_the_reader_set_it(ui, live, keys)
    # Side by side, so that the picture fits on the first screen.
    caption, controls = st.columns([4, 5] if keys else [4, 1], gap="medium", vertical_alignment="center")
    caption.markdown(f"**{literal(live.caption)}**" if live.caption.strip() else "")
    # A control can drop out when another one is moved.
    shown = [key for key in keys if key in found.controls]
    with controls.container(horizontal=True):
        for key in shown:
            with st.container(width=235 if len(keys) > 1 else 320):
                widgets.draw(found.controls[key], found.settings, scene, partial(store, keys[key]))
    for place, picture in enumerate(found.pictures):
        pictures.show_whole(ui, replace(picture, table=None, hint=""), f"chart{live.line}_{place}", scene)
    own_link = {**live.link, **{key: value.texts for key, value in found.settings.given.items()}}
    page, link = found.onward or (live.page, own_link)
    ui.link_to(page, "Carry on in the explorer", link)


def offer_to_clear(ui: Page, lesson: Lesson) -> None:
    def clear() -> None:
        ui.change(ui.workspace.without(_GUESSES, *answered))

    answered = [key for key in ui.workspace.given(_GUESSES) if key.rpartition(".")[0] == lesson.key]
    if answered:
        st.button("Clear my answers", on_click=clear)


def show(ui: Page, lesson: Lesson) -> None:
    keys = iter(link_keys(lesson))
    n_questions = 0
    for number, block in enumerate(lesson.blocks):
        if isinstance(block, Live):
            with ui.refusals():
                _live(ui, block, next(keys), f"{lesson.key}/{number}")
        elif isinstance(block, Still):
            st.image(block.path.read_bytes(), literal(block.caption), alt=block.caption)
        elif isinstance(block, Question):
            n_questions += 1
            _question(ui, f"{lesson.key}.{n_questions}", block)
        else:
            st.markdown(_with_links(block))
