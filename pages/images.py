import streamlit as st

from evcore.analysis import segmentation
from evcore.analysis.upload import Upload
from evcore.data.examples import BRAIN_CREDIT
from evcore.data.images import read_images, read_mask
from evcore.teaching.gallery import BRAIN
from pages._ui import pictures
from pages._ui.handover import download
from pages._ui.page import page
from pages._ui.sources import uploader
from pages._ui.state import workspace
from pages._ui.text import aside, literal

FORMATS = ["png", "jpg", "jpeg", "tif", "tiff"]


def take_images(uploads: list[Upload]) -> None:
    if uploads:
        space = workspace()
        space.images = read_images({upload.name: upload.content for upload in uploads})
        if space.mask is not None and space.mask.shape != space.images.pixels.shape[:2]:
            space.mask = None
        for key in ("delta", "x", "y"):
            space.settings("images").pop(key, None)


def take_mask(uploads: list[Upload]) -> None:
    space = workspace()
    space.mask = (
        read_mask(uploads[0].name, uploads[0].content, space.images or segmentation.brain())
        if uploads
        else None
    )


def use_example() -> None:
    workspace().images = workspace().mask = None


with page("images") as ui:
    space, form = ui.workspace, ui.form()
    channels, view = space.images or segmentation.brain(), segmentation.ask_image_view(form)
    picture, own_files = st.container(), st.container()
    if not ui.presenting:
        with own_files:
            left, right = st.columns(2)
            with left:
                help_ = "PNG, JPEG or TIFF, of 8 or 16 bits. Grey images must be aligned and of one size."
                uploader(
                    "Your own: one colour image, or several grey ones",
                    "image_files",
                    help_,
                    take_images,
                    type=FORMATS,
                    accept_multiple_files=True,
                )
            with right:
                uploader(
                    "A mask (optional)",
                    "mask_file",
                    "Only pixels that are not black in the mask are clustered.",
                    take_mask,
                    type=FORMATS,
                )
            if space.images or space.mask is not None:
                st.button("Back to the example, without a mask", on_click=use_example)

    if space.images:
        ui.keeps_private, ui.link["files"] = True, list(channels.files)
    else:
        form.presets = dict(BRAIN)
        if needed := form.given.get("files"):
            ui.link["files"] = needed
            ui.messages.info(
                literal(
                    f"This link needs the images {', '.join(needed)}. Upload them below; "
                    "until then, the example is shown."
                )
            )
    with picture:
        found = segmentation.ask_segmentation(form, channels, space.mask)
        for warning in found.result.warnings:
            ui.messages.warning(literal(warning))
        pictures.show_whole(
            ui, segmentation.draw(form, found, view), scene=f"{view == 'levels'}/{channels.digest}"
        )
        aside(
            "A mask is in use." * (space.mask is not None),
            *form.notes,
            "" if space.images else f"Data: {BRAIN_CREDIT}",
        )
    with ui.header, st.container(horizontal=True):
        ui.switch("view", "View", segmentation.VIEWS, view)
        st.space("stretch")
        download(
            "Download masks",
            "masks.zip",
            found.masks_zip,
            "Full-size black and white images of each approximation, the ambiguous pixels and the outliers.",
        )
    pictures.formulas(ui, found.result.method)
