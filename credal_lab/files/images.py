"""Reading aligned images as channels of one picture."""

import io
import re
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from credal_lab.files.library_errors import refusing_errors_of
from credal_lab.limits import limit
from evcore._utils.cache import digest
from evcore._utils.limits import MEGABYTE, require_memory
from evcore._utils.types import Array
from evcore.errors import InputError, TooLargeError

MAX_CHANNELS = 8
_GREY_MODES = ("L", "I", "F", "I;16", "I;16L", "I;16B")
_UNSIGNED, _SIGNED = 1, 2
_BACKGROUNDS = {"white": 1.0, "black": 0.0, "grey": 0.5}
# Levels within this share of the full range are hard to tell from the background.
_ALIKE = 0.125
# Pillow's names for 16-bit colour end in the byte order: big, little or native.
_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


@dataclass(frozen=True, eq=False)
class Channels:
    """pixels: (height, width, channels), in the files' own grey levels."""

    pixels: Array
    names: tuple[str, ...]
    files: tuple[str, ...]
    is_colour: bool
    digest: str
    notes: tuple[str, ...] = ()


def read_images(files: Mapping[str, bytes]) -> Channels:
    """One colour image, or several grey ones of equal size. PNG, JPEG or TIFF."""
    if not 0 < len(files) <= MAX_CHANNELS:
        raise InputError(f"Give between 1 and {MAX_CHANNELS} images.")
    images = {name: _opened(name, content) for name, content in files.items()}
    n_pixels = sum(image.width * image.height for image in images.values())
    require_memory(n_pixels, "Holding these images", "Use fewer or smaller images.")
    notes = []
    layers = {}
    for name, image in images.items():
        if getattr(image, "is_animated", False):
            notes.append(f"“{name}” has several pages; the first is used.")
        layers[name] = _layer(name, files[name], notes)
    _require_equal_sizes({name: layer.shape[:2] for name, layer in layers.items()})
    colour = [name for name, layer in layers.items() if layer.ndim == 3]
    if colour and len(layers) > 1:
        raise InputError(f"“{colour[0]}” is in colour. Give one colour image alone, or several grey ones.")
    names = ("red", "green", "blue") if colour else tuple(layers)
    return Channels(
        np.dstack(list(layers.values())), names, tuple(files), bool(colour), digest(files), tuple(notes)
    )


def read_mask(name: str, content: bytes, channels: Channels) -> Array:
    """True where the mask is neither black nor transparent. A black shape on transparency counts too."""
    image = _opened(name, content)
    is_lossy = image.format in ("JPEG", "MPO") or "jpeg" in image.info.get("compression", "")
    pixels, opacity = _pixels(name, image)
    _require_equal_sizes({channels.names[0]: channels.pixels.shape[:2], name: pixels.shape[:2]})
    if is_lossy:
        # JPEG leaves faint ripples around every edge, and keeps brightness sharper than colour.
        brightness = np.asarray(Image.fromarray(pixels).convert("L"))
        # The ripples overshoot too, so the shape's own level is not the brightest.
        level = np.median(brightness[brightness >= brightness.max() / 2])
        return brightness > level / 2
    inside = np.asarray(np.atleast_3d(pixels).any(axis=2))
    if opacity is None:
        return inside
    visible = opacity > opacity.max() / 2
    return inside & visible if (inside & visible).any() else visible


def _opened(name: str, content: bytes) -> ImageFile.ImageFile:
    """The image with only its header read, so that an oversized one is refused at once."""
    if len(content) > limit("MAX_FILE_MB") * MEGABYTE:
        raise TooLargeError(f"“{name}” is larger than {limit('MAX_FILE_MB')} MB. Save it smaller.")
    too_large = f"“{name}” has more than {limit('MAX_MEGAPIXELS')} megapixels. Crop it or scale it down."
    unreadable = f"“{name}” is not a readable image. Save it as PNG, JPEG or TIFF."
    with (
        refusing_errors_of("PIL", lambda: unreadable),
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):
        try:
            image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "TIFF"])
        except Image.DecompressionBombError:
            raise TooLargeError(too_large) from None
    if image.width * image.height > limit("MAX_MEGAPIXELS") * 1_000_000:
        raise TooLargeError(too_large)
    if (n_bands := _tag(image, ExifTags.Base.SamplesPerPixel) or 0) > 1 and _has_unshown_bands(
        image, n_bands
    ):
        raise InputError(
            f"“{name}” has {n_bands} bands, not all of which are colours or transparency. "
            "Save each band as a grey image, and give them together."
        )
    return image


def _tag(image: Image.Image, tag: int) -> Any:
    """A TIFF's tag, or None."""
    return getattr(image, "tag_v2", {}).get(tag)


def _has_unshown_bands(image: Image.Image, n_bands: int) -> bool:
    """Pillow drops a band such as near infrared, or takes it for transparency."""
    bands = image.getbands()
    declares_alpha = _tag(image, ExifTags.Base.ExtraSamples) in ((1,), (2,))
    return n_bands > len(bands) or "X" in bands or ("A" in bands and not declares_alpha)


