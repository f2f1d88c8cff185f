"""Unit length along axis 1."""

from __future__ import annotations

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def row_norms(x: Array, eps: float) -> Array:
    """sqrt(|x|^2 + eps)"""
    return (array_namespace(x).linalg.vector_norm(x, axis=1) ** 2 + eps) ** 0.5


def normalize(x: Array, eps: float) -> tuple[Array, Array]:
    """The unit vectors, and the norms, which keep an axis 1 of size 1."""
    norms = row_norms(x, eps)[:, None]
    return x / norms, norms


def normalize_gradient(y: Array, norms: Array, dy: Array) -> Array:
    return (dy - y * (y * dy).sum(1)[:, None]) / norms
