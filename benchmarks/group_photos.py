"""How many faces identify names in group photos, which are composed from LFW's photos.

Each round enrols two photos of each known person, and pastes their other photos into scenes
among as many strangers. The people are split in two by their names: one part is for tuning.
LFW files a few photos under a wrong name, so look at what --mistakes lists.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np
import skimage.data
from tabulate import tabulate

import facecaffe
from benchmarks.commands import real_data
from face_io.pixels import images
from face_io.pixels.opencv import cv2

_ENROLLED = 2
_FACES_IN_A_SCENE = 6
_COLUMNS = 3
_LFW_FACE_SIDE = 100  # About, in its photos of 250 pixels.
# The height and width of a scene, and the least and the greatest side of its faces.
_KINDS = (((600, 800), (40, 100)), ((1200, 1600), (50, 200)), ((3000, 4000), (80, 400)))
_SIDEWAYS_EVERY = 5
_JPEG_QUALITY = 90
_BACKGROUNDS = ("brick", "coffee", "grass", "gravel", "rocket")


class Pasted(NamedTuple):
    """The face in the middle of one of LFW's photos. Others in that photo are not counted."""

    source: Path
    is_known: bool
    centre: tuple[float, float]  # x and y in the scene as it is stored.
    side: int


class Scene(NamedTuple):
    file: Path
    megapixels: float
    is_sideways: bool
    faces: list[Pasted]


def photos_by_person(for_tuning: bool) -> list[list[Path]]:
    people = []
    for folder in sorted(real_data().glob("lfw/original_fold1/*")):
        if (zlib.crc32(folder.name.encode()) % 2 == 0) == for_tuning:
            people.append(sorted(folder.iterdir()))
    return people


def enrol(
    people: Sequence[list[Path]], gallery: Path, random: np.random.Generator
) -> list[tuple[Path, bool]]:
    """Fill the gallery. It returns the photos to paste, and whether each one's person is known."""
    known = []
    strangers = []
    for photos in people:
        if len(photos) <= _ENROLLED:
            strangers += photos
            continue
        shuffled = [photos[index] for index in random.permutation(len(photos))]
        folder = gallery / photos[0].parent.name
        folder.mkdir(parents=True)
        for photo in shuffled[:_ENROLLED]:
            shutil.copy(photo, folder)
        known += shuffled[_ENROLLED:]
    chosen = [strangers[index] for index in random.permutation(len(strangers))[: len(known)]]
    cast = [(photo, True) for photo in known] + [(photo, False) for photo in chosen]
    return [cast[index] for index in random.permutation(len(cast))]


