"""Test helpers. They also run in stock Caffe's Python 3.8, which has no pytest and no PyTorch."""
