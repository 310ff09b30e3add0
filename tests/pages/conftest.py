import json
import secrets

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import local_script_runner

from credal_lab.features.data import column_list
from credal_lab.features.explorer import unasked
from credal_lab.sessions import runtime, sessions
from credal_lab.ui import chart, components, page, pictures
from evcore._utils.cache import caching
from tests.pages.driver import Screen, User


def wait_for_the_run(runner, timeout):
    runner._script_thread.join(timeout)
    assert runner.script_stopped()


@pytest.fixture
def visit(monkeypatch):
    """Opens a link in a new browser. Python stands in for the components and the browser's cookie."""

    def component(name):
        return lambda data, **options: Screen.current.signals.update(data if name == "tab" else {})

    def listing(name):
        def show(key, data, on_edits_change):
            Screen.current.columns = json.loads(data)

        return show

    def draw(figure, description, key="chart", scene="", handling=None, large=False):
        on_click, on_lasso = (handling.on_click, handling.on_lasso) if handling else (None, None)
        Screen.current.charts.append({"figure": figure, "click": on_click, "lasso": on_lasso})
        chart.chart(figure, description, key)

    def offer(self, label, content, file_name, *more, **options):
        Screen.current.file = content

    def close(self, close=page.Page.close):
        Screen.current.notes = list(self.tab.notes)
        close(self)

    monkeypatch.setattr(page.Page, "close", close)
    # AppTest would search every installed package for components, in each new session.
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
    # It would also poll a thousand times a second for the end of a run, which slows the run.
    monkeypatch.setattr(local_script_runner, "require_widgets_deltas", wait_for_the_run)
    monkeypatch.setattr(unasked, "component", component)
    monkeypatch.setattr(chart, "component", component)
    monkeypatch.setattr(column_list, "component", listing)
    monkeypatch.setattr(page, "component", component)
    monkeypatch.setattr(components, "component", component)
    monkeypatch.setattr(pictures, "chart", draw)
    monkeypatch.setattr(runtime, "is_history_navigation", lambda: Screen.current.is_from_history)
    monkeypatch.setattr(sessions, "browser_key", lambda: Screen.current.cookie)
    monkeypatch.setattr(st.delta_generator.DeltaGenerator, "download_button", offer)
    monkeypatch.setattr(sessions.BROWSERS, "_is_open", lambda session: True)
    yield lambda link: User(secrets.token_hex()).open(link)
    sessions.BROWSERS._browsers.clear()


@pytest.fixture
def shared_fits(monkeypatch):
    """Test after test uploads the same table. The app would fit it again for each browser."""
    monkeypatch.setattr(page, "caching", lambda store, user: caching(store))
