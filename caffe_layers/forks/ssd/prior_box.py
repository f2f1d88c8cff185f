"""The PriorBox layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence, Tuple

import numpy as np

from caffe_layers.base import Blobs, set_data
from caffe_layers.forks.ssd.inference import InferenceLayer
from caffe_layers.maths.priors import cell_boxes, other_ratios, prior_corners
from face_io.errors import InputError


@dataclass(frozen=True)
class PriorBoxOptions:
    """The options of PriorBox, with SSD's names and defaults. Sizes and steps are in pixels."""

    min_size: Tuple[float, ...]
    max_size: Tuple[float, ...] = ()
    aspect_ratio: Tuple[float, ...] = ()
    flip: bool = True
    clip: bool = False
    variance: Tuple[float, ...] = (0.1,)
    img_size: Tuple[int, ...] = ()  # Height and width. By default they are the second bottom's.
    step: Tuple[float, ...] = ()  # Down and across. By default the cells divide the image evenly.
    offset: float = 0.5
    faceboxes: bool = False

    def __post_init__(self) -> None:
        for name in ("min_size", "max_size", "aspect_ratio", "variance", "img_size", "step"):
            if any(value <= 0 for value in getattr(self, name)):
                raise InputError(f"{name} is {list(getattr(self, name))}, but must be above 0")
        if not self.min_size:
            raise InputError("needs a min_size")
        if len(self.max_size) not in (0, len(self.min_size)):
            raise InputError("needs a max_size for each min_size, or none")
        if any(most <= least for least, most in zip(self.min_size, self.max_size)):
            raise InputError("each max_size must be above its min_size")
        if len(self.variance) not in (1, 4):
            raise InputError(f"needs one variance or four, not {len(self.variance)}")
        if len(self.img_size) not in (0, 2) or len(self.step) not in (0, 2):
            raise InputError("img_size and step each take two values, the height's first")

    def priors(self, bottom_shapes: Sequence[Sequence[int]]) -> np.ndarray:
        """The top for bottoms of these shapes."""
        if any(len(shape) != 4 for shape in bottom_shapes):
            raise InputError(f"needs bottoms of N x C x H x W, not {bottom_shapes}")
        cells = bottom_shapes[0][2:]
        image = self.img_size or bottom_shapes[1][2:]
        steps = self.step or (image[0] / cells[0], image[1] / cells[1])
        ratios = other_ratios(self.aspect_ratio, self.flip)
        boxes = cell_boxes(self.min_size, self.max_size, ratios, self.faceboxes)
        corners = prior_corners(boxes, cells, image, steps, self.offset)
        if self.clip:
            corners = corners.clip(0, 1)
        variances = np.broadcast_to(self.variance, corners.shape)
        return np.array([corners, variances], np.float32).reshape(1, 2, -1)


class PriorBox(InferenceLayer):
    """The boxes from which SSD's predictions start. Only the shapes of its bottoms matter.

    Bottoms: a map of features, and the image. Top: 1 x 2 x 4P, with the corners of the P boxes
    and then their variances.
    """

    bottoms = ("features", "image")
    tops = ("priors",)
    options_type = PriorBoxOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self._shapes: list[tuple[int, ...]] = []

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shapes = [tuple(blob.shape) for blob in bottom]
        if shapes != self._shapes:
            self._priors = self.options.priors(shapes)
            self._shapes = shapes
        top[0].reshape(*self._priors.shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        set_data(top[0], self._priors)
