"""Credal Lab. Start it with `evcore`, or with `streamlit run app.py`."""

import streamlit as st

from pages._ui import server

PAGES = {
    "home": "Home",
    "data": "Data",
    "classify": "Classify",
    "cluster": "Cluster",
    "labels": "Labels",
    "images": "Images",
    "combine": "Calculator",
    "figures": "Figures",
    "lessons": "Lessons",
}


def main() -> None:
    pages = [
        st.Page(f"pages/{key}.py", title=title, url_path=key, default=key == "home")
        for key, title in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    server.dress(page.title)
    if page is not pages[0]:
        server.wait_for_libraries()
    page.run()


app = st.App(main, lifespan=server.lifespan, routes=server.routes(), on_script_error=server.apologise)

if __name__ == "__main__":
    main()
