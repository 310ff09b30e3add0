"""The canvas on which points are drawn, with the decision map that they give."""

import numpy as np

from credal_lab.analysis.plane import plane_without_a_model
from credal_lab.analysis.view import Picture
from credal_lab.charts.figure import Panels
from credal_lab.files.reading.table import counted
from credal_lab.inputs.columns import columns_of
from credal_lab.inputs.generators import CANVAS, CLASS_NAMES
from credal_lab.inputs.setup import set_up
from credal_lab.inputs.source import Source
from credal_lab.settings.controls import Choice
from credal_lab.tasks import from_link
from credal_lab.views.dots import class_dots
from credal_lab.views.maps import add_decisions

_PENS = {name: f"Add a point of class {name}" for name in CLASS_NAMES}
_PENS |= {"none": "Add a point without a class", "remove": "Remove a point"}
PEN = Choice("pen", "A click will", "What happens when you click in the picture.", default="A", options=_PENS)


def canvas_picture(source: Source) -> Picture:
    n_points = len(source.table.frame)
    panels = Panels().axis("x", "x", range=[-CANVAS, CANVAS]).axis("y", "y", range=[-CANVAS, CANVAS])
    sentence = f"{counted(n_points, 'point')}. Click to add or remove one; with two classes, a map appears."
    if n_points:
        setup = set_up(columns_of(source, {}))
        data = setup.data
        plane = plane_without_a_model(data, prefers_a_slice=True).within(-CANVAS, CANVAS)
        if len(data.classes) > 1:
            add_decisions(panels, 0, from_link("classify", {}, source), plane)
            sentence = (
                f"{counted(n_points, 'point')}, over the classes that their neighbours suggest. "
                "Click to add or remove one, and the map follows."
            )
        dots = class_dots(plane, data.codes, data.classes, np.arange(n_points))
        panels.add([trace | {"mode": "markers"} for trace in dots])
    # An empty chart has no axes to click in.
    panels.add({"type": "scatter", "x": [None], "y": [None]})
    return Picture(panels.spec(height=500), sentence)
