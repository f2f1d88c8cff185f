"""`transform_param`: mean, scale, crop and mirror."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from caffe.errors import CaffeError, located
from caffe.formats import arrays
from caffe.proto.caffe_pb2 import TRAIN, TransformationParameter


class Transform:
    """Crops and mirrors images, subtracts the mean, and then multiplies by the scale."""

    def __init__(self, options: TransformationParameter, phase: int) -> None:
        self.options = options
        self.phase = phase
        if options.mean_file and options.mean_value:
            raise CaffeError("give mean_file or mean_value, not both")
        self.mean = np.array(options.mean_value or [0], np.float32).reshape(-1, 1, 1)
        if options.mean_file:
            with located("mean_file"):
                values = arrays.read(options.mean_file)
            padded_shape = (1, 1, *values.shape)
            self.mean = values.reshape(padded_shape[-3:])

    def batch(
        self, images: Iterable[tuple[str, np.ndarray]], count: int, random: np.random.Generator
    ) -> np.ndarray:
        """Return `count` images as one float32 array of count x channels x height x width.

        Each image comes as its name, for messages, and its channels x height x width pixels.
        """
        batch = np.zeros(0, np.float32)
        for index, (name, image) in enumerate(images):
            with located(name):
                pixels, mean = self._crop_and_mirror(image, random)
                if index == 0:
                    batch = np.empty((count, *pixels.shape), np.float32)
                if pixels.shape != batch.shape[1:]:
                    raise CaffeError(
                        f"is {pixels.shape}, but the batch's first image is {batch.shape[1:]}. "
                        "Resize the images, or set crop_size or force_color."
                    )
            np.subtract(pixels, mean, out=batch[index])
        batch *= self.options.scale
        return batch

    def _crop_and_mirror(
        self, image: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the same part of the image and of the mean, both mirrored or neither."""
        self._require_mean_to_fit(image)
        rows, columns = self._choose_crop(image, random)
        pixels = image[:, rows, columns]
        mean = np.broadcast_to(self.mean, image.shape)[:, rows, columns]
        if self.options.mirror and random.integers(2):  # Caffe mirrors at random in TEST too.
            return pixels[:, :, ::-1], mean[:, :, ::-1]
        return pixels, mean

    def _require_mean_to_fit(self, image: np.ndarray) -> None:
        if self.options.mean_file:
            fits = self.mean.shape == image.shape
        else:
            fits = len(self.mean) in (1, len(image))
        if not fits:
            raise CaffeError(f"is {image.shape}, which the mean's {self.mean.shape} does not fit")

    def _choose_crop(self, image: np.ndarray, random: np.random.Generator) -> tuple[slice, slice]:
        """Return the rows and columns to keep: anywhere in training, and otherwise the centre."""
        size = self.options.crop_size
        if not size:
            return slice(None), slice(None)
        spare = np.array(image.shape[1:]) - size
        if spare.min() < 0:
            raise CaffeError(f"is {image.shape}, smaller than crop_size {size}")
        top, left = random.integers(spare + 1) if self.phase == TRAIN else spare // 2
        return slice(top, top + size), slice(left, left + size)
