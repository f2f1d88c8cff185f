"""HEIC and AVIF, which phones and browsers save."""

import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

import facecaffe
from face_io import limits
from face_io.datasets import open_faces
from face_io.lists.folders import scan_images
from face_io.pixels import heif, images
from face_io.pixels.images import UnreadableImage
from face_io.pixels.photo import Photo

Y, X = np.mgrid[:35, :51]
RGB = np.dstack([X * 4, Y * 7, 255 - X - Y]).astype(np.uint8)
BGR = RGB[..., ::-1]
KINDS = ["HEIC", "AVIF"]


def exif_of(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif.tobytes()


def saved(kind, array=RGB, orientation=1, mode="RGB"):
    """Both writers put the orientation into the container. The first leaves it in EXIF as well."""
    file = io.BytesIO()
    if kind == "HEIC":
        picture = pillow_heif.from_bytes(mode, array.shape[1::-1], array.tobytes())
        picture.save(file, exif=exif_of(orientation), quality=90, enc_params={"preset": "fast"})
    else:
        Image.fromarray(array).save(file, kind, exif=exif_of(orientation), quality=95, speed=10)
    return file.getvalue()


def assert_close(image, expected):
    assert image.shape == expected.shape
    assert np.abs(image.astype(int) - expected).mean() < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", KINDS)
def test_a_picture_is_turned_upright_once(kind, orientation):
    expected = Image.fromarray(BGR)
    expected.info["exif"] = exif_of(orientation)
    photo = Photo.from_content(saved(kind, orientation=orientation), "a.jpg")
    assert_close(photo.at_least(1).image, np.asarray(ImageOps.exif_transpose(expected)))


def test_ten_bits_alpha_and_grey():
    with_alpha = np.dstack([RGB, X.astype(np.uint8)])
    deep = with_alpha.astype(np.uint16) * 257
    in_colour = [saved(kind, with_alpha, mode="RGBA") for kind in KINDS]
    for content in [*in_colour, saved("HEIC", deep, mode="RGBA;16")]:
        assert_close(images.decode_image(content, "a"), BGR)
        assert images.decode_image(content, "a", gray=True).shape == (35, 51, 1)
    for content in [saved("HEIC", deep[..., 0], mode="L;16"), saved("AVIF", RGB[..., 0])]:
        assert_close(images.decode_image(content, "a", gray=None), RGB[..., :1])
        assert_close(images.decode_image(content, "a"), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("kind", KINDS)
def test_damage_and_too_many_pixels_are_refused(kind, monkeypatch):
    content = saved(kind)
    with pytest.raises(UnreadableImage, match=f"a: the {kind} is cut off"):
        images.decode_image(content[:-3], "a")
    with pytest.raises(UnreadableImage, match=f"a: the {kind} is damaged"):
        images.decode_image(content.replace(b"iloc", b"none"), "a")
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 1000)
    monkeypatch.delattr(heif, "pixels_of")
    with pytest.raises(UnreadableImage, match="over the limit"):
        images.decode_image(content, "a")


def test_stock_caffes_python_reads_the_same_and_survives_damage(stock, tmp_path):
    for kind in KINDS:
        (tmp_path / kind).write_bytes(saved(kind, orientation=6))
    (tmp_path / "damaged").write_bytes(saved("HEIC").replace(b"\0Exif\0", b"\0\xe5xif\0", 1))
    program = """
import sys, numpy
from face_io.pixels import images
assert "pillow_heif" not in sys.modules
numpy.save("both", [images.read_image(kind) for kind in ("HEIC", "AVIF")])
try:
    images.read_image("damaged")
except images.UnreadableImage as error:
    print(error)
"""
    done = stock.run("python", "-c", program, cwd=tmp_path)
    assert done.stdout == "damaged: the HEIC is damaged\n"
    for image in np.load(tmp_path / "both.npy"):
        assert_close(image, np.rot90(BGR, -1))


def test_a_training_set_stores_what_caffe_can_decode(tmp_path):
    for path, kind in [("Ann/a.HEIC", "HEIC"), ("Ann/b", "HEIC"), ("Bob/c.avif", "AVIF")]:
        file = tmp_path / "photos" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(saved(kind, orientation=6))
    assert scan_images(tmp_path / "photos") == (["Ann/a.HEIC", "Ann/b", "Bob/c.avif"], 0)
    facecaffe.build_lmdb(tmp_path / "photos", tmp_path / "db", encoded=True)
    assert len(open_faces(tmp_path / "db")) == 3
    stored = (tmp_path / "db/data.mdb").read_bytes()
    assert images.PNG_START in stored
    assert b"ftyp" not in stored
