"""Looks for a photo's face where its landmarks say, and where a mistake in them would leave it.

A mistake in a whole file leaves the faces at another scale from the top left corner, at one
offset, or where the boxes would be if their numbers were read in another way.
"""

from __future__ import annotations

import zlib
from typing import NamedTuple

import numpy as np

from data_prep.alignment import likeness
from face_io.placing import geometry
from face_io.text.landmarks import Hint

SCALES = 1.02 ** np.arange(-140, 141)  # From 1/16 to 16.
UNSCALED = len(SCALES) // 2  # The index of the scale 1.
_STEPS = np.arange(-20, 21) / 20
OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel()  # x + iy, in units of the face's side.
# Other ways to write a box, each as the matrix that gives x, y, width and height from it.
BOX_FORMS = {
    "as two corners": [[1, 0, 0, 0], [0, 1, 0, 0], [-1, 0, 1, 0], [0, -1, 0, 1]],
    "as a centre and a size": [[1, 0, -0.5, 0], [0, 1, 0, -0.5], [0, 0, 1, 0], [0, 0, 0, 1]],
    "with y before x": [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
    "with the size first": [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
}
_OUTSIDE_EVERY_PHOTO = -1 - 1j


class SearchedPhoto(NamedTuple):
    """One photo, and the places at which it seems to show a face."""

    path: str
    height: int
    width: int
    checksum: int  # It tells copies of one photo apart from other photos.
    hint: Hint
    centre: np.ndarray  # The x and y at which the hint puts the face.
    at_scales: np.ndarray  # Whether a face shows at each of SCALES.
    at_offsets: np.ndarray  # Whether one shows at each of OFFSETS.
    in_forms: np.ndarray  # Whether one shows in the hint's box, read in each of BOX_FORMS.
    moves_by_scale: np.ndarray  # How far each of SCALES moves the face, in units of its side.


def search_photo(path: str, photo: np.ndarray, hint: Hint) -> SearchedPhoto:
    """Search a grey photo. Its hint must have points or a box."""
    centre = hint.centre()
    assert centre is not None
    to_photo = _template_to_photo(hint)
    probes = to_photo(likeness.PROBES)
    side = abs(to_photo.factor) * geometry.BOX_SIDE

    scaled = probes * SCALES[:, None]
    offset = probes + side * OFFSETS[:, None]
    # One call for all places shrinks and sums the photo only once.
    found = likeness.shows_face(photo, np.concatenate([scaled, offset, _probes_in_forms(hint)]))
    at_scales, at_offsets, in_forms = np.split(found, [len(scaled), len(scaled) + len(offset)])
    return SearchedPhoto(
        path=path,
        height=photo.shape[0],
        width=photo.shape[1],
        checksum=zlib.crc32(photo.tobytes()),
        hint=hint,
        centre=centre,
        at_scales=at_scales,
        at_offsets=at_offsets,
        in_forms=in_forms,
        moves_by_scale=np.abs(SCALES - 1) * np.hypot(*centre) / side,
    )


def _template_to_photo(hint: Hint) -> geometry.Similarity:
    points = hint.most_points()
    if points is not None:
        return geometry.fit(points)
    assert hint.box is not None
    return geometry.from_box(hint.box)


def _probes_in_forms(hint: Hint) -> np.ndarray:
    """A form in which the numbers make no box gets probes that lie outside the photo."""
    probes = np.full((len(BOX_FORMS), len(likeness.PROBES)), _OUTSIDE_EVERY_PHOTO)
    if hint.box is None:
        return probes
    for row, matrix in enumerate(BOX_FORMS.values()):
        box = np.array(matrix) @ hint.box
        _, _, width, height = box
        if width > 0 and height > 0:
            probes[row] = geometry.from_box(box)(likeness.PROBES)
    return probes
