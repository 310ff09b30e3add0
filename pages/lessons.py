import streamlit as st

from evcore.lab.settings.settings import Settings
from pages._teaching.glossary import GLOSSARY
from pages._teaching.lessons import LESSON, LESSONS, TITLES, Lesson
from pages._ui import pictures
from pages._ui.page import Page, page
from pages._ui.text import aside, literal
from pages._ui.widgets import choose


def quiz(ui: Page, key: str, lesson: Lesson) -> None:
    """Guesses stay out of the address, or a lecturer's link would give the answer away."""

    def store(answer: str) -> None:
        ui.change(ui.workspace.changed("guesses", **{key: answer}))

    given = ui.workspace.given("guesses").get(key)
    guess = given.texts[-1] if given and given.texts[-1] in lesson.answers else None
    answers = {answer: answer for answer in lesson.answers}
    choose(st.radio, f"**Predict first.** {lesson.question}", "guess", answers, guess, store)
    if guess is None:
        return
    right, working = lesson.solve(lesson.answers)
    if guess == lesson.answers[right]:
        st.success(literal(f"Right. {working}"), icon=":material/check:")
    else:
        st.warning(
            literal(f"Not quite: the answer is “{lesson.answers[right]}”. {working}"), icon=":material/close:"
        )


def teach(ui: Page, key: str, lesson: Lesson) -> None:
    settings = ui.check(Settings(given=ui.given), lesson.controls)
    values = {control.key: settings[control] for control in lesson.controls}
    st.markdown(lesson.text)
    left, right = st.columns([5, 2], gap="medium")
    with right:
        with st.container(border=True):
            quiz(ui, key, lesson)
        for control in lesson.controls:
            ui.draw(settings, control, right)
    with left:
        picture = lesson.draw(values)
        pictures.show(ui, picture, scene=key)
        aside(*picture.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.link_to(lesson.page, "Carry on in the explorer", lesson.link_for(values))
        following = list(TITLES)[list(TITLES).index(key) + 1]
        st.button(literal(f"Next: {TITLES[following]}"), on_click=ui.set, kwargs={LESSON.key: following})


with page("lessons") as ui:
    chosen = ui.check(Settings(given=ui.given), [LESSON])[LESSON]
    ui.menu("The course", LESSON.key, TITLES, chosen)
    st.header(literal(TITLES[chosen]), anchor=False)
    if chosen in LESSONS:
        teach(ui, chosen, LESSONS[chosen])
    else:
        st.markdown("\n\n".join(f"**{term}.** {meaning}" for term, meaning in GLOSSARY.items()))
