"""Credal Lab. Start it with `evcore`, or with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from credal_lab.server import hosting, launcher, middleware, routes
from credal_lab.sessions import runtime
from credal_lab.ui.components import apply_style

# By menu. Those of the first stand in the bar itself.
PAGES = {
    "": {"home": "Home", "data": "Data", "classify": "Classify", "cluster": "Cluster", "combine": "Combine"},
    "Learn": {"lessons": "Lessons", "figures": "Figures", "exercises": "Exercises"},
    "More": {"labels": "Labels", "images": "Images"},
}


def main() -> None:
    menus = {
        menu: [
            st.Page(f"pages/{key}.py", title=title, url_path=key, default=key == "home")
            for key, title in titles.items()
        ]
        for menu, titles in PAGES.items()
    }
    page = st.navigation(menus, position="top")
    apply_style(page.title)
    if page is not menus[""][0]:
        hosting.wait_for_libraries()
    page.run()


app = st.App(
    main,
    lifespan=hosting.lifespan,
    routes=routes.ROUTES,
    middleware=[Middleware(middleware.check_host), Middleware(middleware.set_cookie)],
    on_script_error=hosting.show_internal_error,
)

if __name__ == "__main__":
    # Streamlit's tests run this file as the page. Under plain Python, there is no server yet.
    if runtime.is_running():
        main()
    else:
        launcher.main()
