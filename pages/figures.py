import streamlit as st

from evcore.analysis.settings import Choice
from evcore.teaching.gallery import GALLERY
from pages._ui import pictures
from pages._ui.page import link_to, page
from pages._ui.text import aside

with page("figures") as ui:
    titles = {key: exhibit.title for key, exhibit in GALLERY.items()}
    chosen = ui.form(hidden=True).ask(Choice("figure", "Figure", "", next(iter(GALLERY)), titles))
    for theme in dict.fromkeys(exhibit.theme for exhibit in GALLERY.values()):
        ui.menu(
            theme,
            "figure",
            {key: title for key, title in titles.items() if GALLERY[key].theme == theme},
            chosen,
        )

    exhibit = GALLERY[chosen]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(exhibit.title)
        link_to(exhibit.page, "Open in the explorer", exhibit.link)
    aside(exhibit.credit, exhibit.stand_in)
    for number, picture in enumerate(exhibit.pictures()):
        with st.container(border=True):
            pictures.show_whole(ui, picture, f"chart{number}", chosen)
