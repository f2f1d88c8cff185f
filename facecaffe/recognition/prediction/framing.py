"""Where the face lay in a net's training images, so that one from a photo can be cut alike."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

import numpy as np

from face_io.placing import geometry
from face_io.placing.geometry import TEMPLATE, TEMPLATE_HEIGHT, Similarity

_MOST_OFFSET = 0.35  # Of the points' spread. That is 8 pixels in an aligned face of 112x96.
_MOST_MISFIT = 0.25
_LEAST_SPREAD = 0.05  # Of the image's height. Points that are closer show no face.
_MOST_NATURAL_STRETCH = 1.12  # Beyond this, the training images were stretched to the net's size.
# The two eyes and the mouth's corners, in layouts whose points are usually just numbered.
_NUMBERED_LAYOUTS = {5: ([0, 1], [3, 4]), 68: (list(range(36, 48)), [48, 54])}


class Framing(NamedTuple):
    """The height and width of an image, and the transform from the template into it."""

    size: tuple[int, int]
    from_template: Similarity

    @staticmethod
    def aligned_to(size: tuple[int, int]) -> Framing:
        """As align_faces frames a face."""
        return Framing(size, geometry.frame(size))

    def to_photo(self, points: np.ndarray) -> Similarity:
        """The transform from the frame to a photo, by the five points of a face in that photo."""
        return geometry.fit(points).after(self.from_template.inverse())

    def matches(self, points: np.ndarray, size: tuple[int, int]) -> bool:
        """Whether an image of `size`, with a face at those five points, is framed so already."""
        wanted = _as_shares(self.from_template(TEMPLATE), self.size)
        found = _as_shares(geometry.fit(points)(TEMPLATE), size)
        return bool(np.abs(found - wanted).mean() <= _MOST_OFFSET * wanted.std())


def framing_of_shape(
    names: Sequence[str], shape: np.ndarray, net_size: tuple[int, int]
) -> Framing | None:
    """The framing that a keypoint net's mean shape shows, if eyes and a mouth are among its points.

    `shape` is points x (x, y), from -1 to 1 between the image's edges.
    """
    eyes, mouth = _eyes_and_mouth(names)
    if len(eyes) < 2 or not mouth:
        return None
    shares = (shape + 1) / 2
    by_x = shares[eyes][np.argsort(shares[eyes, 0])]
    half = len(eyes) // 2
    triangle = np.array([by_x[:half].mean(0), by_x[-half:].mean(0), shares[mouth].mean(0)])
    template = np.array([TEMPLATE[0], TEMPLATE[1], TEMPLATE[3:].mean()])

    across, down = _spans(geometry.as_complex(triangle))
    if min(across, down) < _LEAST_SPREAD:
        return None
    usual_across, usual_down = _spans(template)
    size = _unstretched(net_size, usual_across / usual_down * down / across)
    pixels = geometry.as_complex(triangle * size[::-1] - 0.5)
    from_template = geometry.fit_between(template, pixels)
    if np.abs(from_template(template) - pixels).mean() > _MOST_MISFIT * pixels.std():
        return None
    return Framing(size, from_template)


def _eyes_and_mouth(names: Sequence[str]) -> tuple[list[int], list[int]]:
    def named(pattern: str) -> list[int]:
        return [index for index, name in enumerate(names) if re.search(pattern, name, re.I)]

    eyes = named("eye(?!_?brow)|pupil")
    if not eyes:
        return _NUMBERED_LAYOUTS.get(len(names), ([], []))
    return eyes, named("mouth|lip")


def _spans(triangle: np.ndarray) -> tuple[float, float]:
    """From eye to eye, and from the eyes down to the mouth."""
    first_eye, second_eye, mouth = triangle
    return (second_eye - first_eye).real, (mouth - (first_eye + second_eye) / 2).imag


def _unstretched(net_size: tuple[int, int], width_by_height: float) -> tuple[int, int]:
    """A size at least as fine as the net's, in the proportions that the training images had."""
    net_proportions = net_size[1] / net_size[0]
    if 1 / _MOST_NATURAL_STRETCH < width_by_height / net_proportions < _MOST_NATURAL_STRETCH:
        width_by_height = net_proportions
    height = max(net_size[0], TEMPLATE_HEIGHT)
    return height, round(height * width_by_height)


def _as_shares(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return (points.real + 0.5) / size[1] + 1j * (points.imag + 0.5) / size[0]
