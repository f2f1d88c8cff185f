"""Trains through pycaffe on either Caffe, watching the figure that matters."""
