import streamlit as st

from credal_lab.analysis.view import Picture
from credal_lab.features.gallery.gallery import ALL, CONTROLS, FIGURE, GALLERY, THUMBNAILS
from credal_lab.settings.context import Context
from credal_lab.ui import pictures
from credal_lab.ui.components import component
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import aside


def thumbnails(ui: Page) -> None:
    st.header("The figures of the lectures", anchor=False)
    aside("Each is computed afresh when you open it, and leads on to the explorer with its settings.")
    with st.grid(4):
        for key, exhibit in GALLERY.items():
            with st.container(border=True, height="stretch", key=f"thumbnail_{key}"):
                st.image(THUMBNAILS / f"{key}.png", alt="")
                st.button(exhibit.title, on_click=ui.set, kwargs={FIGURE.key: key}, type="tertiary")


def in_rows(found: list[Picture]) -> list[list[Picture]]:
    """Pictures of one panel stand two abreast."""
    rows: list[list[Picture]] = []
    half_full: list[Picture] = []
    for picture in found:
        is_narrow = picture.figure["layout"]["grid"]["columns"] == 1
        if is_narrow and len(half_full) == 1:
            half_full.append(picture)
        else:
            rows.append([picture])
            half_full = rows[-1] if is_narrow else half_full
    return rows


def slide(ui: Page, chosen: str) -> None:
    for theme in dict.fromkeys(exhibit.theme for exhibit in GALLERY.values()):
        titles = {key: exhibit.title for key, exhibit in GALLERY.items() if exhibit.theme == theme}
        ui.menu(theme, FIGURE.key, titles, chosen)
    settings = ui.check(Context.of(given=ui.given), GALLERY[chosen].controls)
    exhibit = GALLERY[chosen].under(settings)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(exhibit.title, anchor=False)
        st.button(
            "All figures", icon=":material/grid_view:", on_click=ui.unset, args=[FIGURE.key], type="tertiary"
        )
        ui.link_to(exhibit.page, "Open in the explorer", exhibit.link)
        credits = [exhibit.lecture, exhibit.credit]
        component("slide")(key="slide", data={"title": exhibit.title, "credits": credits}, width="content")
    aside(exhibit.lecture)
    if exhibit.controls:
        ui.show(settings, exhibit.controls, side=st.grid(3))
    with st.container(key="slide_panels"):
        for line, row in enumerate(in_rows(exhibit.pictures())):
            for place, (column, picture) in enumerate(zip(st.columns(len(row)), row, strict=True)):
                with column:
                    pictures.show_whole(ui, picture, f"{chosen}{line}_{place}", chosen)
    aside(exhibit.stand_in, exhibit.credit)


with page("figures", CONTROLS) as ui:
    chosen = ui.check(Context.of(given=ui.given), [FIGURE])[FIGURE]
    if chosen == ALL:
        thumbnails(ui)
    else:
        slide(ui, chosen)
