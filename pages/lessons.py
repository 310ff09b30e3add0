import streamlit as st

from credal_lab.features.course import showing
from credal_lab.features.course.controls import CONTROLS, LESSON, link_keys
from credal_lab.features.course.folder import served
from credal_lab.settings.context import Context
from credal_lab.settings.findings import UnknownKey
from credal_lab.settings.values import as_given
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import literal


def open_lesson(ui: Page, key: str) -> None:
    ui.change(ui.workspace.with_given(ui.name, as_given({LESSON.key: key})))


with page("lessons", CONTROLS) as ui:
    lessons = served().lessons
    settings = ui.check(Context.of(given=ui.given), [LESSON])
    lesson = lessons[settings[LESSON]]
    own = {LESSON.key, *(name for keys in link_keys(lesson) for name in keys.values())}
    strays = [key for key in ui.given if key not in own]
    # A link may still hold what was set in another lesson.
    for key in strays:
        if not any(key in live.controls for each in lessons.values() for live in each.pictures):
            ui.tell(UnknownKey(key))
    ui.amend(ui.workspace.without(ui.name, *strays))

    ui.menu("The course", LESSON.key, LESSON.offered(settings), lesson.key, lambda key: open_lesson(ui, key))
    with st.container(key="lesson"):
        st.header(literal(lesson.title), anchor=False)
        showing.show(ui, lesson)
        with st.container(horizontal=True):
            for following in list(lessons.values())[list(lessons).index(lesson.key) + 1 :][:1]:
                label = literal(f"Next: {following.title}")
                st.button(label, on_click=open_lesson, args=[ui, following.key], type="primary")
            showing.offer_to_clear(ui, lesson)
