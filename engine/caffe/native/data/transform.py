"""`transform_param`: mean, scale, crop and mirror."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from caffe.errors import CaffeError, located
from caffe.formats import arrays
from caffe.proto.caffe_pb2 import TRAIN, TransformationParameter


class Transform:
    def __init__(self, options: TransformationParameter, phase: int) -> None:
        self.options, self.phase = options, phase
        if options.mean_file and options.mean_value:
            raise CaffeError("give mean_file or mean_value, not both")
        self.mean = np.array(options.mean_value or [0], np.float32).reshape(-1, 1, 1)
        if options.mean_file:
            with located("mean_file"):
                values = arrays.read(options.mean_file)
            self.mean = values.reshape((1, 1, *values.shape)[-3:])

    def batch(
        self, images: Iterable[tuple[str, np.ndarray]], count: int, random: np.random.Generator
    ) -> np.ndarray:
        """From each image's name and its channels x height x width pixels."""
        batch = np.zeros(0, np.float32)
        for index, (name, image) in enumerate(images):
            with located(name):
                pixels, mean = self._windows(image, random)
                if not index:
                    batch = np.empty((count, *pixels.shape), np.float32)
                if pixels.shape != batch.shape[1:]:
                    raise CaffeError(
                        f"is {pixels.shape}, but the batch's first image is {batch.shape[1:]}. "
                        "Resize the images, or set crop_size or force_color."
                    )
            np.subtract(pixels, mean, out=batch[index])
        batch *= self.options.scale
        return batch

    def _windows(self, image: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """The same cropped and mirrored part of the image and of the mean."""
        fitting = [image.shape] if self.options.mean_file else [(1, 1, 1), (len(image), 1, 1)]
        if self.mean.shape not in fitting:
            raise CaffeError(f"is {image.shape}, which the mean's {self.mean.shape} does not fit")
        rows = columns = slice(None)
        if crop := self.options.crop_size:
            spare = np.array(image.shape[1:]) - crop
            if spare.min() < 0:
                raise CaffeError(f"is {image.shape}, smaller than crop_size {crop}")
            corner = random.integers(spare + 1) if self.phase == TRAIN else spare // 2
            rows, columns = (slice(start, start + crop) for start in corner)
        step = -1 if self.options.mirror and random.integers(2) else 1  # In TEST too, as in Caffe.
        both = image, np.broadcast_to(self.mean, image.shape)
        return [array[:, rows, columns][:, :, ::step] for array in both]
