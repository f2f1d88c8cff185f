"""Caffe's files: prototxts, models and solver states."""
