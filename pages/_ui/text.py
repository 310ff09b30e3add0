"""The one place where text, which may come from a user's file, is made safe for the page."""

import html
import re

import streamlit as st

# Streamlit turns these into icons, links or arrows even when they are escaped; an invisible joiner stops it.
_REWRITTEN = re.compile(r":(?=\w[\w/+-]*:|//)|www(?=\.)|@|[<>~-](?=[-=>])")
# Only what Markdown acts on is escaped, since screen readers are given a label with its backslashes.
_ACTIVE = re.compile(r"[\\`*\[\]<$~|&]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def literal(text: str) -> str:
    """Text that Markdown shows as typed."""
    return _ACTIVE.sub(r"\\\g<0>", _REWRITTEN.sub("\\g<0>\u2060", " ".join(text.split())))


def paragraph(text: str, style: str = "sentence") -> None:
    """`style` is "sentence", "trust", "aside" or "readout"."""
    st.html(f'<p class="{style}">{html.escape(text)}</p>')


def aside(*parts: str) -> None:
    if text := " ".join(part for part in parts if part).strip():
        paragraph(text, "aside")
