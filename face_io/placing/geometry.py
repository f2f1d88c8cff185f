"""Similarity transforms between the face template and an image. Points are complex: x + iy."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from face_io.pixels import images
from face_io.pixels.opencv import cv2

TEMPLATE_HEIGHT = 112
TEMPLATE_WIDTH = 96
# Eyes, nose and mouth corners (Wen et al. 2016), in pixels from 0.
TEMPLATE = np.array(
    [
        30.2946 + 51.6963j,
        65.5318 + 51.5014j,
        48.0252 + 71.7366j,
        33.5493 + 92.3655j,
        62.7299 + 92.2041j,
    ]
)
_CENTRED_TEMPLATE = TEMPLATE - TEMPLATE.mean()
_DEPTHS = np.array([0, 0, 22, 5, 5])  # Roughly how far each point lies in front of the eyes.
_YAWS = np.radians(np.arange(-90, 91, 15))
# Where MTCNN's box lies in the template, on average over photos of LFW; centred left to right.
BOX_CENTRE = 47.5 + 63.5j
BOX_SIDE = 95


def as_complex(points: np.ndarray) -> np.ndarray:
    """Points as complex numbers, from an array whose last axis is x and y."""
    return points[..., 0] + 1j * points[..., 1]


def as_pairs(points: np.ndarray) -> np.ndarray:
    """Complex points as an array whose last axis is x and y."""
    return np.stack([points.real, points.imag], -1)


def corners_of(size: tuple[int, ...]) -> np.ndarray:
    """The four outer corners of an image whose size starts with height and width."""
    height, width = size[:2]
    return np.array([0, width, width + 1j * height, 1j * height]) - (0.5 + 0.5j)


def middle_of(size: tuple[int, ...]) -> complex:
    """The centre of an image whose size starts with height and width."""
    return complex(size[1] - 1, size[0] - 1) / 2


class Similarity(NamedTuple):
    """z -> factor * z + shift. A complex factor can turn and scale, but never reflect."""

    factor: complex
    shift: complex

    def __call__(self, points: np.ndarray | complex) -> np.ndarray:
        return self.factor * np.asarray(points) + self.shift

    def after(self, first: Similarity) -> Similarity:
        """The transform that applies `first`, and then this one."""
        return Similarity(self.factor * first.factor, complex(self(first.shift)))

    def inverse(self) -> Similarity:
        return Similarity(1 / self.factor, -self.shift / self.factor)


def fit(points: np.ndarray) -> Similarity:
    """The transform from the template to an image, by least squares on its landmarks.

    `points` is 2 to 5 rows of x and y, in pixels and in the order of TEMPLATE.

    This is the direction in which MATLAB's cp2tform solves. The other gives a smaller face.
    """
    return fit_between(TEMPLATE[: len(points)], as_complex(points))


def fit_between(source: np.ndarray, target: np.ndarray) -> Similarity:
    """The transform that takes some complex points nearest to others, by least squares."""
    centred = source - source.mean()
    factor = np.vdot(centred, target) / np.vdot(centred, centred)
    return Similarity(factor, target.mean() - factor * source.mean())


def roll_of(points: np.ndarray) -> float:
    """The degrees by which `fit` turns the template clockwise for five points, from -180 to 180."""
    return math.degrees(cmath.phase(np.vdot(_CENTRED_TEMPLATE, as_complex(points))))


def misfit_and_roll(points: np.ndarray) -> tuple[float, float]:
    """How far two to five landmarks are from a face's shape, and by how many degrees they lean.

    The face may be turned to either side, up to the profile. The misfit is 0 if the shape is
    exact, and 1 if they have none of it.
    """
    count = len(points)
    yaws = _YAWS[:, None] if count > 2 else np.zeros((1, 1))  # Two eyes cannot show a turn.
    views = TEMPLATE.real * np.cos(yaws) + _DEPTHS * np.sin(yaws) + 1j * TEMPLATE.imag
    views = views[:, :count] - views[:, :count].mean(1, keepdims=True)
    target = as_complex(points) - as_complex(points).mean()
    cosines = views.conj() @ target / np.linalg.norm(views, axis=1) / np.linalg.norm(target)
    best = cosines[np.abs(cosines).argmax()]
    misfit = np.sqrt(max(0, 1 - abs(best) ** 2))
    roll = np.angle(best, deg=True)
    return float(misfit), float(roll)


def from_box(box: np.ndarray) -> Similarity:
    """The transform from the template to an image, by a box's x, y, width and height."""
    x, y, width, height = box
    factor = np.sqrt(width * height) / BOX_SIDE
    centre = complex(x + (width - 1) / 2, y + (height - 1) / 2)
    return Similarity(factor, centre - factor * BOX_CENTRE)


def frame(size: tuple[int, ...]) -> Similarity:
    """The transform from the template to an aligned image: scaled to its height, and centred."""
    height, width = size[:2]
    return centred(height / TEMPLATE_HEIGHT, (TEMPLATE_HEIGHT, TEMPLATE_WIDTH), (height, width))


def scaling(factor: float) -> Similarity:
    """The transform from an image to a copy of `factor` times its size."""
    return Similarity(factor, (factor - 1) * (0.5 + 0.5j))


def centred(factor: complex, source: tuple[int, ...], target: tuple[int, ...]) -> Similarity:
    """The scaling and turn that take the centre of an image of one size to that of another."""
    return Similarity(factor, middle_of(target) - factor * middle_of(source))


def warp(image: np.ndarray, to_image: Similarity, size: tuple[int, int]) -> np.ndarray:
    """The picture of `size` whose pixel z shows the image at to_image(z). Outside it is black."""
    steps = min(int(abs(to_image.factor) + 0.5), *image.shape[:2])
    if steps > 1:  # Interpolation alone would alias, so whole blocks are averaged first.
        image, to_image = _blocks_in_view(image, to_image, size, steps)
    factor, shift = to_image
    matrix = np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(image, matrix, size[::-1], flags=flags))


def _blocks_in_view(
    image: np.ndarray, to_image: Similarity, size: tuple[int, int], side: int
) -> tuple[np.ndarray, Similarity]:
    """The means of the square blocks that a warp reads, and the transform that leads to them."""
    to_blocks = scaling(1 / side).after(to_image)
    corners = as_pairs(to_blocks(corners_of(size)))
    counts = np.array([image.shape[1], image.shape[0]]) // side
    left, top = np.clip(np.floor(corners.min(0)) - 1, 0, counts - 1).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(0)) + 2, 1, counts).astype(int)
    in_view = image[top * side : bottom * side, left * side : right * side]
    blocks = images.resize(in_view, (bottom - top, right - left))
    return blocks, Similarity(1, -complex(left, top)).after(to_blocks)
