"""Reading aligned images as channels of one picture."""

import io
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from evcore._cache import digest
from evcore._types import Array
from evcore.errors import InputError, TooLargeError
from evcore.limits import MEGABYTE, limit, require_memory

MAX_CHANNELS = 8
_GREY_MODES = ("L", "I", "F", "I;16", "I;16L", "I;16B")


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
    (width, height), notes = next(iter(images.values())).size, []
    require_memory(width * height * len(images), "Holding these images", "Use fewer or smaller images.")
    layers = {}
    for name, image in images.items():
        layers[name] = _pixels(name, image)
        if getattr(image, "is_animated", False):
            notes.append(f"“{name}” has several pages; the first is used.")
    _require_equal_sizes({name: layer.shape[:2] for name, layer in layers.items()})
    colour = [name for name, layer in layers.items() if layer.ndim == 3]
    if colour and len(layers) > 1:
        raise InputError(f"“{colour[0]}” is in colour. Give one colour image alone, or several grey ones.")
    names = ("red", "green", "blue") if colour else tuple(layers)
    return Channels(
        np.dstack(list(layers.values())), names, tuple(files), bool(colour), digest(files), tuple(notes)
    )


def read_mask(name: str, content: bytes, channels: Channels) -> Array:
    """True where the mask is not black."""
    pixels = _pixels(name, _opened(name, content))
    _require_equal_sizes({channels.names[0]: channels.pixels.shape[:2], name: pixels.shape[:2]})
    return np.asarray(np.atleast_3d(pixels).any(axis=2))


def _opened(name: str, content: bytes) -> Image.Image:
    """The image with only its header read, so that an oversized one is refused at once."""
    if len(content) > limit("MAX_FILE_MB") * MEGABYTE:
        raise TooLargeError(f"“{name}” is larger than {limit('MAX_FILE_MB')} MB. Save it smaller.")
    too_large = f"“{name}” has more than {limit('MAX_MEGAPIXELS')} megapixels. Crop it or scale it down."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "TIFF"])
    except Image.DecompressionBombError as error:
        raise TooLargeError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"“{name}” is not a readable image. Save it as PNG, JPEG or TIFF.") from error
    if image.width * image.height > limit("MAX_MEGAPIXELS") * 1_000_000:
        raise TooLargeError(too_large)
    return image


def _pixels(name: str, image: Image.Image) -> Array:
    try:
        upright = ImageOps.exif_transpose(image)
        pixels = np.asarray(upright if upright.mode in _GREY_MODES else upright.convert("RGB"))
    except (OSError, ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"“{name}” is damaged or cut short. Save it again.") from error
    if not np.isfinite(pixels).all():
        raise InputError(f"“{name}” has pixels that are not numbers. Replace them with 0.")
    grey_in_colour = pixels.ndim == 3 and (pixels == pixels[:, :, :1]).all()
    return pixels[:, :, 0] if grey_in_colour else pixels


def _require_equal_sizes(shapes: Mapping[str, tuple[int, ...]]) -> None:
    if len(set(shapes.values())) > 1:
        sizes = "; ".join(f"“{name}” is {width} × {height}" for name, (height, width) in shapes.items())
        raise InputError(f"The images differ in size: {sizes}. Align and crop them to one size.")
