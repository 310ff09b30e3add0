"""What belongs to the server, not to one user. Light to import, so that the first page paints at once."""

import asyncio
import gc
import logging
import os
import threading
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

import streamlit as st

from credal_lab.limits import limit
from credal_lab.server import middleware
from credal_lab.server.launcher import use_one_thread_a_product
from credal_lab.sessions import runtime

_SWEEP_SECONDS = 5
# Importing would slow the files that a browser, opened with the server, needs for its first page.
_HEAD_START_SECONDS = 3
# A page makes thousands. With Python's 700, its short-lived ones are searched again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_are_wanted = threading.Event()
LIBRARIES_LOADED = threading.Event()
# Dask closes a client that nothing holds.
_CLIENTS: list[Any] = []


def _warm_up() -> None:
    """Import in one thread, since two that import SciPy at once can trip each other; then compile."""
    _are_wanted.wait(_HEAD_START_SECONDS)
    try:
        import_module("credal_lab.features.explorer.explorer")
        import_module("credal_lab.server.frames")
        import_module("credal_lab.features.course.folder").served()  # Links may name its tables.
    finally:
        LIBRARIES_LOADED.set()
    from sklearn.exceptions import ConvergenceWarning

    from credal_lab.server.warm_up import use_every_kernel, warm_up
    from credal_lab.sessions.sessions import WORKERS
    from evcore.errors import FitWarning

    # The pages show these themselves.
    for category in (FitWarning, ConvergenceWarning):
        warnings.simplefilter("ignore", category)
    warm_up()
    # The libraries' millions of objects are here to stay: spare the collector from visiting them.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if scheduler := os.environ.get("EVCORE_DASK_SCHEDULER"):
        _CLIENTS.append(import_module("dask.distributed").Client(scheduler))
    WORKERS.start(limit("WORKERS"), use_every_kernel, on_dask=bool(scheduler))


async def _keep_sweeping() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        if LIBRARIES_LOADED.is_set():
            try:
                await asyncio.to_thread(import_module("credal_lab.sessions.sessions").BROWSERS.sweep)
            except Exception:  # Were the sweep to end, no upload would ever expire.
                logging.getLogger("evcore").exception("The sweep of sessions failed, and will be tried again")


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    runtime.keep_uploads_in_memory(limit("MAX_FILE_MB"))
    middleware.restrict_hosts()
    use_one_thread_a_product()
    runtime.LOOPS.append(asyncio.get_running_loop())
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
    sweeping = asyncio.create_task(_keep_sweeping())
    yield
    sweeping.cancel()


def wait_for_libraries() -> None:
    if runtime.LOOPS:
        _are_wanted.set()
        LIBRARIES_LOADED.wait()


def show_internal_error(error: Exception) -> bool:
    logging.getLogger("evcore").error("Unexpected error", exc_info=error)
    st.error(
        "Credal Lab hit a fault of its own and could not draw this. Your data and settings are kept. "
        "Try another setting or view; the server's log has the details."
    )
    return True
