"""How many faces a detector finds in the CMU+MIT scenes, and in pictures that have none.

A face is found if the centre of a detection lies in its box. The limits of data_prep.detection
were chosen on every other scene, so the other scenes are reported on their own.
"""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np
import skimage.data
from tabulate import tabulate

from benchmarks.commands import real_data
from data_prep.detection.faces import Detector
from data_prep.detection.finding import find_faces
from face_io.pixels import images
from face_io.pixels.photo import Photo
from face_io.text.tables import read_table
from facecaffe.recognition.detection import make_detector

_FACELESS = (
    *("brick", "cat", "cell", "checkerboard", "clock", "coffee", "coins", "grass", "gravel"),
    *("hubble_deep_field", "immunohistochemistry", "moon", "page", "retina", "rocket", "text"),
)
_EDGES = ("left", "top", "right", "bottom")


def score_scenes(detector: Detector, scenes: Sequence[Path]) -> dict[str, object]:
    boxes_of = defaultdict(list)
    for row in read_table(real_data() / "cmu_mit/boxes.csv", "path", *_EDGES):
        boxes_of[row.text("path")].append([row.number(edge) for edge in _EDGES])
    total = sum(len(boxes_of[scene.name]) for scene in scenes)
    found = 0
    false = 0
    for scene in scenes:
        unfound = boxes_of[scene.name]
        for face in find_faces(Photo.from_file(scene), detector):
            box = next((box for box in unfound if _holds(box, face.centre)), None)
            if box is None:
                false += 1
            else:
                unfound.remove(box)
                found += 1
    shown = f"{found} of {total} ({found / total:.1%})"
    return {"pictures": len(scenes), "faces found": shown, "false faces": false}


def _holds(box: Sequence[float], point: complex) -> bool:
    left, top, right, bottom = box
    return left <= point.real <= right and top <= point.imag <= bottom


def faceless_pictures() -> Iterator[np.ndarray]:
    """Textures, things, a cat and noise, each at its own size and at two megapixels."""
    pictures = [np.atleast_3d(getattr(skimage.data, name)()) for name in _FACELESS]
    pictures += skimage.data.stereo_motorcycle()[:2]
    pictures.append(np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8))
    for rgb in pictures:
        picture = images.with_channels(np.ascontiguousarray(rgb[..., ::-1]), 3)
        yield picture
        yield images.resize(picture, (1200, 1600))


def score_faceless(detector: Detector) -> dict[str, object]:
    counts = [len(find_faces(Photo(picture, ""), detector)) for picture in faceless_pictures()]
    return {"pictures": len(counts), "false faces": sum(counts)}


def portrait_milliseconds(detector: Detector) -> float:
    """The processor time to decode one of LFW's photos, and to find and judge its faces."""
    files = sorted(real_data().glob("lfw/original_fold1/*/*.jpg"))[::4]
    start = time.process_time()
    for file in files:
        find_faces(Photo.from_file(file), detector)
    return 1000 * (time.process_time() - start) / len(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="yunet", choices=["yunet", "mtcnn"])
    detector = make_detector(real_data() / "models" / parser.parse_args().detector)
    scenes = sorted(real_data().glob("cmu_mit/photos/*"))
    rows = [
        {"set": "CMU+MIT, tuning half", **score_scenes(detector, scenes[0::2])},
        {"set": "CMU+MIT, other half", **score_scenes(detector, scenes[1::2])},
        {"set": "without faces", **score_faceless(detector)},
    ]
    print(tabulate(rows, "keys"))
    print(f"\n{portrait_milliseconds(detector):.1f} processor ms for a photo of 250x250")


if __name__ == "__main__":
    main()
