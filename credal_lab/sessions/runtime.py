"""All that the app takes from Streamlit beyond its documented interface. Light to import.

Nothing here has a fallback, and tests/pages/test_runtime.py tries each, so none can break unseen.
"""

import asyncio
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import config, net_util
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.web.server.starlette import starlette_websocket

from evcore._utils.limits import MEGABYTE

COOKIE = "credal_browser"
# The server's event loop, once there is one.
LOOPS: list[asyncio.AbstractEventLoop] = []


def run_server(script: Path, options: Iterable[tuple[str, Any]]) -> None:
    """As `streamlit run`. An option that is None keeps its usual value."""
    from streamlit.web import cli

    flags = [f"--{key}={value}" for key, value in options if value is not None]
    sys.argv = ["streamlit", "run", str(script), *flags]
    cli.main()


def is_running() -> bool:
    return Runtime.exists()


def keep_uploads_in_memory(max_megabytes: int) -> None:
    config.set_option("server.maxUploadSize", max_megabytes)
    # Past this size an upload would wait in a temporary file. Streamlit refuses it before that.
    MultiPartParser.spool_max_size = 2 * (max_megabytes + 1) * MEGABYTE


def allow_hosts(names: list[str]) -> None:
    config.set_option("server.allowedHosts", names)


def is_host_allowed(host: str | None) -> bool:
    """By `server.allowedHosts`, which Streamlit itself applies to WebSockets only."""
    return starlette_websocket.is_host_allowed(host)


def network_address() -> str | None:
    """This machine's, on the local network."""
    return net_util.get_internal_ip()


def is_connected(session: str) -> bool:
    return Runtime.instance().is_active_session(session)


def close_session(session: str) -> None:
    """Streamlit allows this only on its event loop."""
    for loop in LOOPS:
        loop.call_soon_threadsafe(Runtime.instance().close_session, session)


def _this_run() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context, "only a page's run may ask for this"
    return context


def session_id() -> str:
    return _this_run().session_id


def is_reconnection() -> bool:
    """Whether the tab was open before this connection: its handshake then names an earlier session."""
    return st.context.headers.get("Sec-WebSocket-Protocol", "").count(",") == 2


def is_history_navigation() -> bool:
    """Whether Back or Forward caused this run."""
    return _this_run().is_history_navigation


def is_fragment_run() -> bool:
    return bool(_this_run().fragment_ids_this_run)


def release_uploads(file_ids: Iterable[str]) -> None:
    """Streamlit would keep its own copy of an upload until the session ends."""
    run = _this_run()
    for file_id in file_ids:
        run.uploaded_file_mgr.remove_file(run.session_id, file_id)  # type: ignore[attr-defined]
