"""A landmarks file, checked against the face template and the photos.

Any row may be odd: a profile, a tilted head, a detector's slip. So the checks judge a random
sample, and refuse the file only for what is wrong with most of it.
"""

from __future__ import annotations

import random
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from data_prep.alignment.placement import are_confirmed, lies_in, placement_problem
from face_io.errors import InputError
from face_io.placing import geometry
from face_io.text.landmarks import Hint, Hints

_SAMPLED_ROWS = 200
# Of the landmarks of LFW, MTFL and CFP's profiles, 99% have a misfit under 0.3. Points in a
# wrong order have over 0.5, unless that order amounts to a roll of 80 degrees or more.
_WORST_MISFIT = 0.4
_WORST_ROLL = 60  # degrees
_NARROWEST_BOX = 0.45  # width over height
_WIDEST_BOX = 1.8
_SMALLEST_FACE = 4  # pixels

# The advice on the order of the values, and then the faults that a row can have.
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
_NOT_A_FACE = f"do not have the shape of a face. {_ORDER}"
# Mistakes that can be named, and the order of the values that undoes each.
_REORDERINGS = {
    "five x values and then five y values": [0, 5, 1, 6, 2, 7, 3, 8, 4, 9],
    "mirrored, with left and right swapped": [2, 3, 0, 1, 4, 5, 8, 9, 6, 7],
    "mirrored, with y before x": [1, 0, 3, 2, 5, 4, 7, 6, 9, 8],
    "ordered with the nose first": [2, 3, 4, 5, 0, 1, 6, 7, 8, 9],
    "ordered with the box first": [4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
}


def read_hints(file: Path, root: Path, paths: Sequence[str]) -> Hints:
    """Read the landmarks for the photos at `paths` under `root`.

    A file that would ruin their faces raises InputError, which names the likely mistake.
    """
    hints = Hints(file)
    sample = _sample(file, hints, paths)
    sound = {}
    hints_by_fault: dict[str, dict[str, Hint]] = {}
    for path, hint in sample.items():
        fault = _shape_fault(hint)
        if fault:
            hints_by_fault.setdefault(fault, {})[path] = hint
        else:
            sound[path] = hint

    if len(sound) < len(sample) / 2:
        _refuse_unless_faces_lean(file, root, hints_by_fault)
        return hints
    problem = placement_problem(root, sound)
    if problem:
        raise InputError(f"the landmarks in {file} do not suit the photos under {root}: {problem}.")
    return hints


def fits_photo(hint: Hint, photo_shape: Sequence[int]) -> bool:
    """Whether the face lies in a photo of this height and width. The border may cut part of it."""
    centre = hint.centre()
    return centre is None or lies_in(centre, photo_shape)


def _sample(file: Path, hints: Hints, paths: Sequence[str]) -> dict[str, Hint]:
    """The hints of some of these photos, by path. Rows without any value are left out."""
    named = [path for path in paths if path in hints.rows]
    if not named:
        raise InputError(
            f"{file} names none of the images. Its paths, such as {next(iter(hints.rows))!r}, "
            f"must start at the root, as {paths[0]!r} does."
        )
    value_counts = np.isfinite(hints.values).sum(1)
    with_values = [path for path in named if value_counts[hints.rows[path]] > 0]
    chosen = random.Random(0).sample(with_values, min(len(with_values), _SAMPLED_ROWS))
    return {path: Hint(hints.values[hints.rows[path]]) for path in chosen}


def _refuse_unless_faces_lean(
    file: Path, root: Path, hints_by_fault: Mapping[str, Mapping[str, Hint]]
) -> None:
    """Raise for the commonest fault, unless the photos show that it is none.

    Faces do lean in the photos of a camera on its side. Only five points can prove that, since
    eyes and nose in a wrong order still lie on dark spots.
    """
    fault = max(hints_by_fault, key=lambda fault: len(hints_by_fault[fault]))
    faulty = hints_by_fault[fault]
    if fault == _LEANING:
        with_five = {path: hint for path, hint in faulty.items() if hint.points() is not None}
        if are_confirmed(root, with_five):
            return
    example = next(iter(faulty))
    raise InputError(f"the landmarks in {file}, such as those of {example}, {fault}.")


def _shape_fault(hint: Hint) -> str:
    """What is wrong with one row whatever its photo shows, or ""."""
    points = hint.most_points()
    if points is not None:
        return _fault_of_points(points, hint)
    if hint.box is not None:
        return _fault_of_box(hint.box)
    return _INCOMPLETE


def _fault_of_box(box: np.ndarray) -> str:
    _, _, width, height = box
    if max(width, height) < _SMALLEST_FACE:
        return _NOT_PIXELS
    if not _NARROWEST_BOX < width / height < _WIDEST_BOX:
        return _NOT_A_BOX
    return ""


def _fault_of_points(points: np.ndarray, hint: Hint) -> str:
    if np.ptp(points, axis=0).max() < _SMALLEST_FACE / 2:  # They span about half of a face.
        return _NOT_PIXELS
    misfit, roll = geometry.misfit_and_roll(points)
    if misfit <= _WORST_MISFIT:
        return _LEANING if abs(roll) > _WORST_ROLL else ""
    for mistake, order in _REORDERINGS.items():
        reordered = Hint(hint.values[order]).points(len(points))
        if reordered is not None and _is_upright_face(reordered):
            return f"seem to be {mistake}. {_ORDER}"
    return _NOT_A_FACE


def _is_upright_face(points: np.ndarray) -> bool:
    misfit, roll = geometry.misfit_and_roll(points)
    return misfit <= _WORST_MISFIT and abs(roll) <= _WORST_ROLL
