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
        each = [patch_shape(self.patch, self.faces.shape), *self.targets.shapes]
        return [(len(self.own_rows), *shape) for shape in each]

    def fill(self, step: int, arrays: Sequence[np.ndarray]) -> None:
        data, *labels = arrays
        indices = self.sampler.indices(step)
        for slot, row in enumerate(self.own_rows):
            index, random = (
                int(indices[row]),
                np.random.default_rng([self.seed, AUGMENTATION, step, row]),
            )
            change = self.jitter.draw(self.faces.shape[1:], random, self.flip)
            image = change.apply(self.faces.image(index))
            image = self.patch.cut(image) if self.patch else image
            self.preprocessing.apply(image[None], data[slot : slot + 1])
            for array, value in zip(labels, self.targets.of(index, change)):
                array[slot] = value