def compose(
    cast: Sequence[tuple[Path, bool]], folder: Path, random: np.random.Generator
) -> Iterator[Scene]:
    folder.mkdir()
    for number, start in enumerate(range(0, len(cast), _FACES_IN_A_SCENE)):
        size, sides = _KINDS[number % len(_KINDS)]
        canvas = _background(size, random)
        members = cast[start : start + _FACES_IN_A_SCENE]
        faces = [
            _paste(canvas, place, *member, sides, random) for place, member in enumerate(members)
        ]
        is_sideways = number % _SIDEWAYS_EVERY == 0
        for _ in range(random.choice([1, 3]) if is_sideways else 0):
            canvas, faces = _turned_left(canvas, faces)
        file = folder / f"{number}.jpg"
        cv2.imwrite(str(file), canvas, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        yield Scene(file, size[0] * size[1] / 1e6, is_sideways, faces)


def _background(size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    rgb = np.atleast_3d(getattr(skimage.data, random.choice(_BACKGROUNDS))())
    return images.resize(images.with_channels(np.ascontiguousarray(rgb[..., ::-1]), 3), size)


def _paste(
    canvas: np.ndarray,
    place: int,
    source: Path,
    is_known: bool,
    sides: tuple[int, int],
    random: np.random.Generator,
) -> Pasted:
    """Each photo goes somewhere in its own cell of a grid, at a size that is even in octaves."""
    cell_height = canvas.shape[0] * _COLUMNS // _FACES_IN_A_SCENE
    cell_width = canvas.shape[1] // _COLUMNS
    side = int(np.exp(random.uniform(*np.log(sides))))
    length = side * 250 // _LFW_FACE_SIDE
    row, column = divmod(place, _COLUMNS)
    top = row * cell_height + random.integers(cell_height - length + 1)
    left = column * cell_width + random.integers(cell_width - length + 1)
    photo = images.resize(images.read_image(source), (length, length))
    canvas[top : top + length, left : left + length] = photo
    return Pasted(source, is_known, (left + length / 2, top + length / 2), side)


def _turned_left(canvas: np.ndarray, faces: list[Pasted]) -> tuple[np.ndarray, list[Pasted]]:
    width = canvas.shape[1]
    moved = [face._replace(centre=(face.centre[1], width - face.centre[0])) for face in faces]
    return cv2.rotate(canvas, cv2.ROTATE_90_COUNTERCLOCKWISE), moved


def outcome(face: Pasted, records: Sequence[dict[str, Any]], gallery: Path) -> str:
    """What became of a face, by the record whose box holds its centre."""
    record = next((one for one in records if one["box"] and _holds(one["box"], face.centre)), None)
    if record is None:
        return "not found"
    if not record["person"] or not (gallery / record["person"]).is_dir():
        return "unnamed"
    return "named" if record["person"] == face.source.parent.name else "misnamed"


def _holds(box: Sequence[float], point: tuple[float, float]) -> bool:
    x, y, width, height = box
    return x <= point[0] <= x + width and y <= point[1] <= y + height


def one_round(
    people: Sequence[list[Path]], seed: int, options: dict[str, Any]
) -> Iterator[tuple[Scene, Pasted, str]]:
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as name:
        gallery = Path(name, "gallery")
        scenes = list(compose(enrol(people, gallery, random), Path(name, "scenes"), random))
        records = facecaffe.identify(gallery, Path(name, "scenes"), **options).rows()
        for scene in scenes:
            own = [record for record in records if Path(record["photo"]) == scene.file]
            for face in scene.faces:
                yield scene, face, outcome(face, own, gallery)


def summary(title: str, results: Sequence[tuple[Scene, Pasted, str]]) -> dict[str, object]:
    known = Counter(result for _, face, result in results if face.is_known)
    strangers = Counter(result for _, face, result in results if not face.is_known)
    return {
        "scenes": title,
        "known faces named": _share(known["named"], sum(known.values())),
        "misnamed": known["misnamed"],
        "strangers named": _share(strangers["misnamed"], sum(strangers.values())),
        "not found": known["not found"] + strangers["not found"],
    }


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="use the people that are for tuning")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--detector", help="one other than the usual detector")
    parser.add_argument("--mistakes", action="store_true", help="list the faces that went wrong")
    flags = parser.parse_args()
    options = {"detector": flags.detector} if flags.detector else {}
    people = photos_by_person(flags.tune)
    start = time.process_time()
    results = [one for seed in range(flags.rounds) for one in one_round(people, seed, options)]

    rows = [summary("all", results)]
    for megapixels in sorted({scene.megapixels for scene, _, _ in results}):
        of_size = [one for one in results if one[0].megapixels == megapixels]
        rows.append(summary(f"{megapixels:.1f} megapixels", of_size))
    rows.append(summary("on their side", [one for one in results if one[0].is_sideways]))
    print(tabulate(rows, "keys"))
    print(f"\n{time.process_time() - start:.0f} processor seconds, with composing")
    for _, face, result in results if flags.mistakes else []:
        if result != ("named" if face.is_known else "unnamed"):
            print(f"{face.source.stem}, {face.side} pixels: {result}")


if __name__ == "__main__":
    main()
