"""ECM on the pixels of an image."""

import io
import zipfile
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evcore._cache import digest, remembered
from evcore._progress import report
from evcore._types import Array
from evcore.analysis.methods.clusterers import CLUSTERERS
from evcore.analysis.plane import ask_plane
from evcore.analysis.result import Result, ask_titles, fit
from evcore.analysis.settings import Choice, Form, Number
from evcore.analysis.verdicts import Verdicts, status_sentence, statuses
from evcore.analysis.views.base import Picture, prototypes, sample, status_dots
from evcore.belief.masses import Masses
from evcore.cluster.summary import heaviest_sets
from evcore.data.examples import BRAIN_IMAGES, FOLDER
from evcore.data.images import Channels, read_images
from evcore.data.preparation import Prepared, prepare
from evcore.errors import InputError
from evcore.viz import maps
from evcore.viz.style import CONFLICT, SEVERAL, colour, rgb, set_colour

MAX_CLUSTERS = 8
VIEWS = {
    "segments": "Segments",
    "lower": "Surely in",
    "upper": "Possibly in",
    "plausibility": "Plausibility",
    "levels": "Grey-level space",
    "images": "The images",
}
_FITTED_PIXELS, _BLOCK, _SHOWN_SIDE = 20_000, 100_000, 600
_DRAWN_PIXELS, _BACKGROUND = 3000, -1


@remembered
def brain() -> Channels:
    return read_images({name: (FOLDER / file).read_bytes() for name, file in BRAIN_IMAGES.items()})


