import io

import numpy as np
import pytest
from PIL import Image

from face_io.pixels import images
from face_io.pixels.opencv import cv2

RGB = np.zeros((40, 60, 3), np.uint8)
RGB[:, :30, 0], RGB[:20, 30:, 2] = 200, 120  # Red on the left, and blue at the top right.


def saved(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def sideways_jpeg():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(RGB)), "JPEG", quality=100, subsampling=0, exif=exif)


FORMS = {
    "png": saved(Image.fromarray(RGB), "PNG"),
    "rgba": saved(Image.fromarray(RGB).convert("RGBA"), "PNG"),
    "16 bits": cv2.imencode(".png", RGB[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
    "cmyk": saved(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=100),
    "exif": sideways_jpeg(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_upright_bgr_bytes(form):
    image = images.decode_image(FORMS[form], form)
    assert image.dtype == np.uint8
    assert np.abs(image.astype(int) - RGB[..., ::-1]).max() <= 3
    assert images.decode_image(FORMS[form], form, gray=True).shape == (40, 60, 1)


def test_only_files_that_caffe_would_read_alike_count_as_plain():
    plain = {
        form
        for form, file in FORMS.items()
        if images.decodes_plainly(file, images.decode_image(file, ""))
    }
    assert plain - {"cmyk"} == {"png"}


@pytest.mark.parametrize("content", [b"", b"<html>", FORMS["exif"][:-200], FORMS["png"][:-40]])
def test_a_broken_file_is_named(content):
    with pytest.raises(images.UnreadableImage, match=r"^a\.jpg: "):
        images.decode_image(content, "a.jpg")


def test_shrinking_averages():
    stripes = np.tile(np.uint8([0, 0, 255]), (6, 3))[..., None]
    assert images.resize(stripes, (2, 3)).tolist() == [[[85]] * 3] * 2
