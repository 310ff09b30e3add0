"""What the app's scripts fetch beside the page. Light to import: the rest loads with the libraries."""

import asyncio
from contextlib import suppress
from importlib import import_module, resources

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from credal_lab.server.hosting import LIBRARIES_LOADED
from credal_lab.sessions.render_queue import PAGES
from credal_lab.sessions.runtime import COOKIE
from credal_lab.ui.components import BACKUP_PATH, FRAME_PATH, PLOTLY_PATH

_MAX_FRAME_REQUEST_BYTES = 1000
# On a connection that is kept open, the body waits 40 ms for the headers to be acknowledged.
_ONCE = {"Cache-Control": "no-store", "Connection": "close"}
# To compress a picture takes longer than to send it.
_UNCOMPRESSED = {"Content-Encoding": "identity"}


def _plotly(request: Request) -> FileResponse:
    """The plotly.js that the plotly package ships, so that nothing comes from the internet."""
    script = resources.files("plotly") / "package_data" / "plotly.min.js"
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(str(script), media_type="text/javascript", headers=forever)


def _is_within(request: Request, n_bytes: int) -> bool:
    length = request.headers.get("content-length", "")
    return length.isdecimal() and int(length) <= n_bytes


async def _frame(request: Request) -> Response:
    """A browser gets pictures of its own steps only, which its cookie finds."""
    content = b"{}"
    # With no answer, the browser stops asking until the slider is released.
    is_free = LIBRARIES_LOADED.is_set() and not PAGES.is_crowded
    if is_free and _is_within(request, _MAX_FRAME_REQUEST_BYTES):
        with suppress(ClientDisconnect):
            draw = import_module("credal_lab.server.frames").frame
            content = await asyncio.to_thread(draw, request.cookies.get(COOKIE, ""), await request.body())
    return Response(content, media_type="application/json", headers=_ONCE | _UNCOMPRESSED)


async def _backup(request: Request) -> Response:
    """A tab fetches a part of its backup, or returns it to a run that waits. Its secret says which tab."""
    part = request.path_params["part"]
    if not LIBRARIES_LOADED.is_set() or part not in ("work", "files"):
        return Response(status_code=404)
    from credal_lab.sessions import backup
    from credal_lab.sessions.sessions import BROWSERS

    tab = await asyncio.to_thread(BROWSERS.tab, request.headers.get("x-credal-tab", ""))
    if tab and request.method == "GET":
        content = await asyncio.to_thread(backup.write_work if part == "work" else backup.write_files, tab)
        return Response(content, media_type="application/octet-stream", headers=_ONCE)
    if not tab or (returned := tab.returned) is None:
        return Response(status_code=404)
    if not _is_within(request, backup.max_bytes(part)):
        return Response(status_code=413)
    with suppress(ClientDisconnect):
        returned[part] = await request.body()
    return Response(status_code=204)


# Under any prefix, since a proxy may add one.
ROUTES = [
    Route(f"/{{any_prefix:path}}{PLOTLY_PATH}", _plotly),
    Route(f"/{{any_prefix:path}}{FRAME_PATH}", _frame, methods=["POST"]),
    Route(f"/{{any_prefix:path}}{BACKUP_PATH}/{{part}}", _backup, methods=["GET", "PUT"]),
]
