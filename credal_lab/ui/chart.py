"""The chart component. `st.plotly_chart` remounts on every change, and cannot report a click on a map."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from credal_lab.charts.figure import Spec, portable
from credal_lab.charts.style import IN_THE_DARK, INK, PAPER
from credal_lab.ui.components import FRAME_PATH, PLOTLY_PATH, component
from evcore._utils.types import Array

OnClick = Callable[[float, float, int | None], None]


@dataclass(frozen=True)
class Handling:
    """What a page's main chart does beyond showing its figure. It also fills the window.

    on_click gets x, y and the position of any row that was hit; on_lasso, those of the rows enclosed,
    which rows_within finds from the lasso's corners.
    lasso_first: a drag encloses rows, and does not zoom. step, sliders: for following a drag.
    """

    on_click: OnClick | None = None
    on_lasso: Callable[[list[int]], None] | None = None
    rows_within: Callable[[Array], Array] | None = None
    lasso_first: bool = False
    step: str = ""
    sliders: Mapping[str, Any] = field(default_factory=dict)


def chart(
    figure: Spec,
    description: str,
    key: str = "chart",
    scene: str = "",
    handling: Handling | None = None,
    large: bool = False,
) -> None:
    """The zoom lasts as long as `scene`."""
    on_click = handling.on_click if handling else None
    on_lasso = handling.on_lasso if handling else None
    rows_within = handling.rows_within if handling else None

    def clicked() -> None:
        if on_click and (click := st.session_state[key].get("click")):
            on_click(click["x"], click["y"], click["position"])

    def enclosed() -> None:
        outline = st.session_state[key].get("lasso")
        if on_lasso and rows_within and outline and len(positions := rows_within(np.array(outline, float))):
            on_lasso(positions.tolist())

    data = {
        "lasso": handling and on_lasso and ("first" if handling.lasso_first else "offered"),
        "fills": handling is not None,
        "follow": handling
        and handling.step
        and {"path": FRAME_PATH, "step": handling.step, "sliders": handling.sliders},
        "description": description,
        "scene": scene,
        "clickable": on_click is not None,
        "large": large,
        "plotly": PLOTLY_PATH,
        "ink": INK,
        "paper": PAPER,
        "inTheDark": IN_THE_DARK,
    }
    # Two lines of JSON, as bytes: Streamlit would otherwise encode and hash the figure twice more.
    lines = (json.dumps(part, allow_nan=False, separators=(",", ":")) for part in (data, portable(figure)))
    component("chart")(
        key=key, data="\n".join(lines).encode(), on_click_change=clicked, on_lasso_change=enclosed
    )
