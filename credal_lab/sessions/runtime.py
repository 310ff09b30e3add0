"""What the app needs of the running Streamlit server."""

import asyncio

from streamlit.runtime import Runtime

COOKIE = "credal_browser"
LOOPS: list[asyncio.AbstractEventLoop] = []


def close_session(session: str) -> None:
    """Streamlit allows this only on its event loop."""
    for loop in LOOPS:
        loop.call_soon_threadsafe(Runtime.instance().close_session, session)