@dataclass(frozen=True, eq=False)
class Segmentation:
    """ECM is fitted on a sample of the pixels inside; every pixel then gets masses from its prototypes."""

    channels: Channels
    inside: Array
    result: Result

    @cached_property
    def digest(self) -> str:
        return digest(self.channels, self.inside, self.result)

    @property
    def focal(self) -> Array:
        return self.result.model.masses_.focal

    @property
    def winners(self) -> Array:
        """(height, width): the focal set of greatest mass, or −1 in the background."""
        return _winners(self)

    def masses_of(self, pixels: Array) -> Masses:
        return self.result.model.predict_mass(self.result.data.encoder.from_units(pixels.astype(float)))

    def where(self, chosen_sets: Array) -> Array:
        return np.append(chosen_sets, False)[self.winners]

    def masks(self) -> dict[str, Array]:
        sizes = self.focal.sum(axis=1)
        masks = {"ambiguous": self.where(sizes > 1), "outliers": self.where(sizes == 0)}
        for k, holds in enumerate(self.focal.T, 1):
            masks |= {
                f"cluster_{k}_lower": self.where(holds & (sizes == 1)),
                f"cluster_{k}_upper": self.where(holds),
            }
        return masks

    def masks_zip(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, mask in self.masks().items():
                archive.writestr(f"{name}.png", maps.png(mask.astype(np.uint8) * 255))
        return buffer.getvalue()


@remembered
def _winners(segmentation: Segmentation) -> Array:
    pixels = segmentation.channels.pixels[segmentation.inside]
    found = np.empty(len(pixels), dtype=np.int16)
    for start in range(0, len(pixels), _BLOCK):
        report("Labelling the pixels", start / len(pixels))
        found[start : start + _BLOCK] = heaviest_sets(segmentation.masses_of(pixels[start : start + _BLOCK]))
    winners = np.full(segmentation.inside.shape, _BACKGROUND, dtype=np.int16)
    winners[segmentation.inside] = found
    return winners


@remembered
def _sampled(channels: Channels, inside: Array) -> Prepared:
    pixels = channels.pixels[inside]
    chosen = np.sort(
        np.random.default_rng(0).choice(len(pixels), min(len(pixels), _FITTED_PIXELS), replace=False)
    )
    # Separate images have unrelated grey scales; the channels of one colour image share theirs.
    return prepare(
        pd.DataFrame(pixels[chosen].astype(float), columns=channels.names),
        channels.names,
        scale=not channels.is_colour,
    )


@remembered
def _brightness(channels: Channels) -> Array:
    """Each pixel's brightest channel, in percent of that channel's range."""
    layers = np.moveaxis(channels.pixels, 2, 0)
    shares = (
        (layer.astype(np.float32) - layer.min()) / (float(layer.max()) - float(layer.min()) or 1)
        for layer in layers
    )
    return np.maximum.reduce([np.ceil(100 * share).astype(np.uint8) for share in shares])


def ask_segmentation(form: Form, channels: Channels, mask: Array | None = None) -> Segmentation:
    help_ = "Pixels darker than this in every image, in percent of its range, are left out. 0 keeps them all."
    threshold = form.ask(Number("background", "Background below (%)", help_, 0, 0, 60))
    inside = (_brightness(channels) >= threshold) & (True if mask is None else mask)
    if not inside.any():
        raise InputError(
            "No pixel is left. Lower the background threshold, or check that the mask is not all black."
        )
    data = _sampled(channels, inside)
    estimator = CLUSTERERS["ecm"].build(form, data)
    if estimator.n_clusters > MAX_CLUSTERS:
        raise InputError(f"An image can be split into at most {MAX_CLUSTERS} clusters. Ask for fewer.")
    return Segmentation(channels, inside, ask_titles(form, fit(estimator, data), data))


def _display(pixels: Array) -> Array:
    """RGB bytes, stretched so that a few extreme pixels do not darken the rest."""
    low, high = np.quantile(pixels, [0.001, 0.999])
    stretched = np.clip((pixels - low) / (high - low or 1), 0, 1) * 255
    return np.broadcast_to(stretched, (*pixels.shape[:2], 3)).astype(np.uint8)


def _tinted(base: Array, tints: Array, strength: Array) -> Array:
    return (base * (1 - strength[..., None]) + tints * strength[..., None]).astype(np.uint8)


def ask_image_view(form: Form) -> str:
    with form.quietly():
        return form.ask(Choice("view", "View", "What the picture shows.", "segments", VIEWS))


def draw(form: Form, segmentation: Segmentation, view: str) -> Picture:
    result, focal, channels = segmentation.result, segmentation.focal, segmentation.channels
    counted = segmentation.winners[segmentation.inside]
    sentence = status_sentence(Verdicts(counted, focal, [], []), "pixels")
    if view == "levels":
        plane = ask_plane(form, result.data, prefer_features=True)
        dots = status_dots(plane, statuses(result), sample(len(plane.xy), _DRAWN_PIXELS))
        panels = plane.panels([""]).add(dots + prototypes(plane, result))
        return Picture(
            panels.spec(),
            f"Each marker is a pixel, placed by its grey levels. {sentence}",
            ("A sample of the pixels is drawn.",),
        )

    stride = -(-max(segmentation.inside.shape) // _SHOWN_SIDE)
    pixels, winners = channels.pixels[::stride, ::stride], segmentation.winners[::stride, ::stride]
    originals = (
        [_display(pixels)]
        if channels.is_colour
        else [_display(pixels[:, :, [j]]) for j in range(pixels.shape[2])]
    )
    base, sizes, legend = _display(pixels.mean(axis=2, keepdims=True)) * 0.75, focal.sum(axis=1), []

    def overlay(chosen_sets: Array, tint: str) -> Array:
        return _tinted(base, rgb(tint), 0.9 * np.append(chosen_sets, False)[winners])

    if view == "images":
        titles, pictures = ["The image"] if channels.is_colour else list(channels.names), originals
        sentence = "These are the images as read. Each pixel is one row, with one feature for each channel."
    elif view == "segments":
        tints = np.array(
            [rgb(set_colour(row) if size < 2 else "#FFFFFF") for row, size in zip(focal, sizes, strict=True)]
            + [[0, 0, 0]]
        )
        titles = [
            "The image" if channels.is_colour else channels.names[0],
            "Clusters (white: ambiguous)",
            "Ambiguous pixels",
        ]
        pictures = [
            originals[0],
            _tinted(base, tints[winners], 0.9 * (winners >= 0)),
            overlay(sizes > 1, SEVERAL),
        ]
        legend = [(title, colour(k)) for k, title in enumerate(result.titles)] + [
            ("between clusters", SEVERAL),
            ("outlier", CONFLICT),
        ]
    elif view == "plausibility":
        contour = np.zeros((*winners.shape, len(result.titles)))
        contour[winners >= 0] = (
            segmentation.masses_of(pixels[winners >= 0]).contour() if (winners >= 0).any() else 0
        )
        titles = [f"Plausibility of {title}" for title in result.titles]
        pictures = [_tinted(base * 0.4, rgb(colour(k)), contour[:, :, k]) for k in range(len(titles))]
        sentence = "The stronger the colour, the less speaks against a pixel being in that cluster."
    else:
        titles = [f"{VIEWS[view]} {title}" for title in result.titles]
        pictures = [
            overlay(holds & ((sizes == 1) | (view == "upper")), colour(k)) for k, holds in enumerate(focal.T)
        ]
        sentence = (
            f"The coloured pixels are {VIEWS[view].lower()} each cluster: "
            f"its {view} approximation. {sentence}"
        )
    note = f"Shown at 1/{stride} of full size; the masks download at full size." * (stride > 1)
    return Picture(maps.image_panels(titles, pictures, legend), sentence, (note, *channels.notes))
