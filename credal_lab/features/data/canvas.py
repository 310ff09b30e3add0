"""Drawing and generating points on the Data page."""

from dataclasses import replace

import pandas as pd

from credal_lab.features.data.drawing import PEN, canvas_picture
from credal_lab.inputs.generators import with_point, without_point
from credal_lab.inputs.source import DOTS, DRAWN, GENERATED, SOURCE_CONTROLS, as_dots
from credal_lab.settings.context import Context
from credal_lab.ui import pictures
from credal_lab.ui.chart import Handling
from credal_lab.ui.page import Page
from credal_lab.ui.sources import checked_columns
from evcore.errors import InputError

# The scope that keeps a drawing which a newer one has replaced.
_EARLIER = "earlier drawing"


def canvas(ui: Page) -> None:
    if ui.workspace.choice != DRAWN:
        ui.amend(replace(ui.workspace, choice=GENERATED))
    is_drawn = ui.workspace.choice == DRAWN
    columns = ui.check(checked_columns(ui), [PEN])
    ui.show(columns, [PEN, *SOURCE_CONTROLS[ui.workspace.choice]])
    frame = columns.source.table.frame
    drawing = replace(ui.workspace, choice=DRAWN).columns("data")[DOTS]
    earlier = Context.of(given=ui.workspace.given(_EARLIER))[DOTS]

    def start_from(dots: str) -> None:
        workspace = ui.workspace.changed(_EARLIER, dots=drawing) if drawing else ui.workspace
        ui.change(replace(workspace, choice=DRAWN).changed("data", dots=dots))

    def redraw(points: pd.DataFrame) -> None:
        try:
            dots = as_dots(points)
        except InputError as error:
            ui.tell(str(error), is_refusal=True)
            return
        if is_drawn:
            ui.set(dots=dots)
        else:
            start_from(dots)

    def click(x: float, y: float, position: int | None) -> None:
        pen = columns[PEN]
        if pen == "remove":
            redraw(without_point(frame, x, y))
        else:
            redraw(with_point(frame, x, y, None if pen == "none" else pen))

    def choose(choice: str) -> None:
        ui.change(replace(ui.workspace, choice=choice))

    if is_drawn:
        ui.side.button("Back to generated points", on_click=choose, args=[GENERATED])
    elif drawing:
        ui.side.button("Back to your drawing", on_click=choose, args=[DRAWN])
    if earlier:
        ui.side.button("Back to your earlier drawing", on_click=start_from, args=[earlier])
    ui.side.button("Start from a blank canvas", on_click=start_from, args=[""])
    pictures.show(ui, canvas_picture(columns.source), handling=Handling(click))
