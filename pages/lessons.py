import streamlit as st

from evcore.analysis.settings import Choice
from evcore.teaching.glossary import GLOSSARY
from evcore.teaching.lessons import LESSONS, Lesson
from pages._ui import pictures
from pages._ui.page import Page, link_to, page
from pages._ui.text import literal

TITLES = {key: f"{number}. {lesson.title}" for number, (key, lesson) in enumerate(LESSONS.items(), 1)} | {
    "glossary": "Glossary"
}


def quiz(key: str, lesson: Lesson) -> None:
    guess = st.radio(f"**Predict first.** {lesson.question}", lesson.answers, index=None, key=f"guess/{key}")
    if guess is not None:
        right, working = lesson.solve(lesson)
        if guess == lesson.answers[right]:
            st.success(literal(f"Right. {working}"), icon=":material/check:")
        else:
            st.warning(
                literal(f"Not quite: the answer is “{lesson.answers[right]}”. {working}"),
                icon=":material/close:",
            )


def teach(ui: Page, key: str, lesson: Lesson) -> None:
    st.markdown(lesson.text)
    picture, side = st.columns([5, 2], gap="medium")
    with side, st.container(border=True):
        quiz(key, lesson)
    with picture:
        pictures.show(ui, lesson.draw(form := ui.form(place=side.container())), scene=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        link_to(lesson.page, "Carry on in the explorer", {**lesson.link, **form.values()})
        following = list(TITLES)[list(TITLES).index(key) + 1]
        st.button(literal(f"Next: {TITLES[following]}"), on_click=ui.open, args=("lesson", following))


with page("lessons") as ui:
    chosen = ui.form(hidden=True).ask(Choice("lesson", "Lesson", "", next(iter(LESSONS)), TITLES))
    ui.menu("The course", "lesson", TITLES, chosen)
    st.header(literal(TITLES[chosen]), anchor=False)
    if chosen in LESSONS:
        teach(ui, chosen, LESSONS[chosen])
    else:
        st.markdown("\n\n".join(f"**{term}.** {meaning}" for term, meaning in GLOSSARY.items()))
