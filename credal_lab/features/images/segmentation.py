"""ECM on the pixels of an image."""

import io
import re
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from PIL import Image

from credal_lab.analysis.analysis import Clustering, analyse, is_clustering
from credal_lab.analysis.cluster_names import CLUSTER_NAMES
from credal_lab.analysis.clustering import SURE, sure_rows
from credal_lab.analysis.plane_choice import ACROSS, HOLD, PLANE, UP
from credal_lab.analysis.titles import usual_name
from credal_lab.examples import BRAIN_IMAGES
from credal_lab.files.images import Channels, read_images
from credal_lab.inputs.setup import Dataset, Setup
from credal_lab.inputs.source import Source
from credal_lab.methods._clustering import CLUSTERS, GUARDED_OUTSIDE_LECTURES, LECTURE
from credal_lab.methods.ecm import DELTA, diameter
from credal_lab.settings.common import rounded
from credal_lab.settings.context import Context, Declared
from credal_lab.settings.controls import Choice, Text, Whole
from credal_lab.settings.values import Settings
from credal_lab.tasks import CLUSTER
from evcore._utils.cache import cached_property, digest, remembered
from evcore._utils.kmeans import count_distinct
from evcore._utils.paths import DATASETS
from evcore._utils.progress import report
from evcore._utils.types import Array
from evcore.belief.masses import Masses
from evcore.cluster.ecm import ECM
from evcore.cluster.summary import heaviest_sets
from evcore.data.preparation import prepare
from evcore.data.table import Table
from evcore.errors import InputError

BRAIN = {"c": 4, "alpha": 2, "background": 12, "sure": 0}
VIEWS = {
    "segments": "Segments",
    "lower": "Surely in",
    "upper": "Possibly in",
    "plausibility": "Plausibility",
    "levels": "Grey-level space",
    "images": "The images",
}
_FITTED_PIXELS = 20_000
_BLOCK = 100_000
_NO_SET = -1

VIEW = Choice("view", "View", "What the picture shows.", default="segments", options=VIEWS, place="nowhere")
BACKGROUND = Whole(
    "background",
    "Background below (%)",
    "Pixels darker than this in every image, in percent of its range, are left out. 0 keeps them all.",
    default=0,
    low=0,
    high=60,
)
FILES = Text("files", "Images needed", "The names of the sender's images.", default="", place="nowhere")
MASK = Text("mask", "Mask needed", "The name of the sender's mask.", default="", place="nowhere")
_FEW_CLUSTERS = replace(CLUSTERS, help="How many kinds of pixel to look for.", high=8, allowed=(1, 8))
ECM_CONTROLS = [
    _FEW_CLUSTERS if each is CLUSTERS else each
    for each in CLUSTER.methods["ecm"].controls
    if each not in (LECTURE, GUARDED_OUTSIDE_LECTURES)
]
ECM_CONTROLS.append(SURE)
LEVEL_CONTROLS = (PLANE, ACROSS, UP)
CONTROLS: tuple[Declared, ...] = (
    VIEW,
    BACKGROUND,
    FILES,
    MASK,
    *ECM_CONTROLS,
    *LEVEL_CONTROLS,
    HOLD,
    CLUSTER_NAMES,
)


@remembered
def brain() -> Channels:
    return read_images({name: (DATASETS / file).read_bytes() for name, file in BRAIN_IMAGES.items()})


