"""What belongs to the server, not to one user. Light to import, so that the first page paints at once."""

import asyncio
import gc
import logging
import secrets
import threading
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module, resources
from typing import Any

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from credal_lab.server.launcher import use_one_thread_a_product
from credal_lab.sessions import runtime
from credal_lab.sessions.runtime import COOKIE, LOOPS
from credal_lab.ui.components import FRAME_PATH, PLOTLY_PATH
from evcore._utils.limits import limit

_MAX_REQUEST_BYTES = 1000
_SWEEP_SECONDS = 5
# Importing would slow the files that a browser, opened with the server, needs for its first page.
_HEAD_START_SECONDS = 3
_are_wanted = threading.Event()
_all_ready = threading.Event()


def routes() -> list[Route]:
    """Serve the plotly.js that the plotly package ships, so that nothing comes from the internet."""

    def plotly(request: Request) -> FileResponse:
        script = resources.files("plotly") / "package_data" / "plotly.min.js"
        forever = {"Cache-Control": "public, max-age=31536000, immutable"}
        return FileResponse(str(script), media_type="text/javascript", headers=forever)

    return [
        Route(f"/{{any_prefix:path}}{PLOTLY_PATH}", plotly),
        Route(f"/{{any_prefix:path}}{FRAME_PATH}", _frame, methods=["POST"]),
    ]


async def _frame(request: Request) -> Response:
    """A browser gets pictures of its own steps only, which its cookie finds."""
    length = request.headers.get("content-length", "")
    content = b"{}"
    if _all_ready.is_set() and length.isdecimal() and int(length) <= _MAX_REQUEST_BYTES:
        with suppress(ClientDisconnect):
            draw = import_module("credal_lab.server.frames").frame
            content = await asyncio.to_thread(draw, request.cookies.get(COOKIE, ""), await request.body())
    # On a connection that is kept open, the body waits 40 ms for the headers to be acknowledged.
    headers = {"Cache-Control": "no-store", "Connection": "close"}
    return Response(content, media_type="application/json", headers=headers)


def with_cookie(app: ASGIApp) -> ASGIApp:
    """Gives each browser a random name, by which a reload finds its work and no other browser can."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        is_new = scope["type"] == "http" and _is_first_page(HTTPConnection(scope))
        await app(scope, receive, send_with_cookie if is_new else send)

    return serve


def _is_first_page(request: HTTPConnection) -> bool:
    return COOKIE not in request.cookies and "text/html" in request.headers.get("accept", "")


def _warm_up() -> None:
    """Import in one thread, since two that import SciPy at once can trip each other; then compile."""
    _are_wanted.wait(_HEAD_START_SECONDS)
    try:
        import_module("credal_lab.features.explorer.explorer")
        import_module("credal_lab.server.frames")
        import_module("credal_lab.features.course.folder").served()  # Links may name its tables.
    finally:
        _all_ready.set()
    from sklearn.exceptions import ConvergenceWarning

    from credal_lab.server.warm_up import warm_up
    from evcore.errors import FitWarning

    # The pages show these themselves.
    for category in (FitWarning, ConvergenceWarning):
        warnings.simplefilter("ignore", category)
    warm_up()
    # The libraries' millions of objects are here to stay: spare the collector from visiting them.
    gc.freeze()


async def _keep_sweeping() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        if _all_ready.is_set():
            await asyncio.to_thread(import_module("credal_lab.sessions.sessions").BROWSERS.sweep)


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    runtime.keep_uploads_in_memory(limit("MAX_FILE_MB"))
    use_one_thread_a_product()
    LOOPS.append(asyncio.get_running_loop())
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
    sweeping = asyncio.create_task(_keep_sweeping())
    yield
    sweeping.cancel()


def wait_for_libraries() -> None:
    if LOOPS:
        _are_wanted.set()
        _all_ready.wait()


def show_internal_error(error: Exception) -> bool:
    logging.getLogger("evcore").error("Unexpected error", exc_info=error)
    st.error(
        "Credal Lab hit a fault of its own and could not draw this. Your data and settings are kept. "
        "Try another setting or view; the server's log has the details."
    )
    return True
