from dataclasses import replace

import streamlit as st

from evcore.data.examples import BRAIN_CREDIT
from evcore.lab.results.cluster_names import CLUSTER_NAMES
from evcore.lab.settings.controls import Declared
from evcore.lab.settings.settings import Settings
from pages._tools import image_files, image_pictures, segmentation
from pages._tools.segmentation import BACKGROUND, BRAIN, ECM_CONTROLS, LEVEL_CONTROLS, VIEW, VIEWS
from pages._ui import handover, pictures
from pages._ui.page import page
from pages._ui.text import aside

with page("images") as ui:
    with ui.below:
        image_files.own_files(ui)
    own = image_files.in_use(ui.workspace).images
    channels = image_files.channels_of(own) if own else segmentation.brain()
    missing = image_files.name_in_the_link(ui)
    ui.keeps_private = bool(own)
    # Until its images are here, a link's settings are neither judged against the example nor tied to it.
    check = (lambda settings, controls: settings) if missing else ui.check

    settings = check(Settings(given=ui.given, presets={} if own or missing else BRAIN), [VIEW, BACKGROUND])
    ui.show(settings, [BACKGROUND])
    mask = image_files.mask_for(ui, channels)
    inside = segmentation.pixels_inside(settings, channels, mask)
    setup = check(segmentation.set_up(settings, channels, inside), ECM_CONTROLS)
    ui.show(setup, ECM_CONTROLS)
    found = segmentation.segment(setup, channels, inside)

    view = settings[VIEW]
    controls: list[Declared] = [*LEVEL_CONTROLS, CLUSTER_NAMES] if view == "levels" else [CLUSTER_NAMES]
    found = replace(found, result=check(found.result, controls))
    ui.show(found.result, controls)
    for warning in found.result.warnings:
        pictures.warn(ui, warning)
    scene = f"{view == 'levels'}/{channels.digest}"
    pictures.show_whole(ui, image_pictures.draw(found, view), scene=scene, reveals_rows=True)
    aside(
        "" if mask is None else "A mask is in use.",
        *found.result.remarks,
        "" if own else f"Data: {BRAIN_CREDIT}",
    )
    with ui.header, st.container(horizontal=True):
        ui.switch(VIEW.key, VIEW.label, VIEWS, view)
        st.space("stretch")
        if not ui.with_rows:
            handover.rows_switch(ui)
        help_ = (
            "Full-size black and white images of each approximation, the ambiguous pixels and the outliers."
        )
        handover.download_rows(ui, "Download masks", "masks.zip", found.masks_zip, help_)
    pictures.formulas(ui, found.result.method)
