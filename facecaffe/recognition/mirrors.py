"""Running a net on faces and on their mirror images, which share one pass.

Every job does that here, and then joins the two sides in its own way: features are fused,
probabilities are averaged once mirrored classes are swapped, and so are keypoints.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from face_io.pixels.images import resize, with_channels
from face_io.pixels.opencv import cv2
from facecaffe.recognition.net_input import fitted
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
        return np.stack([original, _mirrored(original)])
    # The counterpart of a left-eye patch is the mirrored right eye, so the face is mirrored first.
    return np.stack([original, net_input(model, _mirrored(face))])


def _mirrored(image: np.ndarray) -> np.ndarray:
    """NumPy would copy it pixel by pixel, which takes as long as decoding it."""
    return cv2.flip(image, 1).reshape(image.shape)


def net_input(model: FeatureModel, face: np.ndarray) -> np.ndarray:
    """The face, or the model's patch of it, in the net's size and channels: H x W x C."""
    if model.outputs.points:  # Points are told from the image's edges, so none is cropped away.
        face = resize(with_channels(face, model.shape[0]), model.shape[1:])
    return fitted(face, model.shape, model.preprocessing.patch)
