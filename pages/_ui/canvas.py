"""Drawing and generating points on the Data page."""

from evcore.analysis.drawing import canvas_picture
from evcore.analysis.settings import Choice
from evcore.analysis.source import GENERATED, ask_generated, drawing
from evcore.data.generators import CLASS_NAMES, with_point, without_point
from pages._ui import pictures
from pages._ui.page import Page
from pages._ui.state import DRAWN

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

    def change(frame: object) -> None:
        space.drawn, space.choice = drawing(frame), DRAWN

    if space.drawn and space.choice == DRAWN:
        source = space.drawn
        ui.main.button("Back to generated points", on_click=setattr, args=(space, "choice", GENERATED))
    else:
        ui.link["data"] = [GENERATED]
        source = ask_generated(ui.form("columns"))
        if space.drawn:
            ui.main.button("Back to your drawing", on_click=setattr, args=(space, "choice", DRAWN))
    frame = source.table.frame
    ui.main.button("Start from a blank canvas", on_click=change, args=(frame.iloc[:0],))

    def click(x: float, y: float, position: int | None) -> None:
        change(
            without_point(frame, x, y)
            if pen == "remove"
            else with_point(frame, x, y, None if pen == "none" else pen)
        )

    pictures.show(ui, canvas_picture(source), on_click=click)
