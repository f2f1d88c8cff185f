"""Sums, products and reductions of whole blobs."""

from caffe.native.arithmetic import eltwise, reductions, scale  # noqa: F401
