"""The chart component. `st.plotly_chart` remounts on every change, and cannot report a click on a map."""

import json
from collections.abc import Callable
from typing import Literal

import streamlit as st

from evcore.lab.charts.figure import Spec, portable
from evcore.lab.charts.style import INK, PAPER
from pages._ui.server import PLOTLY_PATH, component

OnClick = Callable[[float, float, int | None], None]
Downloads = Literal["whole", "without rows", "none"]


def chart(
    figure: Spec,
    description: str,
    key: str = "chart",
    scene: str = "",
    on_click: OnClick | None = None,
    large: bool = False,
    downloads: Downloads = "whole",
    on_lasso: Callable[[list[int]], None] | None = None,
) -> None:
    """The zoom lasts as long as `scene`. `on_click` gets x, y and the position of any row that was hit.

    With `on_lasso`, dragging encloses rows instead of zooming, and it gets their positions.
    """

    def clicked() -> None:
        if on_click and (click := st.session_state[key].get("click")):
            on_click(click["x"], click["y"], click["position"])

    def enclosed() -> None:
        if on_lasso and (positions := st.session_state[key].get("lasso")):
            on_lasso(positions)

    data = {
        "lasso": on_lasso is not None,
        "description": description,
        "scene": scene,
        "clickable": on_click is not None,
        "large": large,
        "downloads": downloads,
        "plotly": PLOTLY_PATH,
        "ink": INK,
        "paper": PAPER,
    }
    # Two lines of JSON, as bytes: Streamlit would otherwise encode and hash the figure twice more.
    lines = (json.dumps(part, allow_nan=False, separators=(",", ":")) for part in (data, portable(figure)))
    component("chart")(
        key=key, data="\n".join(lines).encode(), on_click_change=clicked, on_lasso_change=enclosed
    )
