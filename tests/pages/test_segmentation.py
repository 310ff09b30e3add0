import io
import zipfile
from dataclasses import replace

import numpy as np
from PIL import Image

from credal_lab.features.images import image_pictures, segmentation
from credal_lab.files.images import read_images
from credal_lab.settings.context import Context
from evcore import summarize
from tests.support import FAULTS


def segmented(files, mask=None):
    channels, settings = read_images(files), Context.of().changed(c=2)
    inside = segmentation.pixels_inside(settings, channels, mask)
    return segmentation.segment(segmentation.set_up(settings, channels, inside), channels, inside)


def test_a_masked_colour_image_gives_masks_at_full_size():
    halves = np.random.default_rng(0).integers(0, 20, (30, 40)) + np.repeat([0, 200], 20)
    colour = np.dstack([halves, 255 - halves, halves // 2]).astype(np.uint8)
    mask = np.repeat([False, True], 600).reshape(30, 40)
    found = segmented({"photo.png": segmentation.png(colour)}, mask)
    with zipfile.ZipFile(io.BytesIO(found.masks_zip())) as archive:
        left = np.asarray(Image.open(archive.open("cluster_1_upper.png"))) > 0
    np.testing.assert_array_equal(left, mask & (halves < 100))
    for view in segmentation.VIEWS:
        assert image_pictures.draw(found, view).figure["data"]


def test_masks_go_by_the_clusters_names():
    found = segmented({"cells.png": (FAULTS / "cells.png").read_bytes()})
    named = replace(found, result=found.result.changed(names=["2:../Bright cells"]))
    assert {"cluster_1_upper", "2_bright_cells_upper"} <= set(named.masks())
    assert (named.masks()["2_bright_cells_lower"] == found.masks()["cluster_2_lower"]).all()


def test_a_few_bright_cells_are_a_cluster_and_not_outliers():
    found = segmented({"cells.png": (FAULTS / "cells.png").read_bytes()})
    brightness = found.channels.pixels.mean(axis=2)
    cells = np.abs(brightness - np.median(brightness)) > np.ptp(brightness) / 2
    masks = found.masks()
    assert not masks["outliers"].any()
    assert max((masks[f"cluster_{k}_lower"] == cells).mean() for k in (1, 2)) > 0.99


def test_no_pixel_of_static_is_surely_in_a_cluster():
    static = np.random.default_rng(0).integers(0, 256, (60, 60, 3)).astype(np.uint8)
    found = segmented({"static.png": segmentation.png(static)})
    masks = found.masks()
    assert found.result.fit.is_chance and masks["cluster_1_upper"].any()
    assert not masks["cluster_1_lower"].any() and not masks["cluster_2_lower"].any()


def test_pixels_are_sure_by_the_rule_of_summarize():
    levels = np.random.default_rng(0).normal(size=(40, 40, 3)) * 25 + np.repeat([80, 170], 20)[:, None]
    found = segmented({"halves.png": segmentation.png(levels.clip(0, 255).astype(np.uint8))})
    summary = summarize(found.result.model)
    assert summary.leaning.any()
    for k in range(2):
        np.testing.assert_array_equal(found.surely_in(k).ravel(), summary.lower[:, k])
