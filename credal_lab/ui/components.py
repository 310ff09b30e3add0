"""The scripts and styles in assets/, and the addresses that they ask for."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

import streamlit as st

from credal_lab.paths import ASSETS

# Relative to the page, so that it is found behind a proxy that adds a prefix.
PLOTLY_PATH = f"credal/plotly-{version('plotly')}.min.js"
FRAME_PATH = "credal/frame"
BACKUP_PATH = "credal/backup"
_SCRIPT_PARTS = {"chart": ("phone", "sketch", "follow"), "tab": ("backup", "typing", "outages")}


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def component(name: str) -> Any:
    """Its script is in assets/, with its markup if it has anything to show."""
    script = "".join(asset(f"{part}.js") for part in (*_SCRIPT_PARTS.get(name, ()), name))
    html = asset(f"{name}.html") if name in ("chart", "columns", "home", "slide") else None
    css = asset("home.css") if name == "home" else None
    return st.components.v2.component(f"credal_{name}", html=html, css=css, js=script, isolate_styles=False)


def apply_style(title: str) -> None:
    icon = asset("icon.svg")
    st.set_page_config(
        page_title=f"{title} · Credal Lab", page_icon=icon, layout="wide", initial_sidebar_state=290
    )
    st.logo(icon)
    st.html(_style())


@cache
def _style() -> str:
    """On one line, and without comments: Streamlit goes through every line at each run."""
    rules = re.sub(r"/\*.*?\*/", "", asset("style.css"), flags=re.DOTALL)
    return f"<style>{' '.join(rules.split())}</style>"
