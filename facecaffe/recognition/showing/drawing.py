"""Boxes and names, drawn into a photo."""

from __future__ import annotations

import colorsys
import zlib
from typing import NamedTuple, Sequence

import numpy as np

from face_io.pixels.opencv import cv2
from facecaffe.recognition.photos.face import Box
from facecaffe.recognition.photos.sightings import STRANGER, UNKNOWN, Sighting
from facecaffe.recognition.showing.lettering import lettered

_NAMELESS = (215, 215, 215)
_SMALLEST_LETTERS = 11  # In pixels.


class Mark(NamedTuple):
    """What is drawn for one face."""

    box: Box
    text: str
    colour: tuple[int, int, int]


def marks_of(sightings: Sequence[Sighting]) -> list[Mark]:
    """A mark for each face. One without a name says why it has none."""
    marks = []
    for sighting in sightings:
        if sighting.face is None:
            continue
        if sighting.person is not None:
            marks.append(Mark(sighting.face.box, sighting.person, _colour_of(sighting.person)))
        else:
            reason = UNKNOWN if sighting.status == STRANGER else sighting.status
            marks.append(Mark(sighting.face.box, reason, _NAMELESS))
    return marks


def with_marks(image: np.ndarray, marks: Sequence[Mark]) -> np.ndarray:
    """A copy of the image with the marks. Their size follows the photo's and the face's."""
    canvas = image.copy()
    side = max(image.shape[:2])
    for mark in marks:
        x, y, width, height = map(round, mark.box)
        thickness = max(1, round(min(side / 350, width / 20)))
        cv2.rectangle(canvas, (x, y), (x + width, y + height), mark.colour, thickness)
    # Names go on top of all boxes, and the main face's, which is first, on top of all names.
    for mark in reversed(marks):
        size = max(_SMALLEST_LETTERS, np.clip(mark.box.width / 5, side / 110, side / 35))
        _paste_under(canvas, lettered(mark.text, round(size), mark.colour), mark.box)
    return canvas


def _paste_under(canvas: np.ndarray, label: np.ndarray, box: Box) -> None:
    """At the photo's edge, the label moves in."""
    label = label[: canvas.shape[0], : canvas.shape[1]]
    height, width, _ = label.shape
    left = np.clip(round(box.x + (box.width - width) / 2), 0, canvas.shape[1] - width)
    top = np.clip(round(box.y + box.height), 0, canvas.shape[0] - height)
    canvas[top : top + height, left : left + width] = label


def _colour_of(person: str) -> tuple[int, int, int]:
    """A light colour that follows from the name, so that it is the same in every photo."""
    hue = zlib.crc32(ascii(person).encode()) % 360 / 360
    red, green, blue = (round(255 * share) for share in colorsys.hsv_to_rgb(hue, 0.55, 1))
    return blue, green, red
