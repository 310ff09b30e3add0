"""Ties Streamlit's sessions to the browsers that the server remembers."""

import secrets

import streamlit as st

from credal_lab.sessions import runtime
from credal_lab.sessions.browsers import Browsers, Tab
from credal_lab.sessions.workers import Workers

BROWSERS = Browsers(runtime.is_connected, runtime.close_session)
WORKERS = Workers(BROWSERS.store)


def browser_key() -> str:
    """A browser that refuses the cookie is a stranger in each new session."""
    return st.context.cookies.get(runtime.COOKIE) or secrets.token_urlsafe()


def current_tab() -> Tab:
    tab = st.session_state.get("tab")
    if tab is None or tab not in tab.browser.tabs:
        tab = BROWSERS.open_tab(browser_key(), runtime.session_id())
        st.session_state["tab"] = tab
    return tab
