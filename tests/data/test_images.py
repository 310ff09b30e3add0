import io

import numpy as np
import pytest
from PIL import Image

from credal_lab.files.images import read_images
from evcore import InputError, TooLargeError

HALVES = np.random.default_rng(0).integers(0, 20, (30, 40)) + np.repeat([0, 200], 20)


def saved(pixels, kind="PNG"):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, kind)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_levels_survive(kind):
    deep = (HALVES * 290).astype(np.uint16)
    np.testing.assert_array_equal(
        read_images({"a": saved(deep, kind), "b": saved(deep)}).pixels[:, :, 0], deep
    )


def test_unequal_oversized_and_damaged_images_are_refused():
    grey = saved(HALVES.astype(np.uint8))
    with pytest.raises(InputError, match="“a” is 40 × 30; “b” is 30 × 40"):
        read_images({"a": grey, "b": saved(HALVES.T.astype(np.uint8))})
    with pytest.raises(TooLargeError, match="25 megapixels"):
        read_images({"a": saved(Image.new("1", (5100, 5000)))})
    with pytest.raises(InputError, match="damaged"):
        read_images({"a": grey[:200]})
    with pytest.raises(InputError, match="not a readable image"):
        read_images({"a": b"text"})
