"""Running a net on faces and on their mirror images, which share one pass.

Every job does that here, and then joins the two sides in its own way: features are fused,
probabilities are averaged once mirrored classes are swapped, and so are keypoints.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from face_io.pixels import images
from face_io.placing.patches import patch_named
from facecaffe.recognition.runner import FeatureModel


class BothSides(NamedTuple):
    """One blob's values for N faces and for their mirror images. Each is N x D."""

    original: np.ndarray
    mirrored: np.ndarray


def run_with_mirrors(
    model: FeatureModel, faces: Sequence[np.ndarray], blobs: Sequence[str]
) -> list[BothSides]:
    """Each of `blobs`, for aligned faces of any size (H x W x C, uint8)."""
    return run_input_pairs(model, [input_pair(model, face) for face in faces], blobs)


def run_input_pairs(
    model: FeatureModel, pairs: Sequence[np.ndarray], blobs: Sequence[str]
) -> list[BothSides]:
    """The same, for a job that has had other threads call `input_pair` while the net ran."""
    outputs = model.run(np.concatenate(pairs), blobs)
    return [BothSides(original=output[0::2], mirrored=output[1::2]) for output in outputs]


def input_pair(model: FeatureModel, face: np.ndarray) -> np.ndarray:
    """What the net takes of a face, and what it takes of the mirror image: 2 x H x W x C."""
    original = net_input(model, face)
    if not model.preprocessing.patch:
        return np.stack([original, original[:, ::-1]])
    # The counterpart of a left-eye patch is the mirrored right eye, so the face is mirrored first.
    mirror_image = np.ascontiguousarray(face[:, ::-1])
    return np.stack([original, net_input(model, mirror_image)])


def net_input(model: FeatureModel, face: np.ndarray) -> np.ndarray:
    """The face, or the model's patch of it, in the net's size and channels: H x W x C."""
    if model.preprocessing.patch:
        face = patch_named(model.preprocessing.patch).cut(face)
    channels, height, width = model.shape
    return images.resize(images.with_channels(face, channels), (height, width))
