"""What every request passes: the check of its host name, and the browser's cookie."""

import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from credal_lab.sessions import runtime

_LOOPBACK = ["localhost", "127.0.0.1", "::1"]
_OTHER_HOST = (
    "Credal Lab does not answer under this host name. "
    "To allow it, start the app with --allow-host NAME, or set STREAMLIT_SERVER_ALLOWED_HOSTS."
)


def restrict_hosts() -> None:
    """Any web site can point its own name at this machine, and so reach a server that listens only here."""
    address = st.get_option("server.address") or ""
    named = list(st.get_option("server.allowedHosts"))
    if named or address in _LOOPBACK or address.startswith("127."):
        runtime.allow_hosts([*named, *_LOOPBACK, address])


def check_host(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "http" and not runtime.is_host_allowed(
            HTTPConnection(scope).headers.get("host")
        )
        await (PlainTextResponse(_OTHER_HOST, 403) if is_refused else app)(scope, receive, send)

    return serve


def set_cookie(app: ASGIApp) -> ASGIApp:
    """Gives each browser a random name, by which a reload finds its work and no other browser can."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] in (200, 304):
                MutableHeaders(scope=message).append("Set-Cookie", _cookie(HTTPConnection(scope)))
            await send(message)

        is_new = scope["type"] == "http" and _is_first_page(HTTPConnection(scope))
        await app(scope, receive, send_with_cookie if is_new else send)

    return serve


def _is_first_page(request: HTTPConnection) -> bool:
    return runtime.COOKIE not in request.cookies and "text/html" in request.headers.get("accept", "")


def _cookie(request: HTTPConnection) -> str:
    """With no Path, the browser takes the page's folder: the prefix, even if a proxy strips it."""
    headers = request.headers
    cookie = f"{runtime.COOKIE}={secrets.token_urlsafe()}; HttpOnly"
    # Browsers send these two over HTTPS and on loopback only, which is also where they take such a cookie.
    if headers.get("sec-fetch-dest") == "iframe" and headers.get("sec-fetch-site") == "cross-site":
        return f"{cookie}; SameSite=None; Secure; Partitioned"
    is_https = headers.get("x-forwarded-proto", request.scope["scheme"]).startswith("https")
    return f"{cookie}; SameSite=Lax{'; Secure' if is_https else ''}"
