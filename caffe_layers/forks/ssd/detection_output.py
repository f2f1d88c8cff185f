"""The DetectionOutput layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

import numpy as np

from caffe_layers.base import Blobs, set_data
from caffe_layers.forks.ssd.inference import InferenceLayer
from caffe_layers.maths.detections import CodeType, best_first, decode, survivors
from caffe_layers.options import require_at_least
from face_io.errors import InputError
from face_io.models.extras import host_data

COLUMNS = 7  # The image, the label, the score, and the box's left, top, right and bottom.
_SCORE = 2


@dataclass(frozen=True)
class DetectionOptions:
    """The options of DetectionOutput, with SSD's names and defaults. None is no limit."""

    num_classes: int
    share_location: bool = True  # Whether all classes have the same box at a prior.
    background_label_id: int = 0
    code_type: CodeType = "CORNER"
    variance_encoded_in_target: bool = False
    confidence_threshold: Optional[float] = None
    top_k: Optional[int] = None  # For each class, before suppression.
    nms_threshold: float = 0.3
    eta: float = 1
    keep_top_k: Optional[int] = None  # For each image, after it.
    clip: bool = False

    def __post_init__(self) -> None:
        require_at_least(1, num_classes=self.num_classes, top_k=self.top_k)
        require_at_least(1, keep_top_k=self.keep_top_k)
        require_at_least(0, nms_threshold=self.nms_threshold)
        if not 0 < self.eta <= 1:
            raise InputError(f"eta is {self.eta}, but must be above 0 and at most 1")
        if self.num_classes == 1 and self.background_label_id == 0:
            raise InputError("has no class but the background. Set background_label_id to -1.")

    @property
    def labels(self) -> list[int]:
        """The classes that are looked for."""
        return [label for label in range(self.num_classes) if label != self.background_label_id]

    @property
    def boxes_per_prior(self) -> int:
        return 1 if self.share_location else self.num_classes

    @property
    def least_score(self) -> np.float32:
        """A box's score must be above this."""
        given = self.confidence_threshold
        return np.finfo(np.float32).min if given is None else np.float32(given)


class DetectionOutput(InferenceLayer):
    """Turns SSD's predictions into boxes, and keeps the best of those that overlap.

    Bottoms: the offsets (N x 4P, or N x 4PC without `share_location`), the scores (N x PC) and
    PriorBox's top. Top: 1 x 1 x D x 7, in order of image, label and falling score. If the whole
    batch has no detection, each image has a row with its number and six times -1.
    """

    bottoms = ("offsets", "scores", "priors")
    optional_bottoms = ("image",)  # SSD draws on it, and we ignore it.
    tops = ("detections",)
    options_type = DetectionOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        images = bottom[0].shape[0]
        priors = tuple(bottom[2].shape)
        if len(priors) < 3 or priors[1] != 2 or priors[2] % 4:
            raise InputError(f"needs priors of 1 x 2 x 4P as its third bottom, not {priors}")
        self._prior_count = priors[2] // 4
        values_per_prior = [4 * self.options.boxes_per_prior, self.options.num_classes]
        for name, blob, values in zip(self.bottoms, bottom, values_per_prior):
            if blob.count != images * self._prior_count * values:
                raise InputError(
                    f"has {self._prior_count} priors, and needs {values} {name} for each, but the "
                    f"{name} have the shape {tuple(blob.shape)}. Check num_classes, and that each "
                    "PriorBox makes as many boxes as its convolutions predict."
                )
        top[0].reshape(1, 1, 1, COLUMNS)  # Only `forward` can tell the number of rows.

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        images = bottom[0].shape[0]
        offsets = host_data(bottom[0]).reshape(images, self._prior_count, -1, 4)
        scores = host_data(bottom[1]).reshape(images, self._prior_count, -1)
        priors, variances = host_data(bottom[2])[0].reshape(2, -1, 4)
        if not self.options.variance_encoded_in_target:
            offsets = offsets * variances[:, None]

        found = [self._of_image(i, offsets[i], scores[i], priors) for i in range(images)]
        rows = np.concatenate(found)
        if not len(rows):
            rows = np.full((images, COLUMNS), -1, np.float32)
            rows[:, 0] = range(images)
        top[0].reshape(1, 1, len(rows), COLUMNS)
        set_data(top[0], rows)

    def _of_image(
        self, image: int, offsets: np.ndarray, scores: np.ndarray, priors: np.ndarray
    ) -> np.ndarray:
        parts = []
        for label in self.options.labels:
            own_offsets = offsets[:, 0 if self.options.share_location else label]
            found = self._of_class(own_offsets, scores[:, label], priors)
            parts.append(np.hstack([np.full((len(found), 2), (image, label), np.float32), found]))
        rows = np.concatenate(parts)
        return rows[np.sort(best_first(rows[:, _SCORE], self.options.keep_top_k))]

    def _of_class(self, offsets: np.ndarray, scores: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """The score and the box of each detection, best first."""
        options = self.options
        likely = np.flatnonzero(scores > options.least_score)
        likely = likely[best_first(scores[likely], options.top_k)]
        boxes = decode(offsets[likely], priors[likely], options.code_type)
        if options.clip:
            boxes = boxes.clip(0, 1)
        kept = survivors(boxes, options.nms_threshold, options.eta, options.keep_top_k)
        return np.column_stack([scores[likely], boxes])[kept]
