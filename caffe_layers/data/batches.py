"""Making one batch of faces: sample, read, flip, jitter, preprocess."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np

from caffe_layers.data.sampling import AUGMENTATION, Sampler
from data_prep.jitter import Jitter
from face_io.datasets.base import FaceSet
from face_io.preprocessing import Preprocessing


@dataclass(frozen=True)
class FaceBatches:
    faces: FaceSet
    sampler: Sampler  # It draws for all ranks together, and each takes its own rows.
    own_rows: range
    flip: bool
    jitter: Jitter
    preprocessing: Preprocessing
    seed: int

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [(len(self.own_rows), *self.faces.shape), (len(self.own_rows),)]

    def fill(self, step: int, arrays: Sequence[np.ndarray]) -> None:
        data, labels = arrays
        indices = self.sampler.indices(step)
        for slot, row in enumerate(self.own_rows):
            random = np.random.default_rng([self.seed, AUGMENTATION, step, row])
            image = self.jitter.apply(self.faces.image(int(indices[row])), random)
            if self.flip and random.random() < 0.5:
                image = image[:, ::-1]
            self.preprocessing.apply(image[None], data[slot : slot + 1])
            labels[slot] = self.faces.labels[indices[row]]
