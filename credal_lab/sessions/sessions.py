"""Ties Streamlit's sessions to the browsers that the server remembers."""

import secrets

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from credal_lab.sessions import runtime
from credal_lab.sessions.browsers import Browsers, Tab

BROWSERS = Browsers(lambda session: Runtime.instance().is_active_session(session), runtime.close_session)


def browser_key() -> str:
    """A browser that refuses the cookie is a stranger in each new session."""
    return st.context.cookies.get(runtime.COOKIE) or secrets.token_urlsafe()


def current_tab() -> Tab:
    tab = st.session_state.get("tab")
    if tab is None or tab not in tab.browser.tabs:
        context = get_script_run_ctx()
        tab = BROWSERS.open_tab(browser_key(), context.session_id if context else "")
        st.session_state["tab"] = tab
    return tab


def release_files(file_ids: list[str]) -> None:
    """Streamlit would keep its own copy of an upload until the session ends."""
    if context := get_script_run_ctx():
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
