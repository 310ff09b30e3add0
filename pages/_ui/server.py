"""What belongs to the server, not to one user. Light to import, so that the first page paints at once."""

import gc
import logging
import os
import threading
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module, resources
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.responses import FileResponse
from starlette.routing import Route

ASSETS = Path(__file__).parent / "assets"
_home_ready, _all_ready = threading.Event(), threading.Event()


@cache
def plotly_path() -> str:
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"{'/' * bool(base)}{base}/credal/plotly-{version('plotly')}.min.js"


def routes() -> list[Route]:
    """Serve the plotly.js that the plotly package ships, so that nothing comes from the internet."""
    script = str(resources.files("plotly") / "package_data" / "plotly.min.js")
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return [
        Route(
            plotly_path(), lambda request: FileResponse(script, media_type="text/javascript", headers=forever)
        )
    ]


def _warm_up() -> None:
    """Import in one thread, since two that import SciPy at once can trip each other; then compile."""
    try:
        import_module("evcore.teaching.patients")
        _home_ready.set()
        import_module("pages._ui.explorer")
    finally:
        _home_ready.set()
        _all_ready.set()
    from sklearn.exceptions import ConvergenceWarning

    from evcore._warm_up import warm_up
    from evcore.errors import FitWarning

    # The pages show these themselves.
    for category in (FitWarning, ConvergenceWarning):
        warnings.simplefilter("ignore", category)
    warm_up()
    # The libraries' millions of objects are here to stay: spare the collector from visiting them.
    gc.freeze()


@cache
def _start() -> None:
    # Users already run side by side; threads inside each small matrix product would only spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    _start()
    yield


def wait_for_libraries(home_only: bool = False) -> None:
    _start()
    (_home_ready if home_only else _all_ready).wait()


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def dress(title: str) -> None:
    icon = asset("icon.svg")
    st.set_page_config(
        page_title=f"{title} · Credal Lab", page_icon=icon, layout="wide", initial_sidebar_state=290
    )
    st.logo(icon)
    st.html(f"<style>{asset('style.css')}</style>")


def apologise(error: Exception) -> bool:
    logging.getLogger("evcore").error("Unexpected error", exc_info=error)
    st.error(
        "Credal Lab hit a fault of its own and could not draw this. Your data and settings are kept. "
        "Try another setting or view; the server's log has the details."
    )
    return True
