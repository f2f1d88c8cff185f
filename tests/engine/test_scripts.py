import numpy as np
import pytest

import caffe
from face_io.pixels.images import encode_image
from tests.engine.parity.interface import INTERFACE, SCRIPTS
from tests.support.checks import assert_close


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_sees_what_it_sees_on_stock(name):
    assert_close(INTERFACE.on_engine(name), INTERFACE.stored(name))


def test_load_image_gives_rgb_floats(tmp_path):
    """Stock's own fails under today's scikit-image, so the values are worked out here."""
    red_with_alpha, grey = (
        np.full((5, 6, 4), (0, 0, 255, 255), np.uint8),
        np.full((5, 6), 51, np.uint8),
    )
    for name, image in [("red.png", red_with_alpha), ("grey.png", grey)]:
        (tmp_path / name).write_bytes(encode_image(image, lossless=True))
    expected = {("red", True): [1, 0, 0], ("red", False): [0.2125], ("grey", True): [0.2] * 3}
    for (name, color), pixel in {**expected, ("grey", False): [0.2]}.items():
        image = caffe.io.load_image(str(tmp_path / f"{name}.png"), color)
        assert image.dtype == np.float32
        assert_close(image, np.tile(pixel, (5, 6, 1)))
