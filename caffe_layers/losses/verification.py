"""The VerificationLoss layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

import caffe
from caffe_layers.base import (
    Blobs,
    data,
    diff,
    of_each_rank,
    rows,
    sample_labels,
    set_data,
    set_diff,
)
from caffe_layers.losses.base import FeatureLoss
from caffe_layers.maths import Array, verification
from caffe_layers.options import require_at_least
from face_io.errors import InputError
from face_io.models.extras import host_data

# The places of the two values in the first blob of a loss on distances.
_MARGIN = 0
_PAIRS_SINCE_RESET = 1


@dataclass(frozen=True)
class VerificationOptions:
    """`margin` holds until the first reset, and `reset_every` is a number of pairs."""

    kind: Literal["l2", "l2+", "l2-", "l1", "cosine"] = "l2"
    margin: float = 1
    reset_every: int = 200_000

    def __post_init__(self) -> None:
        require_at_least(0, margin=self.margin)
        require_at_least(1, reset_every=self.reset_every)


class VerificationLoss(FeatureLoss):
    """DeepID2's loss on pairs. Bottoms: features and labels, from FaceData with `pairs: true`.

    "cosine" has one learned blob: its gain and bias. The others have two for `lr_mult: 0`: the
    margin with the number of pairs since its reset, and a tally of those pairs' distances. Descent
    would drive the margin to 0, so it is reset to the distance that best separates them.
    """

    options_type = VerificationOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self._is_cosine = self.options.kind == "cosine"
        self.blobs.add_blob(2)
        if self._is_cosine:
            gain_and_bias = np.array([1, 0])
            set_data(self.blobs[0], gain_and_bias)
        else:
            self.blobs[0].data[_MARGIN] = self.options.margin  # This blob lives on the host.
            self.blobs.add_blob(verification.TALLY_BINS)

    def evaluate(self, bottom: Blobs) -> tuple[list[Array], Array]:
        x = rows(data(bottom[0]))
        if len(x) % 2:
            raise InputError(f"takes its batch in pairs, so it cannot have {len(x)} samples")
        sample_labels(bottom[1], len(x))  # This only checks their number.
        labels = data(bottom[1]).reshape(-1)
        same = labels[::2] == labels[1::2]
        if self._is_cosine:
            gain_and_bias = data(self.blobs[0])
            loss, gradient, self._own_gradient = verification.cosine_loss(x, same, gain_and_bias)
            return [loss], gradient

        margin = data(self.blobs[0])[_MARGIN]
        loss, gradient, distances = verification.distance_loss(x, same, margin, self.options.kind)
        if self.phase == caffe.TRAIN:
            self._adapt_margin(distances, same)
        return [loss], gradient

    def _adapt_margin(self, distances: Array, same: Array) -> None:
        """Add the pairs of all ranks to the tally, and reset the margin if that is due."""
        tally_blob = self.blobs[1]
        tallies = of_each_rank(verification.tally(distances, same))
        set_data(tally_blob, data(tally_blob) + tallies.sum(0))
        state = self.blobs[0].data
        state[_PAIRS_SINCE_RESET] += len(distances) * len(tallies)
        if state[_PAIRS_SINCE_RESET] >= self.options.reset_every:
            state[_MARGIN] = verification.best_margin(host_data(tally_blob))
            state[_PAIRS_SINCE_RESET] = 0
            set_data(tally_blob, np.zeros(verification.TALLY_BINS, np.float32))

    def update_parameters(self, weight: Array) -> None:
        if self._is_cosine:
            set_diff(self.blobs[0], diff(self.blobs[0]) + weight * self._own_gradient)
