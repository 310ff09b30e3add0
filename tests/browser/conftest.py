import os
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.driver import CHROMIUM, User, chromium, free_port, serving

# These tests check what appears, never how fast.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    # A second tab then finds the first one's compiled scripts, and V8 need not parse Plotly again for the
    # stack traces that Playwright asks for.
    with chromium("--process-per-site", "--js-flags=--no-enable-lazy-source-positions") as running:
        yield running


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.running = folder, free_port(), ExitStack()

    def start(self, **env):
        log = self.folder / f"{len(list(self.folder.iterdir()))}.log"
        self.address, _ = self.running.enter_context(serving(log, env=env, port=self.port))

    @contextmanager
    def stopped(self):
        self.running.close()
        try:
            yield
        finally:
            # Each worker takes seconds to load the libraries, and little is left for them to do.
            self.start(EVCORE_WORKERS="1")


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    with server.running:
        server.start()
        yield server
    assert not any("Traceback" in log.read_text() for log in server.folder.iterdir())


@pytest.fixture(scope="session")
def address(server):
    return server.address


@pytest.fixture(scope="session")
def idle_users():
    """Streamlit's scripts take seconds to compile, so a browser serves test after test."""
    return []


@pytest.fixture
def visit(browser, address, idle_users):
    """Opens a link as a new user. No user may meet a console error or send an outside request."""
    users, reusable = [], []

    def open_link(link, server=address, **options):
        is_usual = server == address and not options
        users.append(idle_users.pop() if is_usual and idle_users else User(browser, server, **options))
        if is_usual:
            reusable.append(users[-1])
        return users[-1].open(link)

    yield open_link
    faults = [fault for user in users for fault in user.faults]
    for user in users:
        user.start_afresh() if user in reusable else user.context.close()
    idle_users += reversed(reusable)
    assert faults == []
