"""Losses and accuracy."""

from caffe.native.losses import classification, regression  # noqa: F401
