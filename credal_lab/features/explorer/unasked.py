"""Slow work that nobody asked for. The page never waits for it, and it is done for one user at a time."""

import threading
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from credal_lab.sessions import runtime
from credal_lab.ui.components import component
from credal_lab.ui.page import Page, throttled

T = TypeVar("T")
_TURN = threading.Lock()


class _NotYetKnownError(Exception):
    pass


def _refuse_work(step: str, share: float) -> None:
    raise _NotYetKnownError


def once_the_user_pauses(ui: Page, doing: str, work: Callable[[], T], show: Callable[[T], None]) -> None:
    """Within a fragment. The page's own run shows only what is known already; the browser asks again."""
    status = st.empty()
    has_the_turn = runtime.is_fragment_run() and _TURN.acquire(blocking=False)
    watcher = throttled(lambda *_: status.caption(doing))
    try:
        with ui.working(watcher if has_the_turn else _refuse_work, is_asked_for=False):
            found = work()
    except _NotYetKnownError:
        st.session_state["nudges"] = st.session_state.get("nudges", 0) + 1
        with status:
            component("nudge")(key="nudge", data=st.session_state["nudges"], on_due_change=lambda: None)
        return
    finally:
        if has_the_turn:
            _TURN.release()
    if not found:
        status.empty()
        return
    with status.container(), ui.working(lambda *_: None, is_asked_for=False):
        show(found)
