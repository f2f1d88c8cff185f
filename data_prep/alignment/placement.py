"""Whether landmarks of a face's shape also lie where the faces are, judged on a few photos."""

from __future__ import annotations

import itertools
import os
import zlib
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from data_prep.alignment import likeness
from face_io.pixels import images
from face_io.placing import geometry
from face_io.text.landmarks import Hint

_SAMPLED_PHOTOS = 32
_FEWEST_FOR_POSITIONS = 5
_FEWEST_FOR_SEARCH = 10

# Besides the place as written, faces are sought where a mistake in the whole file would leave
# them: at another scale from the top left corner, or at one offset, in units of a face's side.
_SCALES = 1.02 ** np.arange(-140, 141)
_STEPS = np.arange(-20, 21) / 20
_OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel()
# Nearer than this, in the same units, a place is as good as the one written. Detectors differ
# much more in their boxes than in their points.
_TOLERANCE_OF_POINTS = 0.15
_TOLERANCE_OF_BOXES = 0.3
# Other ways to write a box, each as the matrix that gives x, y, width and height from it.
_BOX_FORMS = {
    "as two corners": [[1, 0, 0, 0], [0, 1, 0, 0], [-1, 0, 1, 0], [0, -1, 0, 1]],
    "as a centre and a size": [[1, 0, -0.5, 0], [0, 1, 0, -0.5], [0, 0, 1, 0], [0, 0, 0, 1]],
    "with y before x": [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
    "with the size first": [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
}


class _Photo(NamedTuple):
    path: str
    size: tuple[int, int]  # height, width
    hint: Hint
    centre: np.ndarray  # of the face as written: x, y
    checksum: int
    at_scales: np.ndarray  # Whether a face shows at each of _SCALES.
    at_offsets: np.ndarray
    in_forms: np.ndarray  # Likewise for its box, read in each of _BOX_FORMS.
    moves: np.ndarray  # How far each of _SCALES moves the face, in units of its side.


def lies_in(point: np.ndarray, photo_shape: Sequence[int]) -> bool:
    x, y = point
    return bool(0 <= x < photo_shape[1] and 0 <= y < photo_shape[0])


class Placement:
    """Of the first of these faces, each of which has points or a box."""

    def __init__(self, root: Path, hints: Mapping[str, Hint]) -> None:
        self._photos = list(itertools.islice(_examine(root, hints), _SAMPLED_PHOTOS))
        boxes = sum(photo.hint.most_points() is None for photo in self._photos)
        self._of_boxes = boxes > len(self._photos) / 2

    def shows_faces(self) -> bool:
        """Whether the photos confirm the places as written. Failing this is no proof of a fault."""
        as_written = len(_SCALES) // 2
        found = sum(photo.at_scales[as_written] for photo in self._photos)
        return found > 0.4 * len(self._photos)

    def problem(self) -> str:
        """What is wrong and how to mend it, or "" if nothing is seen to be."""
        return self._outside() or self._elsewhere() or self._out_of_place()

    def _outside(self) -> str:
        outside = [photo for photo in self._photos if not lies_in(photo.centre, photo.size)]
        if len(outside) <= len(self._photos) / 2:
            return ""
        photo = outside[0]
        height, width = photo.size
        x, y = photo.centre
        remedy = "Give them in the pixels of these photos"
        if self._could_be_corners():
            remedy += ", and a box as x, y, width and height, not as two corners"
        return (
            f"most faces would lie outside. {photo.path} is {width} wide and {height} high, "
            f"and its face is put at x {x:.0f}, y {y:.0f}. {remedy}"
        )

    def _elsewhere(self) -> str:
        """Only faces found at another place count, so featureless photos refuse nothing."""
        photos = {photo.checksum: photo for photo in self._photos}.values()
        if len(photos) < _FEWEST_FOR_SEARCH:
            return ""
        by_scale = np.mean([photo.at_scales for photo in photos], axis=0)
        by_offset = np.mean([photo.at_offsets for photo in photos], axis=0)
        shares = np.concatenate([by_scale, by_offset])
        moves = np.concatenate([np.median([one.moves for one in photos], 0), np.abs(_OFFSETS)])
        near = moves <= (_TOLERANCE_OF_BOXES if self._of_boxes else _TOLERANCE_OF_POINTS)
        as_written = shares[near].max()
        if self._of_boxes:
            by_form = np.mean([photo.in_forms for photo in photos], axis=0)
            if _is_clearly_more(by_form.max(), as_written):
                form = list(_BOX_FORMS)[by_form.argmax()]
                return f"the boxes seem to be given {form}. Give x, y, width and height"
        if not _is_clearly_more(shares.max(), as_written):
            return ""
        # Where the faces are all in one place, both fit. A wrong scale is the commoner mistake.
        if by_scale.max() >= 0.8 * by_offset.max():
            scale = np.median(_SCALES[by_scale == by_scale.max()])
            return (
                f"the faces lie at about {scale:.2g} times these coordinates. Were they made for "
                "photos of another size? Give them in the pixels of these"
            )
        return (
            "the faces all lie to one side of them. Count from the top left corner of these "
            "photos, and give a box as the x and y of its top left corner, its width and its height"
        )

    def _out_of_place(self) -> str:
        """Photographers do not keep every face in one corner."""
        if len(self._photos) < _FEWEST_FOR_POSITIONS or self.shows_faces():
            return ""
        places = np.array([photo.centre / photo.size[::-1] for photo in self._photos])
        if self._could_be_corners() and np.median(places[:, 0]) > 0.58:
            return "the boxes seem to be given as two corners. Give x, y, width and height"
        for corner, kind, within in (
            ("top left", "smaller", places < 0.35),
            ("bottom right", "larger", places > 0.68),
        ):
            if within.all(1).mean() >= 0.8:
                return (
                    f"they put nearly every face in the {corner} corner. Were they made for "
                    f"{kind} photos? Give them in the pixels of these"
                )
        return ""

    def _could_be_corners(self) -> bool:
        """Whether the boxes are valid as two corners too, and would then be clearly smaller."""
        boxes = np.array([one.hint.box for one in self._photos if one.hint.box is not None])
        if not self._of_boxes:
            return False
        shares = 1 - boxes[:, :2] / boxes[:, 2:]  # Of the width and the height as written.
        return bool((shares > 0).all(1).mean() >= 0.9 and np.median(shares) < 0.8)


def _is_clearly_more(share: float, than: float) -> bool:
    """Of the photos, that show a face at one place and at another."""
    return share >= 0.5 and share >= 2 * than


def _probes_in_forms(hint: Hint) -> np.ndarray:
    """A form in which the numbers make no box gets probes that lie outside the photo."""
    probes = np.full((len(_BOX_FORMS), len(likeness.PROBES)), -1 - 1j)
    if hint.box is not None:
        for row, matrix in enumerate(_BOX_FORMS.values()):
            box = np.array(matrix) @ hint.box
            if box[2:].min() > 0:
                probes[row] = geometry.from_box(box)(likeness.PROBES)
    return probes


def _examine(root: Path, hints: Mapping[str, Hint]) -> Iterator[_Photo]:
    for path, hint in hints.items():
        try:
            photo = images.read_image(os.path.join(root, path), gray=True)
        except images.UnreadableImage:
            continue  # The job itself reports it.
        points = hint.most_points()
        centre = hint.centre()
        assert centre is not None
        to_photo = geometry.from_box(hint.values[10:]) if points is None else geometry.fit(points)
        probes = to_photo(likeness.PROBES)
        side = abs(to_photo.factor) * geometry.BOX_SIDE
        by_scale = probes * _SCALES[:, None]
        by_offset = probes + side * _OFFSETS[:, None]
        places = np.concatenate([by_scale, by_offset, _probes_in_forms(hint)])
        found = likeness.shows_face(photo, places)
        at_scales, at_offsets, in_forms = np.split(found, np.cumsum([len(_SCALES), len(_OFFSETS)]))
        yield _Photo(
            path,
            (photo.shape[0], photo.shape[1]),
            hint,
            centre,
            zlib.crc32(photo.tobytes()),
            at_scales,
            at_offsets,
            in_forms,
            np.abs(_SCALES - 1) * np.hypot(*centre) / side,
        )
