"""A blob with one row per class: centres, or a classifier's weights."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Optional

import numpy as np

from caffe_layers.base import Blob, FaceLayer, set_data
from caffe_layers.options import require_at_least


@dataclass(frozen=True)
class ClassRowOptions:
    """The number of rows, and how their first values are drawn."""

    classes: int
    seed: int = 0
    std: Optional[float] = None  # By default, each row starts at about unit length.

    def __post_init__(self) -> None:
        require_at_least(1, classes=self.classes)
        require_at_least(0, seed=self.seed, std=self.std)


def add_class_rows(layer: FaceLayer, features: Blob) -> None:
    """Give the layer its first blob, of classes x D, for features of D values each.

    The values are uniform. By default they have the range of Caffe's xavier filler.
    """
    options = layer.options
    width = math.prod(tuple(features.shape)[1:])
    std = width**-0.5 if options.std is None else options.std
    limit = std * math.sqrt(3)
    uniform = np.random.default_rng(options.seed).random((options.classes, width), np.float32)
    layer.blobs.add_blob(options.classes, width)
    set_data(layer.blobs[0], (2 * uniform - 1) * limit)
