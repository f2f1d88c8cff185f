"""FaceNet's sensitivity tables: VAL against JPEG quality, image size and embedding size."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Callable

import cv2
import numpy as np
from tabulate import tabulate

from benchmarks.lfw_split import LfwSplit, lfw_split
from face_io.features import read_features
from face_io.lists.list_files import images_under
from face_io.lists.listing import person_of
from face_io.pixels import images

FARS = (1e-2, 1e-3)


def validation_rates(file: Path) -> list[float]:
    """VAL in per cent at each of FARS, over all pairs of the faces, as the paper counts it."""
    stored = read_features(file)
    unit = stored.features / np.linalg.norm(stored.features, axis=1, keepdims=True)
    people = np.unique(list(map(person_of, stored.paths)), return_inverse=True)[1]
    first, second = np.triu_indices(len(unit), 1)
    scores = (unit @ unit.T)[first, second]
    same = people[first] == people[second]
    thresholds = [np.quantile(scores[~same], 1 - far) for far in FARS]
    return [100 * np.mean(scores[same] > threshold) for threshold in thresholds]


def degraded(split: LfwSplit, name: str, change: Callable[[np.ndarray], np.ndarray]) -> Path:
    """A folder of the test people's faces after `change`, stored without further loss."""
    for path in images_under(split.faces, split.test_list)[0]:
        file = (split.folder / name / path).with_suffix(".bmp")
        file.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(file), change(images.read_image(split.faces / path)))
    return split.folder / name


def at_quality(quality: int) -> Callable[[np.ndarray], np.ndarray]:
    def compressed(face: np.ndarray) -> np.ndarray:
        _, jpeg = cv2.imencode(".jpg", face, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    return compressed


def at_height(height: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda face: images.resize(face, (height, height * 6 // 7))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-iter", default="400")
    steps = parser.parse_args().max_iter
    with lfw_split() as split:
        models = {
            size: split.train(f"{size}-d", "triplet", max_iter=steps, feature_size=size)
            for size in (64, 128, 256)
        }
        files = {f"{size}-d": split.features(model) for size, model in models.items()}
        changes = {f"JPEG quality {quality}": at_quality(quality) for quality in (10, 30, 70)}
        changes |= {f"{height} px high": at_height(height) for height in (14, 28, 56)}
        for name, change in changes.items():
            files[name] = split.features(models[128], degraded(split, name, change))
        rows = [[name, *validation_rates(file)] for name, file in files.items()]
        print(tabulate(rows, ["", *(f"VAL at FAR {far:g} (%)" for far in FARS)], floatfmt=".1f"))


if __name__ == "__main__":
    main()
