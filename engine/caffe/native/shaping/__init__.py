"""Layers that rearrange, select or pool values."""

from caffe.native.shaping import indexing, joining, pooling, views  # noqa: F401
