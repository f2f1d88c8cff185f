"""The KeypointData layer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence, Tuple

import numpy as np

from caffe_layers import messages
from caffe_layers.base import Blobs
from caffe_layers.data.base import BatchData, BatchOptions
from caffe_layers.data.sampling import Sampler, SubsetSampler
from caffe_layers.data.targets import KeypointTargets
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import InputError


@dataclass(frozen=True)
class KeypointOptions(BatchOptions):
    """The options of KeypointData. docs/layers.md says what each means."""

    points: Tuple[str, ...] = ()  # All of them, if none is named.
    complete_only: bool = False

    def open_faces(self) -> KeypointFaces:
        return KeypointFaces(Path(self.source))

    def label_shapes(self) -> list[tuple[int, ...]]:
        names = self.points or self.open_faces().points.names
        shape = (2 * len(names),)
        return [shape, shape]


class KeypointData(BatchData):
    """Tops: images (N x C x H x W, preprocessed), points (N x 2P) and their mask (N x 2P)."""

    tops = ("data", "points")
    optional_tops = ("mask",)
    options_type = KeypointOptions
    options: KeypointOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self._has_mask = len(top) == 3
        super().prepare(bottom, top)

    def plan(self, faces: Any, size: int, shuffle: bool) -> tuple[Sampler, KeypointTargets]:
        options = self.options
        names = options.points or faces.points.names
        rows = self._usable_rows(faces, names)
        messages.info(
            f"{options.source}: {len(rows):,} of its {len(faces):,} images have the points needed"
        )
        chosen = faces.points.indices(names)
        targets = KeypointTargets(faces.labels, faces.points, chosen, faces.shape[1:])
        return SubsetSampler(rows, size, options.seed, shuffle), targets

    def _usable_rows(self, faces: KeypointFaces, names: Sequence[str]) -> np.ndarray:
        options = self.options
        needed = list(names)
        if options.flip:  # A flip makes each point out of its partner.
            needed += self._partners_of(faces, names)
        if options.complete_only:
            return faces.usable_rows(needed, complete=True)
        rows = faces.usable_rows(names, complete=False)
        if not self._has_mask and len(faces.usable_rows(needed, complete=True)) < len(rows):
            raise InputError(
                f"{options.source} lacks some points. Add a mask top, or complete_only: true."
            )
        return rows

    def _partners_of(self, faces: KeypointFaces, names: Sequence[str]) -> list[str]:
        points = faces.points
        if not points.mirror:
            raise InputError(
                f"the points of {self.options.source} have no left and right partners to flip"
            )
        return [points.names[points.mirror[index]] for index in points.indices(names)]
