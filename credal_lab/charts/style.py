"""Colours, markers, and the one place where users' text is made safe for Plotly."""

import html
from typing import Any

import numpy as np

from evcore._utils.types import Array

# Okabe and Ito's six, then four that lie as far from them and from each other, for colour-blind readers too.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#885522",
    "#99DDAA",
    "#7711FF",
    "#BB2299",
)
MARKERS = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "pentagon",
    "bowtie",
    "triangle-right",
    "hourglass",
)
LEANING_OPACITY = 0.35
IGNORANCE = "#7D8590"
CONFLICT = "#D6275B"
SEVERAL = "#8A63D2"
_SET_COLOURS = (SEVERAL, "#A6611A", "#C2419A", "#5B6FD6", "#6F8A1E", "#1B8A9E", "#B5654F")
# The app swaps these two for the colours of the viewer's theme.
INK = "#1F2430"
PAPER = "#FFFFFE"
# On a dark page the first class would sink, and the second look the commoner.
IN_THE_DARK = {PALETTE[0]: "#1E93E0"}
GRID = "rgba(128,128,128,0.18)"
# Hover text without an exponent: 108,400, not 1.084e+5.
HOVER_X = "%{x:,.4~r}"
HOVER_Y = "%{y:,.4~r}"


def plain(text: Any) -> str:
    """Text that Plotly shows as typed, in labels and in hover templates."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def short(text: Any, length: int = 34) -> str:
    """Safe text, cut to fit a legend or an axis."""
    whole = str(text)
    return plain(whole if len(whole) <= length else whole[: length - 1] + "…")


def colour(k: int) -> str:
    return PALETTE[k % len(PALETTE)]


def marker(k: int) -> str:
    """Each round of the colours shifts the markers, so that a pair repeats only after 100 classes."""
    return MARKERS[(k + k // len(PALETTE)) % len(MARKERS)]


def rgb(hex_colour: str) -> Array:
    return np.array([int(hex_colour[i : i + 2], 16) for i in (1, 3, 5)])


def faded(hex_colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*rgb(hex_colour), opacity)


def set_number(members: Array) -> int:
    """Tells sets of several classes apart, for their colour and marker. The first pairs get 0, 1, 2, …"""
    chosen = np.flatnonzero(members)
    return int(chosen[-1] * (chosen[-1] - 1) // 2 + chosen[0] + 6 * (len(chosen) - 2) + chosen[1:-1].sum())


def set_colour(members: Array) -> str:
    """A class's own colour; grey for Ω, red for ∅, and for other sets colours that no class has."""
    size = int(members.sum())
    if size == 1:
        return colour(int(members.argmax()))
    if size in (0, len(members)):
        return IGNORANCE if size else CONFLICT
    return _SET_COLOURS[set_number(members) % len(_SET_COLOURS)]
