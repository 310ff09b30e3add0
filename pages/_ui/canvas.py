"""Drawing and generating points on the Data page."""

import pandas as pd
import streamlit as st

from evcore.analysis.drawing import canvas_picture
from evcore.analysis.settings import Choice
from evcore.analysis.source import DRAWN, GENERATED, as_dots, named_source
from evcore.data.generators import CLASS_NAMES, with_point, without_point
from evcore.errors import InputError
from pages._ui import pictures
from pages._ui.page import Page

PENS = {name: f"Add a point of class {name}" for name in CLASS_NAMES} | {
    "none": "Add a point without a class",
    "remove": "Remove a point",
}


def canvas(ui: Page) -> None:
    space = ui.workspace
    if space.choice != DRAWN:
        space.choice = GENERATED
    pen = ui.form("pen", ui.main).ask(
        Choice("pen", "A click will", "What happens when you click in the picture.", "A", PENS)
    )

    def change(frame: pd.DataFrame) -> None:
        try:
            space.drawing["dots"], space.choice = [as_dots(frame)], DRAWN
        except InputError as error:
            st.toast(str(error))

    ui.link["data"] = [space.choice]
    frame = (source := named_source(space.choice, ui.form("columns"))).table.frame
    if space.choice == DRAWN:
        ui.main.button("Back to generated points", on_click=setattr, args=(space, "choice", GENERATED))
    elif "dots" in space.drawing:
        ui.main.button("Back to your drawing", on_click=setattr, args=(space, "choice", DRAWN))
    ui.main.button("Start from a blank canvas", on_click=change, args=(frame.iloc[:0],))

    def click(x: float, y: float, position: int | None) -> None:
        name = None if pen == "none" else pen
        change(without_point(frame, x, y) if pen == "remove" else with_point(frame, x, y, name))

    pictures.show(ui, canvas_picture(source), on_click=click)
