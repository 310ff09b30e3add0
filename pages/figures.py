import streamlit as st

from evcore.lab.settings.settings import Settings
from pages._teaching.gallery import FIGURE, GALLERY
from pages._ui import pictures
from pages._ui.page import page
from pages._ui.text import aside

with page("figures") as ui:
    chosen = ui.check(Settings(given=ui.given), [FIGURE])[FIGURE]
    for theme in dict.fromkeys(exhibit.theme for exhibit in GALLERY.values()):
        titles = {key: exhibit.title for key, exhibit in GALLERY.items() if exhibit.theme == theme}
        ui.menu(theme, FIGURE.key, titles, chosen)

    exhibit = GALLERY[chosen]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(exhibit.title)
        ui.link_to(exhibit.page, "Open in the explorer", exhibit.link)
    aside(exhibit.credit, exhibit.stand_in)
    for number, picture in enumerate(exhibit.pictures()):
        with st.container(border=True):
            pictures.show_whole(ui, picture, f"chart{number}", chosen)
