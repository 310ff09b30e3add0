"""The report on a segmented image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credal_lab.analysis.analysis import Analysis, Clustering
from credal_lab.examples import BRAIN_CREDIT
from credal_lab.export.reporters.base import Part, Reporter, Section, counted, tabled
from credal_lab.export.reporters.clustering import shaky_note
from credal_lab.export.tables import settings_in_words
from credal_lab.features.images import image_pictures, segmentation
from credal_lab.features.images.segmentation import BACKGROUND, ECM_CONTROLS, VIEW, Segmentation, where
from credal_lab.phrases import joined, number, sentences
from credal_lab.settings.context import Context
from credal_lab.settings.values import Given
from credal_lab.wording.quality import quality_line
from credal_lab.wording.warnings import warnings_of
from evcore._utils.numerals import percent
from evcore._utils.types import Array
from evcore.cluster.findings import NoClearGroups

_WITHHELD = Part(note="The images are left out of this report, with all that shows individual pixels.")


@dataclass(frozen=True, eq=False)
class ImagesReporter(Reporter):
    """presets: the example's; none for the user's own images."""

    result: Clustering
    found: Segmentation
    mask: Array | None
    presets: dict[str, Any]

    @property
    def title(self) -> str:
        return "Kinds of pixel in an image"

    @property
    def credit(self) -> str:
        return BRAIN_CREDIT if self.found.channels.digest == segmentation.brain().digest else ""

    def _pixels(self, sets: Array) -> Array:
        return where(sets, self.found.winners)

    def _share(self, sets: Array) -> str:
        return percent(self._pixels(sets).sum() / self.found.inside.sum())

    def analysed(self) -> str:
        channels = self.found.channels
        height, width = self.found.inside.shape
        images = "One colour image" if channels.is_colour else counted(len(channels.names), "grey image")
        # A file's name often holds a patient's.
        names = f" ({', '.join(channels.names)})" if self.with_rows and not channels.is_colour else ""
        n_inside = self.found.inside.sum()
        outside = "masked or dark" if self.mask is not None else "dark background"
        return sentences(
            f"{images}{names}, of {width:,} × {height:,} pixels.",
            f"{n_inside:,} pixels were sorted into {counted(len(self.result.titles), 'group')}, called "
            f"clusters, by their {'colour' if channels.is_colour else 'brightness'}.",
            f"The other {width * height - n_inside:,} were left out as {outside}."
            if n_inside < width * height
            else "",
        )

    def finding(self) -> str:
        sizes = self.found.focal.sum(axis=1)
        n_sure = self.found.is_sure.sum()
        shares = [
            f"{self._share(holds & (sizes == 1))} to “{title}”"
            for title, holds in zip(self.result.titles, self.found.focal.T, strict=True)
        ]
        return sentences(
            "There are no clear groups: the levels are cut into parts, with no gaps between them."
            if self.result.fit.is_chance
            else "",
            f"Of the pixels analysed, the method gives {joined(shares)}.",
            f"The evidence is strong for {percent(n_sure / self.found.inside.sum())} of the pixels."
            if n_sure < self._pixels(sizes == 1).sum()
            else "",
            f"It leaves {self._share(sizes > 1)} between groups, and calls {self._share(sizes == 0)} "
            "outliers.",
        )

    def trust(self) -> str:
        return quality_line(self.result, "pixels")

    def limits(self) -> list[str]:
        n_fitted = len(self.result.data.X)
        return [
            *warnings_of(self.result, but=NoClearGroups),
            shaky_note(self.result),
            "Each pixel is judged by its own levels, without its neighbours. Different things that look "
            "alike share a group.",
            f"The groups were found on a sample of {n_fitted:,} pixels, and then applied to all."
            if n_fitted < self.found.inside.sum()
            else "",
            f"The method was asked for {counted(len(self.result.titles), 'group')}. Another number may fit "
            "as well.",
            "The result was not compared with an expert's outline, or with other images.",
        ]

    def sections(self) -> dict[str, Section]:
        return {
            "segments": Section("The groups in the image", lambda: [self._drawn(self.found, "segments")]),
            "groups": Section("Each group's size and levels", self._groups),
            "extent": Section(
                "How far each group reaches",
                lambda: [self._drawn(self.found, view) for view in ("lower", "upper")],
            ),
            "method": Section("Method and settings", self.method),
        }

    def _groups(self) -> list[Part]:
        channels = self.found.channels
        is_single = self.found.focal.sum(axis=1) == 1
        is_named = self.with_rows or channels.is_colour
        names = [name if is_named else f"image {k}" for k, name in enumerate(channels.names, 1)]
        lines = []
        for holds in self.found.focal.T:
            own = channels.pixels[self._pixels(holds & is_single)]
            levels = [number(level, 3) for level in own.mean(axis=0)] if len(own) else ["–"] * len(names)
            lines.append([len(own), int(np.sum(self._pixels(holds))), *levels])
        heads = ["pixels in it alone", "pixels possibly in it", *(f"mean level: {name}" for name in names)]
        return [tabled(pd.DataFrame(lines, pd.Index(self.result.titles, name="group"), heads))]

    def _drawn(self, found: Segmentation, view: str) -> Part:
        return self.pictured(image_pictures.draw(found, view)) if self.with_rows else _WITHHELD

    def settings(self, result: Analysis) -> dict[str, str]:
        background = Context.of(given=result.given, presets=self.presets)[BACKGROUND]
        return {BACKGROUND.label: str(background), **dict(settings_in_words(result, True, ECM_CONTROLS))}

    def redrawn(self, given: Given) -> list[Part]:
        settings = Context.of(given=given, presets=self.presets)
        found = segmentation.with_settings(settings, self.found.channels, self.mask)
        return self.warned_if_another_model([self._drawn(found, settings[VIEW])], found.result)
