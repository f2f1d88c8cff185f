"""Unit length along axis 1, for arrays of M x C x ..."""

from __future__ import annotations

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def row_norms(x: Array, eps: float) -> Array:
    """sqrt(|x|^2 + eps), in the shape of x without its axis 1."""
    lengths = array_namespace(x).linalg.vector_norm(x, axis=1)
    return (lengths**2 + eps) ** 0.5


def normalize(x: Array, eps: float) -> tuple[Array, Array]:
    """Return the unit vectors, and the norms, which keep an axis 1 of size 1."""
    norms = row_norms(x, eps)[:, None]
    return x / norms, norms


def normalize_gradient(y: Array, norms: Array, d_y: Array) -> Array:
    """The gradient of x, given what `normalize` returned for it and the gradient of y."""
    along_y = (y * d_y).sum(1)[:, None]
    return (d_y - y * along_y) / norms
