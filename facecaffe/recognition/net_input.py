"""Faces as a net takes them: one at a time, or a sample of a folder for int8's calibration."""

from __future__ import annotations

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.lists.folders import scan_images
from face_io.pixels import images
from face_io.pixels.images import Shape
from face_io.pixels.unreadable import UnreadableImages
from face_io.placing.patches import patch_named
from face_io.placing.sizing import is_cropped, sized
from facecaffe.nets.quantising.record import FEWEST_FACES, MOST_FACES


def fitted(face: np.ndarray, shape: Shape, patch: str | None) -> np.ndarray:
    """The face, or that patch of it, in the net's size and channels: H x W x C."""
    if patch:
        face = patch_named(patch).cut(face)
    channels, height, width = shape
    return sized(images.with_channels(face, channels), (height, width))


def is_stretched(size: tuple[int, ...], shape: Shape) -> bool:
    """Whether `fitted` changes the proportions of a whole face of that height and width."""
    return not images.has_proportions(size, shape[1:]) and not is_cropped(size, shape[1:])


@dataclass(frozen=True)
class Calibration:
    """The faces on which int8 measures the ranges of a net's values."""

    faces: np.ndarray  # N x H x W x C, as the net takes them.
    doubts: list[str]  # What was wrong with some of the images.

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.faces.tobytes()).hexdigest()


def read_calibration(folder: Path, shape: Shape, patch: str | None) -> Calibration:
    """A sample from all over the folder, which is the same every time."""
    paths, _ = scan_images(folder)
    random.Random(0).shuffle(paths)
    unreadable = UnreadableImages()
    faces: dict[bytes, np.ndarray] = {}  # By their pixels, so that copies count once.
    stretched = 0
    for path in paths:
        file = unreadable.read(folder, path, gray=shape[0] == 1 and not patch)
        if file is None:
            continue
        if not patch and is_stretched(file.image.shape, shape):
            stretched += 1
        face = fitted(file.image, shape, patch)
        faces[face.tobytes()] = face
        if len(faces) == MOST_FACES:
            break

    doubts = []
    if unreadable:
        examples = first_few(sorted(unreadable.reasons), 3)
        doubts.append(f"{len(unreadable):,} calibration images are unreadable: {examples}")
    if stretched:
        doubts.append(f"{stretched:,} calibration images lack the proportions of the net's faces")
    if len(faces) < FEWEST_FACES:
        raise InputError(
            f"{folder} has {len(faces)} different faces that can be read, and int8 needs "
            f"{FEWEST_FACES}. Give {option('calibration')} a folder with a few hundred."
        )
    return Calibration(np.stack(list(faces.values())), doubts)
