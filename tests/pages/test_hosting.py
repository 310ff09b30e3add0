"""What docs/hosting.md says of host names, the cookie, the backup's route and the sweep."""

import asyncio
import threading
from http.cookies import SimpleCookie

import pytest
import streamlit as st
from starlette.applications import Starlette
from starlette.responses import HTMLResponse

from credal_lab.server import hosting, middleware, routes
from credal_lab.sessions import backup, runtime
from credal_lab.sessions.sessions import BROWSERS
from tests.pages.driver import run_loop

PAGE = middleware.check_host(HTMLResponse("page"))


def ask(app, headers, method="GET", path="/", body=b"", scheme="http"):
    """The status, headers and body that an ASGI app answers with. No socket is opened."""
    sent = []
    lines = [(name.encode(), value.encode()) for name, value in ({"host": "localhost"} | headers).items()]
    scope = {"type": "http", "scheme": scheme, "method": method, "path": path, "headers": lines}

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        sent.append(message)

    run_loop(app(scope, receive, send))
    return (
        sent[0]["status"],
        {key.decode(): value.decode() for key, value in sent[0]["headers"]},
        sent[1]["body"],
    )


@pytest.mark.parametrize(
    ("address", "named", "expected"),
    [
        ("127.0.0.1", [], [200, 200, 403, 403]),
        ("127.0.0.1", ["lab.example"], [200, 200, 200, 403]),
        ("0.0.0.0", [], [200, 200, 200, 200]),
        ("0.0.0.0", ["lab.example"], [200, 200, 200, 403]),
    ],
)
def test_a_server_on_loopback_answers_only_under_its_own_names(address, named, expected, monkeypatch):
    monkeypatch.setattr(st, "get_option", {"server.address": address, "server.allowedHosts": named}.get)
    middleware.restrict_hosts()
    hosts = ["localhost:8501", "[::1]:8501", "lab.example", "other.example:8501"]
    statuses = [ask(PAGE, {"host": host})[0] for host in hosts]
    runtime.allow_hosts([])
    assert statuses == expected


@pytest.mark.parametrize(
    ("scheme", "headers", "expected"),
    [
        ("http", {}, {"SameSite=Lax"}),
        ("https", {}, {"SameSite=Lax", "Secure"}),
        ("http", {"x-forwarded-proto": "https"}, {"SameSite=Lax", "Secure"}),
        (
            "https",
            {"sec-fetch-dest": "iframe", "sec-fetch-site": "cross-site"},
            {"SameSite=None", "Secure", "Partitioned"},
        ),
    ],
)
def test_the_cookie_is_secure_behind_https_and_leaves_its_path_to_the_browser(scheme, headers, expected):
    page = middleware.set_cookie(HTMLResponse("page"))
    name, *attributes = ask(page, {"accept": "text/html"} | headers, scheme=scheme)[1]["set-cookie"].split(
        "; "
    )
    assert set(attributes) == {"HttpOnly", *expected} and runtime.COOKIE in SimpleCookie(name)


def test_only_its_own_tab_fetches_a_backup_and_only_a_waiting_run_takes_one(visit, monkeypatch):
    monkeypatch.setattr(routes.LIBRARIES_LOADED, "is_set", lambda: True)
    app, tab = Starlette(routes=routes.ROUTES), visit("/combine").tab
    path, ours = "/lab/credal/backup/work", {"x-credal-tab": tab.secret}
    status, headers, content = ask(app, ours, path=path)
    assert (status, headers["cache-control"], backup.read_work(content).page) == (200, "no-store", "combine")
    assert [ask(app, others, path=path)[0] for others in ({}, {"x-credal-tab": "other"})] == [404, 404]

    def put(length):
        return ask(app, ours | {"content-length": str(length)}, "PUT", path, b"{}")[0]

    assert put(2) == 404
    tab.returned = {}
    assert (put(backup.max_bytes("work") + 1), put(2), tab.returned) == (413, 204, {"work": b"{}"})


def test_a_failed_sweep_is_logged_and_the_next_one_comes(monkeypatch, caplog):
    swept_again = threading.Event()

    def fail_once():
        monkeypatch.setattr(BROWSERS, "sweep", swept_again.set)
        raise RuntimeError("of the sweep")

    async def serve():
        sweeping = asyncio.create_task(hosting._keep_sweeping())
        await asyncio.to_thread(swept_again.wait, 60)
        sweeping.cancel()

    monkeypatch.setattr(BROWSERS, "sweep", fail_once)
    monkeypatch.setattr(hosting, "_SWEEP_SECONDS", 0)
    monkeypatch.setattr(hosting.LIBRARIES_LOADED, "is_set", lambda: True)
    run_loop(serve())
    assert swept_again.is_set()
    assert [str(each.exc_info[1]) for each in caplog.records if each.exc_info] == ["of the sweep"]
