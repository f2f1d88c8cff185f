"""Photos: reduced decoding, and the forms in which a program may hold a picture."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from face_io import limits
from face_io.errors import ArgumentError
from face_io.pixels import images
from face_io.pixels.images import UnreadableImage
from face_io.pixels.photo import Photo

RGB = np.random.default_rng(0).integers(0, 256, (12, 10, 3), dtype=np.uint8)
BGR = RGB[..., ::-1]
GREY = np.repeat(RGB[..., :1], 3, axis=2)


def saved(array, kind="JPEG", orientation=1, **options):
    exif = Image.Exif()
    exif[274] = orientation
    file = io.BytesIO()
    Image.fromarray(array).save(file, kind, exif=exif, quality=98, **options)
    return file.getvalue()


def spot(height, width):
    y, x = np.mgrid[:height, :width]
    return np.rint(250 * np.exp(-((x - 70.3) ** 2 + (y - 60.6) ** 2) / 300)).astype(np.uint8)


def centre_of(image):
    weights = np.atleast_3d(image)[..., 0].astype(float) ** 2
    return (np.indices(weights.shape) * weights).sum((1, 2)) / weights.sum()


def whole(source):
    return Photo.of(source, "the photo").at_least(1).image


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("size", [(160, 200), (161, 203)])
def test_a_point_lies_where_the_scale_says(size, orientation):
    content = saved(spot(*size), orientation=orientation)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    photo = Photo.from_content(content, "a")
    assert photo.size == expected.shape
    for wanted, given in [(0.01, 1 / 8), (0.2, 1 / 4), (0.5, 1 / 2), (0.51, 1), (2, 1)]:
        image, scale = photo.at_least(wanted)
        assert scale == given
        assert image.shape == (*np.ceil(np.multiply(photo.size, scale)), 3)
        in_photo = (centre_of(image) + 0.5) / scale - 0.5
        np.testing.assert_allclose(in_photo, centre_of(expected), atol=0.2)


def test_decoding_waits_and_is_kept(monkeypatch):
    cut_off = Photo.from_content(saved(spot(160, 200), orientation=6)[:500], "a.jpg")
    assert cut_off.size == (200, 160)
    with pytest.raises(UnreadableImage, match=r"a\.jpg: not an image, or cut off"):
        cut_off.at_least(0.25)

    photo = Photo.from_content(saved(spot(160, 200), progressive=True), "a")
    half = photo.at_least(0.5)
    monkeypatch.delattr(images, "_decode")
    assert photo.at_least(0.5) is half
    assert photo.at_least(0.1) is half
    assert not half.image.flags.writeable


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_the_size_of_other_formats_is_that_of_their_pixels(kind):
    photo = Photo.from_content(saved(RGB, kind, orientation=6), "a")
    image, scale = photo.at_least(0.1)
    assert (photo.size, scale) == (image.shape[:2], 1)


def test_every_form_of_a_picture_gives_the_same_pixels(tmp_path):
    file = tmp_path / "a.png"
    Image.fromarray(RGB).save(file)
    at_its_end = io.BytesIO(file.read_bytes())
    at_its_end.read()
    read_only = np.asfortranarray(BGR)
    read_only.flags.writeable = False
    files = [file, str(file), file.read_bytes(), bytearray(file.read_bytes()), at_its_end]
    pictures = [Image.open(file), Image.fromarray(RGB).convert("RGBA")]
    arrays = [BGR, read_only, np.dstack([BGR, RGB[..., 0]]), BGR / 255, BGR.astype(np.float16)]
    arrays += [BGR.astype(int), BGR.astype(np.uint16), BGR.astype(np.uint16) * 257]
    for source in files + pictures + arrays:
        np.testing.assert_array_equal(whole(source), BGR)

    deep = GREY[..., 0].astype(np.uint16) * 257
    deep_pictures = [Image.fromarray(deep), Image.fromarray(deep.astype(np.int32))]
    for source in [GREY[..., 0], GREY[..., :1], *deep_pictures]:
        np.testing.assert_array_equal(whole(source), GREY)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "CMYK", "YCbCr", "HSV", "F", "RGBX"])
def test_pil_images_of_any_mode(mode):
    halves = np.repeat(np.array([[0, 255]], np.uint8), 4, axis=0)
    image = whole(Image.fromarray(halves).convert("RGB").convert(mode))
    np.testing.assert_allclose(image, np.dstack([halves] * 3), atol=1)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_pil_image_is_turned_once(kind):
    picture = Image.open(io.BytesIO(saved(RGB, kind, orientation=6, compression="jpeg")))
    assert Photo.of(picture, "a").size == (10, 12)


@pytest.mark.parametrize(
    "source, cause",
    [
        (BGR.transpose(2, 0, 1), "channels first"),
        (BGR[None], "a batch"),
        (BGR[..., :2], "1, 3 or 4 channels"),
        (BGR[:0], "no pixels"),
        (BGR.ravel(), "give that as bytes"),
        (BGR / 127.5 - 1, "values run from -1 to"),
        (BGR * np.nan, "values run from nan"),
        (BGR.astype(str), "not numbers"),
        (io.StringIO("a"), "open as text"),
        (b"", "empty"),
    ],
)
def test_what_is_no_picture_is_refused_with_its_cause(source, cause):
    with pytest.raises(UnreadableImage, match=f"the photo: .*{cause}"):
        whole(source)


def test_other_types_closed_files_and_too_many_pixels_are_refused(monkeypatch):
    with pytest.raises(ArgumentError, match="the photo is None"):
        whole(None)
    with Image.open(io.BytesIO(saved(RGB))) as picture:
        pass
    with pytest.raises(UnreadableImage, match="closed"):
        whole(picture)
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 100)
    for source in (saved(RGB), BGR, Image.fromarray(RGB)):
        with pytest.raises(UnreadableImage, match="over the limit"):
            Photo.of(source, "a")
