"""The RouteByPose layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence, Tuple

import numpy as np

from caffe_layers.base import BlobNames, Blobs, FaceLayer, sample_labels, set_data
from face_io.errors import InputError
from face_io.labels.tasks import MISSING


@dataclass(frozen=True)
class RoutingOptions:
    """`groups` has the pose classes of each group."""

    groups: Tuple[Tuple[int, ...], ...]

    def __post_init__(self) -> None:
        poses = [pose for group in self.groups for pose in group]
        if not poses or min(poses) < 0 or len(set(poses)) < len(poses):
            raise InputError("groups must list pose classes from 0, each once, as in [[0], [1, 2]]")


class RouteByPose(FaceLayer):
    """Shares out a batch's labels among classifiers that each see one group of poses.

    Bottoms: people (M), poses (M). A top for each group: the people, with -1 outside the group.
    A SoftmaxWithLoss with `ignore_label: -1` then sees that group alone. Its loss is 0 if the
    batch has nobody in the group.
    """

    options_type = RoutingOptions

    def blob_names(self, bottom_count: int) -> BlobNames:
        groups = [f"group {number}" for number in range(1, len(self.options.groups) + 1)]
        return BlobNames(bottoms=("people", "poses"), tops=groups)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in top:
            blob.reshape(bottom[0].count)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        count = bottom[0].count
        people = sample_labels(bottom[0], count)
        poses = sample_labels(bottom[1], count)
        for blob, group in zip(top, self.options.groups):
            set_data(blob, np.where(np.isin(poses, group), people, np.float32(MISSING)))

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        pass
