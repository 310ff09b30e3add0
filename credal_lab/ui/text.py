"""The one place where text, which may come from a user's file, is made safe for the page."""

import html
import re

import streamlit as st

from credal_lab.wording.glossary import TERMS

# Streamlit turns these into icons, links or arrows even when they are escaped; an invisible joiner stops it.
_REWRITTEN = re.compile(r":(?=\w[\w/+-]*:|//)|www(?=\.)|@|[<>~-](?=[-=>])")
# Only what Markdown acts on is escaped, since screen readers are given a label with its backslashes.
_ACTIVE = re.compile(r"[\\`*\[\]<$~|&]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# What stands in quotation marks is a name from the user's table.
_TERM = re.compile(rf"“[^”]*”|\b({'|'.join(sorted(TERMS, key=len, reverse=True))})\b", re.IGNORECASE)


def literal(text: str) -> str:
    """Text that Markdown shows as typed."""
    return _ACTIVE.sub(r"\\\g<0>", _REWRITTEN.sub("\\g<0>\u2060", " ".join(text.split())))


def paragraph(text: str, style: str = "sentence", explains: bool = False) -> None:
    """`style` is "sentence", "trust", "aside" or "readout". explains: terms show their meaning."""
    safe = html.escape(text)
    st.html(f'<p class="{style}">{_with_meanings(safe) if explains else safe}</p>')


def _with_meanings(safe: str) -> str:
    explained: set[str] = set()

    def marked(found: re.Match[str]) -> str:
        meaning = found[1] and TERMS[found[1].lower()]
        if not meaning or meaning in explained:
            return found[0]
        explained.add(meaning)
        opening = f'<span class="term" tabindex="0" role="term" aria-description="{html.escape(meaning)}">'
        return f"{opening}{found[0]}</span>"

    return _TERM.sub(marked, safe)


def aside(*parts: str) -> None:
    if text := " ".join(part for part in parts if part).strip():
        paragraph(text, "aside")
