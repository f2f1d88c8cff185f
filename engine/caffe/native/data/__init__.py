"""Layers that bring data into a net, or take it out."""

from caffe.native.data import hdf5, images, inputs  # noqa: F401
