"""Layers that standardise activations."""

from caffe.native.normalization import batch_norm, response  # noqa: F401
