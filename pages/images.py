from dataclasses import replace

import streamlit as st

from credal_lab.analysis.cluster_names import CLUSTER_NAMES
from credal_lab.features.images import image_files, image_pictures, segmentation
from credal_lab.features.images.reporter import ImagesReporter
from credal_lab.features.images.segmentation import (
    BACKGROUND,
    BRAIN,
    CONTROLS,
    ECM_CONTROLS,
    LEVEL_CONTROLS,
    VIEW,
    VIEWS,
    Segmentation,
)
from credal_lab.settings.context import Context, Declared
from credal_lab.settings.review import spelt_out
from credal_lab.ui import exports, pictures, reporting
from credal_lab.ui.page import Page, page
from credal_lab.ui.text import aside
from credal_lab.wording.warnings import remarks_of, warnings_of


def export(ui: Page, found: Segmentation) -> None:
    help_ = "Full-size black and white images of each approximation, the ambiguous pixels and the outliers."
    exports.download(ui, "Download masks", "masks.zip", found.masks_zip, help_, width="stretch")
    exports.figure_buttons()
    # With the defaults written in, the file keeps its numbers if one changes.
    exports.save_button(ui, ui.workspace.changed(ui.name, **spelt_out(found.result, ECM_CONTROLS)))


def show(ui: Page, reporter: ImagesReporter, view: str) -> None:
    found = reporter.found
    for warning in warnings_of(found.result):
        pictures.warn(ui, warning)
    scene = f"{view == 'levels'}/{found.channels.digest}"
    pictures.show_whole(ui, image_pictures.draw(found, view), scene=scene)
    aside(
        "" if reporter.mask is None else "A mask is in use.",
        *remarks_of(found.result),
        reporter.credit and f"Data: {reporter.credit}",
    )
    with ui.header, st.container(horizontal=True):
        ui.switch(VIEW.key, VIEW.label, VIEWS, view)
        reporting.export_menu(ui, reporter, lambda: export(ui, found))
    with ui.below, st.expander("The method: formulas and source"):
        pictures.describe(found.result.method)


with page("images", CONTROLS) as ui:
    if not reporting.is_open(ui):
        with ui.below:
            image_files.own_files(ui)
    own = image_files.in_use(ui.workspace).images
    channels = image_files.channels_of(own) if own else segmentation.brain()
    missing = image_files.name_in_the_link(ui)
    ui.keeps_private = bool(own)
    # Until its images are here, a link's settings are neither judged against the example nor tied to it.
    check = (lambda settings, controls: settings) if missing else ui.check

    presets = {} if own or missing else BRAIN
    settings = check(Context.of(given=ui.given, presets=presets), [VIEW, BACKGROUND])
    ui.show(settings, [BACKGROUND])
    mask = image_files.mask_for(ui, channels)
    inside = segmentation.pixels_inside(settings, channels, mask)
    setup = check(segmentation.set_up(settings, channels, inside), ECM_CONTROLS)
    ui.show(setup, ECM_CONTROLS)
    with ui.trying(ECM_CONTROLS):
        found = segmentation.segment(setup, channels, inside)

    view = settings[VIEW]
    controls: list[Declared] = [*LEVEL_CONTROLS, CLUSTER_NAMES] if view == "levels" else [CLUSTER_NAMES]
    found = replace(found, result=check(found.result, controls))
    ui.show(found.result, controls)
    reporter = ImagesReporter(found.result, ui.with_rows, found, mask, presets)
    if reporting.is_open(ui):
        reporting.editor(ui, reporter)
    else:
        show(ui, reporter, view)
