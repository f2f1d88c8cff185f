"""Reading and writing files changes no setting of the process, and prints nothing."""

import errno
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

from face_io import h5, limits
from face_io.pixels import headers, images
from face_io.pixels.opencv import cv2

NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
IMPORT_AND_USE = """
import csv, importlib, os, pathlib, pkgutil, sys
import matplotlib, numpy
def settings():
    backend = dict.__getitem__(matplotlib.rcParams, "backend")
    return dict(os.environ), backend, csv.field_size_limit(), sys.getdlopenflags()
before = settings()

import face_io
for module in pkgutil.walk_packages(face_io.__path__, "face_io."):
    if not module.name.startswith(("face_io.models", "face_io.datasets", "face_io.placing")):
        importlib.import_module(module.name)
folder = pathlib.Path(sys.argv[1])
face_io.writing.figures.save_figure(matplotlib.figure.Figure(), folder / "a.png", False)
(folder / "a.csv").write_text("path,image\\na.jpg," + "1" * 200_000)
(row,) = face_io.text.tables.read_table(folder / "a.csv", "image")
assert len(row.get("image")) == 200_000

def no_locks(*_):
    raise OSError(38, "Function not implemented")
face_io.h5.fcntl.flock = no_locks
with face_io.h5.NewH5(folder / "a.h5") as file:
    file["data"] = [1]
    # HDF5 took no lock if another program can open the file.
    probe = "import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    importlib.import_module("subprocess").check_call([sys.executable, "-c", probe, file.filename])
face_io.h5.open_h5(folder / "a.h5", "data").close()
assert settings() == before
assert "matplotlib.pyplot" not in sys.modules
"""


def encoded(ending):
    return cv2.imencode(ending, NOISE)[1].tobytes()


def png_with(kind, data, checksum=None):
    checksum = zlib.crc32(kind + data) if checksum is None else checksum
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)
    content = encoded(".png")
    return content[:33] + chunk + content[33:]


def test_importing_and_using_face_io_changes_no_setting(any_caffe, tmp_path):
    done = any_caffe.run("python", "-c", IMPORT_AND_USE, tmp_path)
    assert done.stdout + done.stderr == ""


def test_an_h5_file_that_the_user_is_reading_opens(tmp_path):
    with h5.NewH5(tmp_path / "a.h5") as file:
        file["data"] = [7]
    with h5py.File(tmp_path / "a.h5"), h5.open_h5(tmp_path / "a.h5", "data") as file:
        assert file["data"][0] == 7


def test_a_full_disk_at_closing_keeps_its_number(tmp_path, monkeypatch):
    def fail(_file):
        raise RuntimeError(f"file write failed: errno = {errno.ENOSPC}, error message = ...")

    with h5.NewH5(tmp_path / "a.h5") as file, monkeypatch.context() as patch:
        patch.setattr(h5py.File, "close", fail)
        with pytest.raises(OSError, match="file write failed") as caught:
            file.close()
    assert os.strerror(caught.value.errno) == "No space left on device"


@pytest.mark.parametrize("ending", [".jpg", ".png", ".tif", ".gif"])
def test_a_header_tells_the_size(ending):
    assert headers.promised_pixels(encoded(ending)) == 40 * 60
    assert headers.promised_pixels(encoded(ending)[:7]) == 0


@pytest.mark.parametrize("ending", [".jpg", ".png", ".tif", ".bmp", ".ppm", ".webp"])
def test_the_limit_on_pixels_does_not_rest_on_opencv(monkeypatch, ending):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 40 * 60)
    assert images.decode_image(encoded(ending), "a").shape == NOISE.shape
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 40 * 60 - 1)
    with pytest.raises(images.UnreadableImage, match="over the limit of 2,399 pixels"):
        images.decode_image(encoded(ending), "a")


@pytest.mark.parametrize("ending", [".jpg", ".png", ".tif", ".bmp", ".ppm", ".webp"])
def test_cut_off_images_are_refused_in_silence(capfd, ending):
    def reason(length):
        with pytest.raises(images.UnreadableImage, match=r"^a: ") as caught:
            images.decode_image(encoded(ending)[:length], "a")
        return caught.value.reason

    level = cv2.utils.logging.getLogLevel()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(reason, range(20, 1000, 10))) == {"not an image, or cut off"}
    assert capfd.readouterr().err == ""
    assert cv2.utils.logging.getLogLevel() == level


def test_a_damaged_png_is_refused_in_silence(capfd):
    content = bytearray(encoded(".png"))
    content[2000:2100] = bytes(100)
    with pytest.raises(images.UnreadableImage, match="not an image, or cut off"):
        images.decode_image(bytes(content), "a")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "content",
    [png_with(b"iCCP", b"odd\0\0" + zlib.compress(b"short")), png_with(b"tEXt", b"a\0b", 1)],
    ids=["bad profile", "bad comment"],
)
def test_a_png_with_a_harmless_fault_is_read_in_silence(capfd, content):
    image = images.decode_image(content, "a")
    assert np.array_equal(image, NOISE)
    assert images.decodes_plainly(content, image)
    assert capfd.readouterr().err == ""
