"""Black, two greys and white keep their brightness, however a file stores them."""

import numpy as np
import pytest

from face_io.pixels.images import UnreadableImage, decode_image
from face_io.pixels.opencv import cv2

SHADES = np.tile([0, 1 / 3, 2 / 3, 1], (2, 1))


def assert_shades(content, stored_channels):
    for gray, channels in [(True, 1), (False, 3), (None, stored_channels)]:
        image = decode_image(content, "x", gray)
        assert (image.shape, image.dtype) == ((2, 4, channels), np.uint8)
        assert np.abs(image - 255 * SHADES[..., None]).max() <= 1


@pytest.mark.parametrize("white", [3, 63, 255, 256, 1023, 4095, 65535])
@pytest.mark.parametrize(("kind", "channels"), [(2, 1), (3, 3), (5, 1), (6, 3)])
def test_a_pgm_or_ppm_of_any_depth(white, kind, channels):
    values = np.rint(SHADES * white).repeat(channels).astype(">u2" if white > 255 else "u1")
    body = values.tobytes() if kind > 3 else " ".join(map(str, values)).encode() + b"\n"
    assert_shades(b"P%d\n# 10 by 20\n4 2\n%d\n" % (kind, white) + body, channels)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [("u1", 255), ("u2", 65535), ("i2", 32767), ("i4", 255), ("f4", 1), ("f4", 255), ("f8", 1)],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_a_tiff_of_any_type(dtype, white, channels):
    image = np.dstack([SHADES * white] * channels).astype(dtype)
    assert_shades(cv2.imencode(".tif", image)[1].tobytes(), channels)


def test_floats_of_an_unknown_range_are_refused():
    content = cv2.imencode(".tif", (SHADES * 4000).astype("f4"))[1].tobytes()
    with pytest.raises(UnreadableImage, match="float32 values run from 0 to 4000"):
        decode_image(content, "x")
