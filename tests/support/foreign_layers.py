"""Python layers as other people write them: plain pycaffe, with NumPy."""

import numpy as np

import caffe


class LearnedGain(caffe.Layer):
    """Holds a blob, and writes through flat views."""

    def __init__(self, spec):
        super().__init__(spec)
        self.param_str = None  # Caffe fills it in afterwards.

    def setup(self, bottom, top):
        self.blobs.add_blob(1)
        self.blobs[0].data[0] = float(self.param_str)

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].data.shape)

    def forward(self, bottom, top):
        self.x = bottom[0].data.copy()
        top[0].data.reshape(-1)[:] = self.x.reshape(-1) * self.blobs[0].data[0]

    def backward(self, top, propagate_down, bottom):
        self.blobs[0].diff[0] += np.sum(top[0].diff * self.x)
        if propagate_down[0]:
            bottom[0].diff.flat = top[0].diff * self.blobs[0].data[0]


class PositiveRows(caffe.Layer):
    """Changes its top's shape in `forward`, as proposal layers do."""

    def setup(self, bottom, top):
        pass

    def reshape(self, bottom, top):
        top[0].reshape(1, bottom[0].channels)

    def forward(self, bottom, top):
        self.kept = bottom[0].data[:, 0] > 0
        top[0].reshape(int(self.kept.sum()), bottom[0].channels)
        top[0].data[...] = bottom[0].data[self.kept]

    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] = 0
        bottom[0].diff[self.kept] = top[0].diff
