"""A landmarks file, checked against the face template and the photos.

Any row may be odd: a profile, a tilted head, a detector's slip. So the checks judge a random
sample, and refuse the file only for what is wrong with most of it.
"""

from __future__ import annotations

import random
from collections import Counter
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from data_prep.alignment.placement import Placement, lies_in
from face_io.errors import InputError
from face_io.placing import geometry
from face_io.text.landmarks import Hint, Hints

_SAMPLED_ROWS = 200
# Of the landmarks of LFW, MTFL and CFP's profiles, 99% have a misfit under 0.3. Points in a
# wrong order have over 0.5, unless that order amounts to a roll of 80 degrees or more.
_WORST_MISFIT = 0.4
_WORST_ROLL = 60  # degrees
_BOX_ASPECTS = (0.45, 1.8)  # width over height
_SMALLEST_FACE = 4  # pixels

_ORDER = (
    "Give x y for each of: the eye on the image's left, the other eye, the nose, the left and "
    "the right mouth corner. A box comes last"
)
_INCOMPLETE = (
    "have too few values to place a face. Give both eyes, or a box's x, y, width and height"
)
_NOT_PIXELS = "seem to run from 0 to 1. Give them in pixels"
_NOT_A_BOX = "do not have a face's proportions. Give a box as x, y, width and height"
_LEANING = (
    "seem to be mirrored or out of order: they show faces that lie on their side or upside down. "
    f"Count in the upright photo, after any EXIF rotation. {_ORDER}"
)
# Mistakes that can be named, and the order of the values that undoes each.
_REORDERINGS = {
    "five x values and then five y values": [0, 5, 1, 6, 2, 7, 3, 8, 4, 9],
    "mirrored, with left and right swapped": [2, 3, 0, 1, 4, 5, 8, 9, 6, 7],
    "mirrored, with y before x": [1, 0, 3, 2, 5, 4, 7, 6, 9, 8],
    "ordered with the nose first": [2, 3, 4, 5, 0, 1, 6, 7, 8, 9],
    "ordered with the box first": [4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
}


def read_hints(file: Path, root: Path, paths: Sequence[str]) -> Hints:
    """For the photos at `paths` under `root`. A file that would ruin their faces is refused."""
    hints = Hints(file)
    named = [path for path in paths if path in hints.rows]
    if not named:
        raise InputError(
            f"{file} names none of the images. Its paths, such as {next(iter(hints.rows))!r}, "
            f"must start at the root, as {paths[0]!r} does."
        )
    known_values = np.isfinite(hints.values).sum(1)
    named = [path for path in named if known_values[hints.rows[path]]]
    chosen = random.Random(0).sample(named, min(len(named), _SAMPLED_ROWS))
    sample = {path: Hint(hints.values[hints.rows[path]]) for path in chosen}

    faults = {path: fault for path, hint in sample.items() if (fault := _shape_fault(hint))}
    if len(faults) > len(sample) / 2:
        fault = Counter(faults.values()).most_common(1)[0][0]
        alike = {path: sample[path] for path in faults if faults[path] == fault}
        if fault == _LEANING and _do_lean(root, alike):
            return hints
        raise InputError(f"the landmarks in {file}, such as those of {next(iter(alike))}, {fault}.")
    sound = {path: hint for path, hint in sample.items() if path not in faults}
    problem = Placement(root, sound).problem()
    if problem:
        raise InputError(f"the landmarks in {file} do not suit the photos under {root}: {problem}.")
    return hints


def fits_photo(hint: Hint, photo_shape: Sequence[int]) -> bool:
    """Whether the face lies in a photo of this height and width. The border may cut part of it."""
    centre = hint.centre()
    return centre is None or lies_in(centre, photo_shape)


def _do_lean(root: Path, hints: Mapping[str, Hint]) -> bool:
    """Whether the photos have such faces, as those from a camera on its side do.

    Eyes and nose in a wrong order still lie on dark spots, so three points prove nothing.
    """
    five = {path: hint for path, hint in hints.items() if hint.points() is not None}
    return Placement(root, five).shows_faces()


def _shape_fault(hint: Hint) -> str:
    """What is wrong with one row whatever its photo shows, or ""."""
    points = hint.most_points()
    box = hint.box
    if points is None:
        if box is None:
            return _INCOMPLETE
        if box[2:].max() < _SMALLEST_FACE:
            return _NOT_PIXELS
        return "" if _BOX_ASPECTS[0] < box[2] / box[3] < _BOX_ASPECTS[1] else _NOT_A_BOX
    if np.ptp(points, axis=0).max() < _SMALLEST_FACE / 2:
        return _NOT_PIXELS
    if _is_upright_face(points):
        return ""
    if geometry.misfit_and_roll(points)[0] <= _WORST_MISFIT:
        return _LEANING
    for name, order in _REORDERINGS.items():
        if _is_upright_face(Hint(hint.values[order]).points(len(points))):
            return f"seem to be {name}. {_ORDER}"
    return f"do not have the shape of a face. {_ORDER}"


def _is_upright_face(points: np.ndarray | None) -> bool:
    if points is None:
        return False
    misfit, roll = geometry.misfit_and_roll(points)
    return misfit <= _WORST_MISFIT and abs(roll) <= _WORST_ROLL
