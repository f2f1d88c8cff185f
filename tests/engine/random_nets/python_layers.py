"""Python layers with the habits that users' own have."""

import numpy as np

import caffe


class _Base(caffe.Layer):
    def setup(self, bottom, top):
        pass

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)


class Gain(_Base):
    """Multiplies by one learned number. It keeps a copy of its bottom, and so can run in place."""

    def setup(self, bottom, top):
        self.blobs.add_blob(1)

    def forward(self, bottom, top):
        self.x = bottom[0].data.copy()
        top[0].data[...] = self.x * self.blobs[0].data[0]

    def backward(self, top, propagate_down, bottom):
        self.blobs[0].diff[0] += np.sum(top[0].diff * self.x)
        if propagate_down[0]:
            bottom[0].diff[...] = top[0].diff * self.blobs[0].data[0]


class Square(_Base):
    """Reads its bottom again in the backward pass, whatever has become of it."""

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data ** 2 / 2

    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] = top[0].diff * bottom[0].data


class Mirror(_Base):
    """Reverses the order of all elements, through flat views."""

    def forward(self, bottom, top):
        top[0].data.reshape(-1)[:] = bottom[0].data.ravel()[::-1].copy()

    def backward(self, top, propagate_down, bottom):
        if propagate_down[0]:
            bottom[0].diff.flat = top[0].diff.ravel()[::-1].copy()


class Constant(_Base):
    """Copies its bottom, and sends no gradient back."""

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data

    def backward(self, top, propagate_down, bottom):
        pass


class Pairs(_Base):
    """Pairs each row with the one before it, and says whether their labels agree."""

    def reshape(self, bottom, top):
        rows = bottom[0].num
        top[0].reshape(rows, bottom[0].count // rows)
        top[1].reshape(rows, bottom[0].count // rows)
        top[2].reshape(rows)

    def forward(self, bottom, top):
        rows = bottom[0].data.reshape(top[0].data.shape)
        top[0].data[...] = rows
        top[1].data[...] = np.roll(rows, 1, axis=0)
        top[2].data[...] = bottom[1].data == np.roll(bottom[1].data, 1)

    def backward(self, top, propagate_down, bottom):
        bottom[0].diff.flat = top[0].diff + np.roll(top[1].diff, -1, axis=0)
