"""Unit-length rows."""

from __future__ import annotations

from caffe_layers.maths import Array


def normalize(x: Array, eps: float) -> tuple[Array, Array]:
    """y = x / sqrt(|x|^2 + eps) for each row, and those divisors as a column."""
    norms = ((x * x).sum(1)[:, None] + eps) ** 0.5
    return x / norms, norms


def normalize_gradient(y: Array, norms: Array, dy: Array) -> Array:
    return (dy - y * (y * dy).sum(1)[:, None]) / norms
