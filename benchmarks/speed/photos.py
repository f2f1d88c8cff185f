"""identify beside face_recognition, on small photos and on those of a camera."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import skimage.data

from benchmarks.commands import STOCK, real_data, tool
from benchmarks.speed.race import Contender, Race, peer
from face_io.pixels import images
from face_io.pixels.opencv import cv2

_GALLERY_SIZE = 10
_CAMERA_SIZE = (3000, 4000)
_CAMERA_PHOTOS = 24
_SENSOR_NOISE = 4  # Grey levels. With it a file has 3 to 4 MB, and decodes as slowly as a real one.
_JPEG_QUALITY = 90


def _write_camera_photos(folder: Path, sources: list[Path]) -> None:
    """Each has one to four of LFW's photos in a row, with faces of 120 to 400 pixels."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    scene = images.resize(np.ascontiguousarray(skimage.data.coffee()[..., ::-1]), _CAMERA_SIZE)
    noise = random.normal(0, _SENSOR_NOISE, (*_CAMERA_SIZE, 1)).astype(np.float32)
    for number in range(_CAMERA_PHOTOS):
        canvas = scene.copy()
        for place in range(1 + number % 4):
            side = int(random.integers(300, 1001))
            face = images.read_image(sources[random.integers(len(sources))])
            left = 1000 * place
            canvas[1000 : 1000 + side, left : left + side] = images.resize(face, (side, side))
        noisy = (canvas + noise).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(folder / f"{number}.jpg"), noisy, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])


def _race(race: Race, title: str, gallery: Path, photos: Path, on_stock: bool = False) -> None:
    ours: dict[str, Contender] = {
        "identify": lambda out: tool("identify", gallery, photos, json=out),
        "in bf16": lambda out: tool("identify", gallery, photos, json=out, precision="bf16"),
    }
    if on_stock:
        ours["on stock Caffe"] = lambda _: tool("identify", gallery, photos, bin_folder=STOCK)
    peers: dict[str, Contender] = {
        "face_recognition": lambda out: peer("identify", gallery, photos, out)
    }
    race.run(title, ours, peers)


def measure(race: Race) -> None:
    os.environ["FACECAFFE_MODELS"] = str(real_data() / "models")
    gallery = race.lfw_faces(_GALLERY_SIZE, "original_fold1")
    for precision in "float32", "bf16":  # The first run on a machine compiles the net.
        tool("identify", gallery, gallery, precision=precision)

    _race(race, "one photo of 250x250", gallery, race.lfw_faces(1, "original_fold1"), True)
    lfw = real_data() / "lfw/original_fold1"
    _race(race, "807 photos of 250x250", gallery, lfw)
    title = f"{_CAMERA_PHOTOS} photos of 12 megapixels"
    if race.wants(title):
        _write_camera_photos(race.folder / "camera/roll", sorted(lfw.glob("*/*")))
        _race(race, title, gallery, race.folder / "camera", True)
