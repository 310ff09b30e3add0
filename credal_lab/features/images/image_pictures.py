"""Pictures of a segmented image."""

import base64
import math
from collections.abc import Sequence

import numpy as np

from credal_lab.analysis.plane_choice import plane_of
from credal_lab.analysis.view import Picture
from credal_lab.charts.figure import Panels, Spec
from credal_lab.charts.style import CONFLICT, SEVERAL, colour, rgb, set_colour, short
from credal_lab.features.images.segmentation import VIEWS, Segmentation, png, where
from credal_lab.views.drawing import data_dots
from credal_lab.wording.clusters import counts_line
from evcore._utils.types import Array

_SHOWN_SIDE = 600
_DRAWN_PIXELS = 3000
_TINT = 0.9


def _panels(pictures: Sequence[tuple[str, Array]], legend: Sequence[tuple[str, str]] = ()) -> Spec:
    """Titled RGB pictures side by side, with a legend of (name, colour) pairs."""
    panels = Panels([title for title, _ in pictures], columns=min(len(pictures), 4), linked=True)
    for panel, (_, pixels) in enumerate(pictures):
        source = "data:image/png;base64," + base64.b64encode(png(pixels)).decode()
        panels.add({"type": "image", "source": source, "hoverinfo": "skip"}, panel)
    for name, tint in legend:
        swatch = {"marker": {"color": tint, "symbol": "square", "size": 12}, "name": short(name)}
        panels.add({"type": "scatter", "mode": "markers", "x": [None], "y": [None], **swatch})
    height, width = pictures[0][1].shape[:2]
    panels.axis("x", visible=False, range=[-0.5, width - 0.5], constrain="domain")
    panels.axis("y", visible=False, range=[height - 0.5, -0.5], constrain="domain", constraintoward="top")
    row_height = int(np.clip(800 / panels.columns * height / width, 150, 420)) + 40
    return panels.spec(
        margin={"l": 4, "r": 4, "t": 28, "b": 4}, height=row_height * panels.layout["grid"]["rows"]
    )


def _display(pixels: Array) -> Array:
    """RGB bytes, stretched so that a few extreme pixels do not darken the rest."""
    low, high = np.quantile(pixels, [0.001, 0.999])
    stretched = np.clip((pixels - low) / (high - low or 1), 0, 1) * 255
    return np.broadcast_to(stretched, (*pixels.shape[:2], 3)).astype(np.uint8)


class _Canvas:
    """The segmentation at a size that suits the screen."""

    def __init__(self, segmentation: Segmentation) -> None:
        self.segmentation = segmentation
        self.stride = math.ceil(max(segmentation.inside.shape) / _SHOWN_SIDE)
        self.pixels = segmentation.channels.pixels[:: self.stride, :: self.stride]
        self.winners = segmentation.winners[:: self.stride, :: self.stride]
        self.sizes = segmentation.focal.sum(axis=1)
        self._grey = _display(self.pixels.mean(axis=2, keepdims=True))

    def _tinted(self, tints: Array, strength: Array, brightness: float = 0.75) -> Array:
        share = strength[..., None]
        return (brightness * self._grey * (1 - share) + tints * share).astype(np.uint8)

    def overlay(self, chosen: Array, tint: str) -> Array:
        return self._tinted(rgb(tint), _TINT * chosen)

    def originals(self) -> list[tuple[str, Array]]:
        channels = self.segmentation.channels
        if channels.is_colour:
            return [("The image", _display(self.pixels))]
        return [(name, _display(self.pixels[:, :, [j]])) for j, name in enumerate(channels.names)]

    def segments(self) -> Spec:
        focal = self.segmentation.focal
        tints = np.array([rgb(set_colour(members) if members.sum() < 2 else "#FFFFFF") for members in focal])
        pictures = [
            self.originals()[0],
            ("Clusters", self._tinted(tints[self.winners], _TINT * (self.winners >= 0))),
            ("Between clusters", self.overlay(where(self.sizes > 1, self.winners), SEVERAL)),
        ]
        legend = [(title, colour(k)) for k, title in enumerate(self.segmentation.result.titles)]
        return _panels(pictures, [*legend, ("between clusters", SEVERAL), ("outlier", CONFLICT)])

    def plausibilities(self) -> Spec:
        titles = self.segmentation.result.titles
        inside = self.winners >= 0
        contour = np.zeros((*inside.shape, len(titles)))
        if inside.any():
            contour[inside] = self.segmentation.masses_of(self.pixels[inside]).contour()
        pictures = [self._tinted(rgb(colour(k)), contour[:, :, k], 0.3) for k in range(len(titles))]
        return _panels(
            [(f"Plausibility of {title}", each) for title, each in zip(titles, pictures, strict=True)]
        )

    def approximations(self, view: str) -> Spec:
        pictures = []
        for k, title in enumerate(self.segmentation.result.titles):
            chosen = where(self.segmentation.focal[:, k], self.winners)
            if view == "lower":
                chosen &= self.segmentation.is_sure[:: self.stride, :: self.stride]
            pictures.append((f"{VIEWS[view]} {title}", self.overlay(chosen, colour(k))))
        return _panels(pictures)


def draw(segmentation: Segmentation, view: str) -> Picture:
    result = segmentation.result
    sizes = segmentation.focal.sum(axis=1, dtype=np.uint8)[segmentation.winners[segmentation.inside]]
    n_leaning = (sizes == 1).sum() - segmentation.is_sure.sum()
    counts = counts_line(result, sizes, n_leaning, "pixel")
    if view == "levels":
        plane = plane_of(result)
        dots, _ = data_dots(plane, result, _DRAWN_PIXELS)
        sentence = f"Each marker is a pixel, placed by its grey levels. {counts}"
        return Picture(plane.panels([""]).add(dots).spec(), sentence, ("A sample of the pixels is drawn.",))

    canvas = _Canvas(segmentation)
    if view == "images":
        figure = _panels(canvas.originals())
        sentence = "These are the images as read. Each pixel is one row, with one feature for each channel."
    elif view == "segments":
        figure = canvas.segments()
        sentence = f"{counts} In the middle picture, pixels between clusters are white."
    elif view == "plausibility":
        figure = canvas.plausibilities()
        sentence = "The stronger the colour, the less speaks against a pixel being in that cluster."
    else:
        figure = canvas.approximations(view)
        meaning = f"The coloured pixels are {VIEWS[view].lower()} each cluster: its {view} approximation."
        sentence = f"{meaning} {counts}" if view == "upper" or segmentation.is_sure.any() else counts
    shrunk = f"Shown at 1/{canvas.stride} of full size; the masks download at full size."
    return Picture(figure, sentence, (shrunk if canvas.stride > 1 else "", *segmentation.channels.notes))
