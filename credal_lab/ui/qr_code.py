"""A QR code of the page's address, for an audience's phones."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit, urlunsplit

import segno
import streamlit as st

from credal_lab.sessions import runtime
from credal_lab.settings.values import Texts
from credal_lab.ui.text import aside

# Beyond this, the code's squares are too small to read across a room.
_LONGEST = 220
_EVERY_INTERFACE = ("", "0.0.0.0", "::")


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback or host in _EVERY_INTERFACE
    except ValueError:
        return host.rpartition(".")[2] in ("localhost", "")


def address_for_others(url: str, listening_on: str, query: Mapping[str, Texts]) -> str | None:
    """The page at `url` as other machines find it; None if they cannot."""
    address = urlsplit(url)
    if _is_this_machine(address.hostname or ""):
        host = runtime.network_address() if listening_on in _EVERY_INTERFACE else listening_on
        if not host or _is_this_machine(host):
            return None
        host = f"[{host}]" if ":" in host else host
        netloc = f"{host}:{address.port}" if address.port else host
    else:
        netloc = address.netloc.rpartition("@")[2]
    whole = urlunsplit((address.scheme, netloc, address.path, urlencode(query, doseq=True), ""))
    return whole if len(whole) <= _LONGEST else whole.partition("?")[0]


def show_code(query: Mapping[str, Texts]) -> None:
    address = address_for_others(st.context.url or "", st.get_option("server.address") or "", query)
    if address and st.context.url:
        picture = segno.make_qr(address, error="l").png_data_uri(scale=8, border=3)
        st.image(picture, width="stretch", alt="A QR code of this page's address")
        aside(address.partition("?")[0])