def _pixels(name: str, image: Image.Image) -> tuple[Array, Array | None]:
    """The upright pixels, and their opacity from 0 to 255 if any is less than opaque."""
    sample_format = _tag(image, ExifTags.Base.SampleFormat) or (_UNSIGNED,)
    is_tiff = image.format == "TIFF"
    with refusing_errors_of("PIL", lambda: f"“{name}” is damaged or cut short. Save it again."):
        upright = ImageOps.exif_transpose(image)
        opacity = np.asarray(upright.convert("RGBA"))[:, :, 3] if upright.has_transparency_data else None
        if upright.mode == "P" and opacity is not None:
            upright = upright.convert("RGBA")  # Pillow warns when a palette loses its transparency.
        pixels = np.asarray(upright if upright.mode in _GREY_MODES else upright.convert("RGB"))
    # Pillow holds all 32-bit levels as signed, and all 8-bit ones as unsigned.
    if is_tiff and upright.mode == "I" and sample_format[0] == _UNSIGNED:
        pixels = pixels.view(np.uint32)
    elif upright.mode == "L" and sample_format[0] == _SIGNED:
        pixels = pixels.view(np.int8)
    if upright.mode.startswith("I") and opacity is not None:
        opacity = _opacity_by_key(pixels, upright)
    if not np.isfinite(pixels).all():
        raise InputError(f"“{name}” has pixels that are not numbers. Replace them with 0.")
    return pixels, None if opacity is None or opacity.min() == 255 else opacity


def _opacity_by_key(pixels: Array, image: Image.Image) -> Array:
    """A PNG may name one level or colour as transparent. Pillow compares it at 8 bits only."""
    is_shown = (np.atleast_3d(pixels) != image.info["transparency"]).any(axis=2)
    return is_shown * np.uint8(255)


def _layer(name: str, content: bytes, notes: list[str]) -> Array:
    """What a viewer would show: (height, width) if it is grey, or else (height, width, 3)."""
    image = _opened(name, content)
    low_bytes = _with_other_bytes(_opened(name, content))
    if (
        low_bytes is None
        and image.mode not in _GREY_MODES
        and any(";16" in mode for mode in _raw_modes(image))
    ):
        notes.append(f"“{name}” has 16 bits a channel, and was read at 8. Save it as plain grey or RGB.")
    pixels, opacity = _pixels(name, image)
    if low_bytes is not None:
        pixels = pixels.astype(np.uint16) << 8 | _pixels(name, low_bytes)[0]
        if "transparency" in image.info:
            opacity = _opacity_by_key(pixels, image)
    if opacity is not None and opacity.min() < 255:
        background = _contrasting_background(pixels, opacity)
        pixels = _flattened(pixels, opacity, _BACKGROUNDS[background])
        notes.append(f"“{name}” is partly transparent, and was laid on {background}.")
    grey_in_colour = pixels.ndim == 3 and (pixels == pixels[:, :, :1]).all()
    return pixels[:, :, 0] if grey_in_colour else pixels


def _raw_modes(image: ImageFile.ImageFile) -> list[str]:
    return [str(args[0] if isinstance(args, tuple) else args) for *_, args in image.tile]


def _with_other_bytes(image: ImageFile.ImageFile) -> ImageFile.ImageFile | None:
    """Pillow keeps only the high bytes of 16-bit colour. Told the other byte order, it keeps the low ones."""
    modes = _raw_modes(image)
    in_planes = _tag(image, ExifTags.Base.PlanarConfiguration) == 2
    if in_planes or not modes or not all(map(_DEEP_COLOUR.fullmatch, modes)):
        return None
    for index, (tile, mode) in enumerate(zip(image.tile, modes, strict=True)):
        other = mode[:-1] + _OTHER_ORDER[mode[-1]]
        args = (other, *tile.args[1:]) if isinstance(tile.args, tuple) else other
        image.tile[index] = tile._replace(args=args)
    return image


def _contrasting_background(pixels: Array, opacity: Array) -> str:
    """The background into which the fewest visible pixels would vanish."""
    visible = np.atleast_3d(pixels)[opacity > opacity.max() / 2]
    top = np.iinfo(pixels.dtype).max
    lightest = visible.max(axis=1) / top
    darkest = visible.min(axis=1) / top

    def n_vanishing(name: str) -> int:
        level = _BACKGROUNDS[name]
        return int(((lightest < level + _ALIKE) & (darkest > level - _ALIKE)).sum())

    return min(_BACKGROUNDS, key=n_vanishing)


def _flattened(pixels: Array, opacity: Array, background: float) -> Array:
    shares = opacity / np.float32(255)
    behind = (1 - shares) * (background * np.iinfo(pixels.dtype).max)
    flat = np.atleast_3d(pixels).copy()
    for layer in np.moveaxis(flat, 2, 0):
        layer[:] = np.rint(shares * layer + behind)
    return flat.reshape(pixels.shape)


def _require_equal_sizes(shapes: Mapping[str, tuple[int, ...]]) -> None:
    if len(set(shapes.values())) > 1:
        sizes = "; ".join(f"“{name}” is {width} × {height}" for name, (height, width) in shapes.items())
        raise InputError(f"The images differ in size: {sizes}. Align and crop them to one size.")
