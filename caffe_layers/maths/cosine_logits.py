"""The core of the normalised and margin classifiers."""

from __future__ import annotations

from typing import Callable, Tuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array
from caffe_layers.maths.normalize import normalize, normalize_gradient, row_norms

# Takes the cosines to the samples' own classes, and returns their new values and the slopes.
Margin = Callable[[Array], Tuple[Array, Array]]

EPS = 1e-12


class CosineLogits:
    """One pass of logits[i, j] = scale * cos(x_i, w_j), with a margin where j is i's own class.

    `x` is M x D, `weights` classes x D, `labels` M, and `logits` M x classes. With no `scale`,
    each feature's own length serves. The weights are never copied: the cosines are divided by
    their norms instead, which matters at 90,000 classes.
    """

    def __init__(
        self,
        x: Array,
        weights: Array,
        scale: Array | float | None,
        labels: Array | None = None,
        margin: Margin | None = None,
    ) -> None:
        self._unit_x, self._lengths = normalize(x, EPS)
        self._weights = weights
        self._weight_norms = row_norms(weights, EPS)
        self._is_scaled_by_length = scale is None
        self._scale = self._lengths if scale is None else scale
        self._cosines = (self._unit_x @ weights.T) / self._weight_norms
        self.logits = self._cosines * self._scale
        self._own: tuple[Array, Array] | None = None  # It indexes each sample's own class.
        if margin:
            self._apply_margin(margin, labels)

    def _apply_margin(self, margin: Margin, labels: Array) -> None:
        samples = array_namespace(labels).arange(len(labels), device=device(self.logits))
        self._own = (samples[:, None], labels[:, None])
        cosines = self._cosines[self._own]
        values, self._slopes = margin(cosines)
        self._penalties = values - cosines
        self.logits[self._own] = values * self._scale

    def backward(self, d_logits: Array, weight_diff: Array) -> tuple[Array, Array]:
        """Add to `weight_diff`, and return the gradients of x (M x D) and of the scale."""
        d_scales = (d_logits * self._cosines).sum(1)[:, None]  # There is one for each sample.
        d_products = d_logits * self._scale / self._weight_norms  # They are unit_x @ weights.T.
        if self._own:
            d_scales += d_logits[self._own] * self._penalties
            d_products[self._own] *= self._slopes

        # A row's length does not matter, so the gradient loses its part along that row.
        along_weights = (d_products * self._cosines).sum(0) / self._weight_norms
        weight_diff += d_products.T @ self._unit_x
        weight_diff -= along_weights[:, None] * self._weights

        d_x = normalize_gradient(self._unit_x, self._lengths, d_products @ self._weights)
        if self._is_scaled_by_length:
            d_x += d_scales * self._unit_x
        return d_x, d_scales.sum()


def sample_classes(
    labels: np.ndarray, classes: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` of the classes, with all of the labels' own among them (Partial FC).

    Returns them in rising order, and each label's place in that order.
    """
    lots = random.random(classes)
    lots[labels] = -1  # The lowest lots win.
    sampled = np.sort(np.argpartition(lots, count - 1)[:count])
    return sampled, np.searchsorted(sampled, labels)
