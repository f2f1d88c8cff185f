"""Convolutions and fully connected layers."""

from caffe.native.weighted import convolution, inner_product  # noqa: F401
