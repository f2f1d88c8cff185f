"""The KeypointData layer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Tuple

from caffe_layers import messages
from caffe_layers.data.base import BatchData, BatchOptions
from caffe_layers.data.sampling import Sampler, SubsetSampler
from caffe_layers.data.targets import Keypoints
from face_io.datasets.keypoint_faces import KeypointFaces
from face_io.errors import InputError


@dataclass(frozen=True)
class KeypointOptions(BatchOptions):
    points: Tuple[str, ...] = ()  # All of them, if none is named.
    complete_only: bool = False

    def open_faces(self) -> KeypointFaces:
        return KeypointFaces(Path(self.source))

    def label_shapes(self) -> list[tuple[int, ...]]:
        return [(2 * len(self.points or self.open_faces().points.names),)] * 2


class KeypointData(BatchData):
    """Tops: images (N x C x H x W, preprocessed), points (N x 2P) and their mask (N x 2P)."""

    tops = ("data", "points")
    optional_tops = ("mask",)
    options_type = KeypointOptions
    options: KeypointOptions

    def prepare(self, bottom: Any, top: Any) -> None:
        self._has_mask = len(top) == 3
        super().prepare(bottom, top)

    def plan(self, faces: Any, size: int, shuffle: bool) -> tuple[Sampler, Keypoints]:
        options, source = self.options, self.options.source
        names = options.points or faces.points.names
        if options.flip and not faces.points.mirror:
            raise InputError(f"the points of {source} have no left and right partners to flip")
        partners = [
            faces.points.names[faces.points.mirror[n]]
            for n in faces.points.indices(names)
            if options.flip
        ]
        needed = [*names, *partners]
        rows = faces.usable_rows(needed if options.complete_only else names, options.complete_only)
        if not self._has_mask and len(faces.usable_rows(needed, True)) < len(rows):
            raise InputError(f"{source} lacks some points. Add a mask top, or complete_only: true.")
        messages.info(
            f"{source}: {len(rows):,} of its {len(faces):,} images have the points needed"
        )
        targets = Keypoints(
            faces.labels, faces.points, faces.points.indices(names), faces.shape[1:]
        )
        return SubsetSampler(rows, size, options.seed, shuffle), targets
