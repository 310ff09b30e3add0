"""The canvas on which points are drawn, with the decision map that they give."""

import numpy as np

from evcore.analysis.analysis import from_link
from evcore.analysis.plane import ask_plane
from evcore.analysis.settings import Form
from evcore.analysis.source import Source
from evcore.analysis.verdicts import Decision
from evcore.analysis.views.base import Picture, class_dots
from evcore.analysis.views.maps import add_decisions
from evcore.data.generators import CANVAS
from evcore.data.preparation import prepare
from evcore.data.reading.table import counted
from evcore.viz.figure import Panels


def canvas_picture(source: Source) -> Picture:
    frame = source.table.frame
    panels = Panels().axis("x", "x", range=[-CANVAS, CANVAS]).axis("y", "y", range=[-CANVAS, CANVAS])
    sentence = f"{counted(len(frame), 'point')}. Click to add or remove one; with two classes, a map appears."
    if len(frame):
        data = prepare(frame, ["x", "y"], "class", scale=False)
        plane = ask_plane(Form(), data, prefer_features=True).within(-CANVAS, CANVAS)
        if len(data.classes) > 1:
            add_decisions(panels, 0, from_link("classify", {}, source).result, plane, Decision())
            sentence = (
                f"{counted(len(frame), 'point')}, over the classes that their neighbours suggest. "
                "Click to add or remove one, and the map follows."
            )
        panels.add(
            [
                dots | {"mode": "markers"}
                for dots in class_dots(plane, data.codes, data.classes, np.arange(len(frame)))
            ]
        )
    # An empty chart has no axes to click in.
    return Picture(panels.add({"type": "scatter", "x": [None], "y": [None]}).spec(height=500), sentence)
