"""What docs/hosting.md says of where data is kept, for how long, and how much."""

import gc
import weakref

import pandas as pd
import pytest

from credal_lab.inputs.source import Source
from credal_lab.sessions.browsers import BROWSER_SECONDS, TAB_SECONDS, Browsers
from credal_lab.sessions.sessions import BROWSERS
from credal_lab.workspace import OWN, File, Workspace
from evcore import TooLargeError
from evcore.data.table import Table
from tests.support import DATASETS


class Server:
    def __init__(self):
        self.now, self.open, self.closed = 0, set(), []
        self.browsers = Browsers(self.open.__contains__, self.closed.append, lambda: self.now)

    def arrive(self, name, session=None):
        self.now += 1
        self.open.add(session or name)
        return self.browsers.open_tab(name, session or name)

    def upload(self, tab, megabytes):
        own = Source("own", Table(pd.DataFrame({"x": [1.0]})))
        workspace = Workspace(OWN, own, File("own", bytes(int(megabytes * 1e6))))
        self.browsers.admit(tab, workspace)
        tab.step = str(len(tab.browser.steps))
        self.browsers.record(tab, {})
        return weakref.ref(workspace.upload)

    def wait(self, seconds):
        self.now += seconds
        self.browsers.sweep()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("EVCORE_SESSIONS_MB", "10")
    return Server()


def test_results_go_soon_after_the_last_tab_and_the_upload_after_an_hour(server):
    upload = server.upload(server.arrive("ann"), 1)
    server.browsers.store.put("ann", "fit", pd.DataFrame({"x": [1]}))
    result = weakref.ref(server.browsers.store.get("ann", "fit"))
    server.wait(10 * BROWSER_SECONDS)
    server.open.clear()
    server.wait(1)
    assert result() is not None
    server.wait(TAB_SECONDS - 1)
    assert server.closed == ["ann"] and result() is None
    server.wait(BROWSER_SECONDS - TAB_SECONDS - 1)
    assert upload()
    server.wait(1)
    assert upload() is None
    assert server.arrive("ann").workspace.own is None


def test_those_who_left_first_make_room_first_and_then_an_upload_is_refused(server):
    uploads = {name: server.upload(server.arrive(name), 3) for name in ("ann", "bob", "cy")}
    server.open -= {"ann", "bob"}
    server.upload(server.arrive("di"), 3)
    gc.collect()
    assert [name for name, upload in uploads.items() if upload()] == ["bob", "cy"]
    with pytest.raises(TooLargeError, match="Others are using the rest"):
        server.upload(server.arrive("ed"), 5)
    assert uploads["bob"]()
    with pytest.raises(TooLargeError, match="ask the host"):
        server.upload(server.arrive("flo"), 11)


def test_files_that_only_back_could_reach_give_way_to_a_new_one(server):
    tab = server.arrive("ann")
    uploads = [server.upload(tab, 4) for _ in range(3)]
    assert [bool(upload()) for upload in uploads] == [False, False, True]


def test_forgetting_ends_the_browsers_other_tabs_and_spares_other_browsers(server):
    tab = server.arrive("ann")
    ours, theirs = server.upload(tab, 1), server.upload(server.arrive("bob"), 1)
    second = server.arrive("ann", "second tab")
    assert second.workspace.own
    server.browsers.forget(tab)
    server.upload(second, 1)
    assert not tab.browser.holds_files
    assert (ours(), bool(theirs()), server.closed) == (None, True, ["second tab"])


def test_the_control_forgets_an_upload_at_once(visit):
    user = visit("/data").upload(DATASETS / "wine.csv").go("/cluster")
    table, link = weakref.ref(user.tab.workspace.own.table.frame), user.url
    assert any(owner == user.cookie for owner, _ in BROWSERS.store._entries)
    assert "Iris" in user.go("/data").press("Forget my data").sentence
    gc.collect()
    assert table() is None
    assert "This link needs the file" in user.open(link).messages


def test_an_upload_past_the_budget_is_refused_and_costs_nobody_anything(visit, monkeypatch):
    monkeypatch.setenv("EVCORE_SESSIONS_MB", "1")
    leaver = visit("/data").upload(("left.csv", b"x,y\n" + b"1.5,2\n3.5,1\n" * 7_500))
    leaver.tab.session = "gone"
    monkeypatch.setattr(BROWSERS, "_is_open", "gone".__ne__)
    user = visit("/data").upload(DATASETS / "wine.csv").upload(("big.csv", b"x,y\n" + b"1,2\n" * 200_000))
    assert "keeps 1 MB for all users together" in user.messages
    assert "wine.csv: 178" in user.sentence
    assert "left.csv: 15,000" in leaver.reload().sentence


def test_an_evicted_session_is_freed_although_it_refers_to_itself(server):
    upload = server.upload(server.arrive("ann"), 6)
    session_state = [upload()]
    session_state.append(session_state)
    gc.collect()  # It is now old, so no routine collection reaches it.
    del session_state
    server.open.clear()
    server.upload(server.arrive("bob"), 6)
    server.wait(1)
    assert upload() is None