def png(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


@dataclass(frozen=True, eq=False)
class Segmentation:
    """ECM is fitted on a sample of the pixels inside; every pixel then gets masses from its prototypes."""

    channels: Channels
    inside: Array
    result: Clustering[ECM]

    @cached_property
    def digest(self) -> str:
        return digest(self.channels, self.inside, self.result, self.result[SURE])

    @property
    def focal(self) -> Array:
        return self.result.model.masses_.focal

    @property
    def winners(self) -> Array:
        """(height, width): the focal set of greatest mass, or −1 in the background."""
        return _statuses(self)[0]

    @property
    def is_sure(self) -> Array:
        """(height, width): the pixels that are surely in a cluster."""
        return _statuses(self)[1]

    def surely_in(self, k: int) -> Array:
        return where(self.focal[:, k], self.winners) & self.is_sure

    def masses_of(self, pixels: Array) -> Masses:
        return self.result.model.predict_mass(self.result.data.encoder.from_axes(pixels.astype(float)))

    def masks(self) -> dict[str, Array]:
        sizes = self.focal.sum(axis=1)
        masks = {"ambiguous": where(sizes > 1, self.winners), "outliers": where(sizes == 0, self.winners)}
        for k, holds in enumerate(self.focal.T):
            name = _file_name(k + 1, self.result.titles[k])
            masks[f"{name}_lower"] = self.surely_in(k)
            masks[f"{name}_upper"] = where(holds, self.winners)
        return masks

    def masks_zip(self) -> bytes:
        buffer = io.BytesIO()
        masks = self.masks()
        with zipfile.ZipFile(buffer, "w") as archive:
            for number, (name, mask) in enumerate(masks.items()):
                report("Writing the masks", number / len(masks))
                archive.writestr(f"{name}.png", png(mask.astype(np.uint8) * 255))
        return buffer.getvalue()


def _file_name(number: int, title: str) -> str:
    """The number keeps apart names that differ only in case or punctuation."""
    words = [] if title == usual_name(number) else re.findall(r"\w+", title.lower())
    return "_".join([str(number), *words] if words else ["cluster", str(number)])


def where(chosen_sets: Array, winners: Array) -> Array:
    """The pixels whose set is among those chosen. The background is in none."""
    return np.append(chosen_sets, False)[winners]


@remembered
def _statuses(segmentation: Segmentation) -> tuple[Array, Array]:
    pixels = segmentation.channels.pixels[segmentation.inside]
    found = np.empty(len(pixels), dtype=np.int16)
    sure = np.empty(len(pixels), dtype=bool)
    for start in range(0, len(pixels), _BLOCK):
        report("Labelling the pixels", start / len(pixels))
        block = slice(start, start + _BLOCK)
        masses = segmentation.masses_of(pixels[block])
        found[block] = heaviest_sets(masses)
        sure[block] = sure_rows(segmentation.result, masses.focal[found[block]], masses.singletons())
    winners = np.full(segmentation.inside.shape, _NO_SET, dtype=np.int16)
    winners[segmentation.inside] = found
    is_sure = segmentation.inside.copy()
    is_sure[segmentation.inside] = sure
    return winners, is_sure


@remembered
def _brightness(channels: Channels) -> Array:
    """Each pixel's brightest channel, in percent of that channel's range."""
    brightest = np.zeros(channels.pixels.shape[:2], dtype=np.uint8)
    for layer in np.moveaxis(channels.pixels, 2, 0):
        darkest = float(layer.min())
        share = (layer.astype(np.float32) - darkest) / (float(layer.max()) - darkest or 1)
        brightest = np.maximum(brightest, np.ceil(100 * share).astype(np.uint8))
    return brightest


def pixels_inside(settings: Context, channels: Channels, mask: Array | None = None) -> Array:
    inside = _brightness(channels) >= settings[BACKGROUND]
    if mask is not None:
        inside &= mask
    if not inside.any():
        raise InputError(
            "No pixel is left. Lower the background threshold, or check that the mask is not all black."
        )
    return inside


@remembered
def _sampled(channels: Channels, inside: Array) -> Setup:
    pixels = channels.pixels[inside]
    chosen = np.random.default_rng(0).choice(len(pixels), min(len(pixels), _FITTED_PIXELS), replace=False)
    table = Table(pd.DataFrame(pixels[np.sort(chosen)].astype(float), columns=channels.names))
    # Separate images have unrelated grey scales; the channels of one colour image share theirs.
    data = prepare(
        table,
        channels.names,
        scale=not channels.is_colour,
        kinds=dict.fromkeys(channels.names, "number"),
        robust=False,
    )
    return Setup(settings=Settings(), dataset=Dataset(Source("pixels", table), data))


def set_up(settings: Context, channels: Channels, inside: Array) -> Setup:
    """Without presets, no pixel starts as an outlier: what matters in an image is often a few of them."""
    setup = _sampled(channels, inside)
    n_kinds = min(3, count_distinct(setup.data.X, 3))
    presets = settings.settings.presets or {DELTA.key: rounded(diameter(setup.data), 2)}
    presets = {PLANE.key: "features", CLUSTERS.key: n_kinds, LECTURE.key: True, **presets}
    return replace(setup, settings=Settings(settings.given, presets))


def segment(setup: Setup, channels: Channels, inside: Array) -> Segmentation:
    result = analyse(CLUSTER, setup)
    assert is_clustering(result)
    return Segmentation(channels, inside, result)


def with_settings(settings: Context, channels: Channels, mask: Array | None = None) -> Segmentation:
    inside = pixels_inside(settings, channels, mask)
    return segment(set_up(settings, channels, inside), channels, inside)
