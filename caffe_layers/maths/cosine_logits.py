"""The core of the normalised and margin classifiers."""

from __future__ import annotations

from typing import Callable, Tuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array
from caffe_layers.maths.normalize import normalize, normalize_gradient, row_norms

Margin = Callable[[Array], Tuple[Array, Array]]

EPS = 1e-12


class CosineLogits:
    """logit[i, j] = scale * cos(x_i, w_j), with a margin where j is sample i's own class.

    With no `scale`, each feature's own length serves. The weights are never copied: the cosines
    are divided by their norms instead, which matters at 90,000 classes.
    """

    def __init__(
        self,
        x: Array,
        weights: Array,
        scale: Array | float | None,
        labels: Array | None = None,
        margin: Margin | None = None,
    ) -> None:
        xp = array_namespace(x)
        self._unit, self._lengths = normalize(x, EPS)
        self._weights, self._weight_norms = weights, row_norms(weights, EPS)
        self._scale, self._scaled_by_length = (
            self._lengths if scale is None else scale,
            scale is None,
        )
        self._cosines = (self._unit @ weights.T) / self._weight_norms
        self.logits = self._cosines * self._scale
        self._own = None
        if margin:
            self._own = xp.arange(len(x), device=device(x))[:, None], labels[:, None]  # type: ignore[index]
            cosines = self._cosines[self._own]
            values, self._slopes = margin(cosines)
            self._penalties = values - cosines
            self.logits[self._own] = values * self._scale

    def backward(self, d_logits: Array, weight_diff: Array) -> tuple[Array, Array]:
        """Adds to `weight_diff`. Returns the gradients of the features and of the scale."""
        d_scale = (d_logits * self._cosines).sum(1)[:, None]
        d_products = d_logits * self._scale / self._weight_norms
        if self._own:
            d_scale += d_logits[self._own] * self._penalties
            d_products[self._own] *= self._slopes
        along_weights = (d_products * self._cosines).sum(0) / self._weight_norms
        weight_diff += d_products.T @ self._unit
        weight_diff -= along_weights[:, None] * self._weights
        d_x = normalize_gradient(self._unit, self._lengths, d_products @ self._weights)
        return d_x + d_scale * self._unit if self._scaled_by_length else d_x, d_scale.sum()


def sample_classes(
    labels: np.ndarray, classes: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`count` classes in rising order, the labels' own among them, and the labels' places there."""
    priority = random.random(classes)
    priority[labels] = -1
    used = np.sort(np.argpartition(priority, count - 1)[:count])
    return used, np.searchsorted(used, labels)
