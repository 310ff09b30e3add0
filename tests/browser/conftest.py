import os

import pytest
from playwright.sync_api import expect

from tests.browser.driver import CHROMIUM, User, chromium, serving

# These tests check what appears, never how fast.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def address(browser, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    with serving(log) as (address, _):
        yield address
    assert "Traceback" not in log.read_text()


@pytest.fixture
def visit(browser, address):
    """Opens a link as a new user. No user may meet a console error or send an outside request."""
    users = []

    def open_link(link, server=address, **options):
        users.append(User(browser, server, **options))
        return users[-1].open(link)

    yield open_link
    for user in users:
        user.context.close()
    assert [fault for user in users for fault in user.faults] == []
