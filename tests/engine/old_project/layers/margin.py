import numpy as np

import caffe


class MarginLayer(caffe.Layer):
    """Lowers the score of the right class, so that the net has to win by a margin."""

    def setup(self, bottom, top):
        self.margin = float(self.param_str)

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].data.shape)

    def forward(self, bottom, top):
        labels = bottom[1].data.astype(int)
        top[0].data[...] = bottom[0].data
        top[0].data[np.arange(bottom[0].num), labels] -= self.margin

    def backward(self, top, propagate_down, bottom):
        if propagate_down[0]:
            bottom[0].diff[...] = top[0].diff
