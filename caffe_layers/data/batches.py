"""Making one batch of faces: sample, read, flip, jitter, preprocess."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np

from caffe_layers.data.sampling import AUGMENTATION, Sampler
from caffe_layers.data.targets import Targets
from face_io.datasets.base import FaceSet
from face_io.pixels.preprocessing import Preprocessing
from face_io.placing.jitter import Jitter
from face_io.placing.patches import Patch, patch_shape


@dataclass(frozen=True)
class FaceBatches:
    """One rank's batches. It is sent to the loader processes, which call `fill`."""

    faces: FaceSet
    targets: Targets
    sampler: Sampler  # It draws for all ranks together, and each takes its own rows.
    own_rows: range
    flip: bool
    jitter: Jitter
    preprocessing: Preprocessing
    seed: int
    patch: Patch | None = None

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of the images (N x C x H x W), and then of each of the targets."""
        sample_shapes = [patch_shape(self.patch, self.faces.shape), *self.targets.shapes]
        return [(len(self.own_rows), *shape) for shape in sample_shapes]

    def fill(self, step: int, arrays: Sequence[np.ndarray]) -> None:
        """Write the batch of that step into `arrays`, which have those shapes."""
        images, *target_arrays = arrays
        indices = self.sampler.indices(step)
        for place, row in enumerate(self.own_rows):
            index = int(indices[row])
            # With a generator for each row, the number of ranks makes no difference.
            random = np.random.default_rng([self.seed, AUGMENTATION, step, row])
            change = self.jitter.draw(self.faces.shape[1:], random, self.flip)
            image = change.apply(self.faces.image(index))
            if self.patch:
                image = self.patch.cut(image)
            self.preprocessing.apply(image[None], images[place : place + 1])
            for array, value in zip(target_arrays, self.targets.of(index, change)):
                array[place] = value
