"""The user's images and mask. What is listed is what is used."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import PurePath

import streamlit as st

from credal_lab.features.images.segmentation import FILES, MASK
from credal_lab.files.images import Channels, read_images, read_mask
from credal_lab.phrases import joined
from credal_lab.sessions.typed_work import TYPED_KEYS
from credal_lab.ui import pictures
from credal_lab.ui.page import Page
from credal_lab.ui.text import literal
from credal_lab.ui.uploads import admit, forget_button, take_saved, uploader
from credal_lab.ui.widgets import action
from credal_lab.workspace import SUFFIX, File, Workspace
from evcore._utils.cache import remembered
from evcore._utils.types import Array
from evcore.errors import InputError

_FORMATS = ["png", "jpg", "jpeg", "tif", "tiff"]


@remembered
def channels_of(files: tuple[File, ...]) -> Channels:
    return read_images({file.name: file.content for file in files})


@remembered
def _mask(file: File, channels: Channels) -> Array:
    return read_mask(file.name, file.content, channels)


def in_use(workspace: Workspace) -> Workspace:
    """Files that were set aside for the example do not join new ones."""
    return (
        workspace if workspace.images_in_use else replace(workspace, images=(), mask=None, images_in_use=True)
    )


def mask_for(ui: Page, channels: Channels) -> Array | None:
    mask = in_use(ui.workspace).mask
    try:
        return _mask(mask, channels) if mask else None
    except InputError as error:
        pictures.warn(ui, f"The mask is not used yet. {error}")
        return None


def name_in_the_link(ui: Page) -> list[str]:
    """Puts the files in use in the address, or else asks for those that it names and that are not here."""
    listed = in_use(ui.workspace)
    here = {
        FILES.key: tuple(file.name for file in listed.images),
        MASK.key: (listed.mask.name,) if listed.mask else (),
    }
    named = {key: ui.given[key].texts for key in here if key in ui.given}
    missing = [name for key, names in named.items() for name in names if name not in here[key]]
    if missing:
        ui.messages.info(literal(f"This link needs {joined(missing)}. Upload them below."))
        ui.messages.button("Ignore this link", on_click=ui.unset, args=list(ui.given))
    else:
        ui.amend(ui.workspace.without("images", *here))
        ui.link |= {key: names for key, names in here.items() if names}
    return missing


def _named_apart(files: list[File]) -> tuple[File, ...]:
    named: dict[str, File] = {}
    for file in files:
        path = PurePath(file.name)
        numbered = (f"{path.stem} ({number}){path.suffix}" for number in count(2))
        name = next(each for each in numbered if each not in named) if file.name in named else file.name
        named[name] = file if name == file.name else replace(file, name=name)
    return tuple(named.values())


def _take_images(ui: Page, files: list[File]) -> None:
    if saved := [file for file in files if file.name.lower().endswith(SUFFIX)]:
        take_saved(ui, saved)
        return
    workspace = in_use(ui.workspace)
    images = _named_apart([*workspace.images, *files])
    try:
        channels_of(images)
    except InputError:
        images = _named_apart(files)
        channels_of(images)
        ui.tell("These images cannot join the earlier ones, so they replace them. Back undoes that.")
    linked = ui.given
    workspace = replace(workspace, images=images)
    if FILES.key in linked:
        typed = {key: value for key, value in workspace.given("images").items() if key in TYPED_KEYS}
        workspace = workspace.with_given("images", {**typed, **linked})
        workspace = replace(
            workspace, settings={k: v for k, v in workspace.settings.items() if k != "images"}
        )
    admit(ui, workspace)


def _take_mask(ui: Page, files: list[File]) -> None:
    channels_of(tuple(files))
    admit(ui, replace(in_use(ui.workspace), mask=files[0]))


def own_files(ui: Page) -> None:
    def change(**fields: object) -> None:
        ui.change(replace(ui.workspace, **fields))  # type: ignore[arg-type]

    def remove_button(file: File, role: str, **fields: object) -> None:
        action(literal(f"Remove {file.name}"), role, partial(change, **fields), icon=":material/close:")

    listed = in_use(ui.workspace)
    left, right = st.columns(2)
    with left:
        label = "Your own: one colour image, several grey ones, or a saved analysis"
        help_ = "PNG, JPEG or TIFF, of 8 or 16 bits. Grey images must be aligned and of one size."
        uploader(ui, label, help_, _take_images, type=[*_FORMATS, SUFFIX], accept_multiple_files=True)
        for file in listed.images:
            remove_button(file, "image", images=tuple(each for each in listed.images if each is not file))
    with right:
        help_ = "Only pixels that are neither black nor transparent in the mask are clustered."
        uploader(ui, "A mask (optional)", help_, _take_mask, type=_FORMATS)
        if listed.mask:
            remove_button(listed.mask, "mask", mask=None)
    with st.container(horizontal=True):
        if listed.images or listed.mask:
            st.button("Back to the example", on_click=change, kwargs={"images_in_use": False})
        elif ui.workspace.images or ui.workspace.mask:
            st.button("Back to your images", on_click=change, kwargs={"images_in_use": True})
        forget_button(ui)
