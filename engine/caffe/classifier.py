"""`caffe.Classifier`: a net with the usual scaling and cropping in front."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from caffe import io
from caffe.formats.files import FileName
from caffe.network.net import Net
from caffe.proto.caffe_pb2 import TEST

# `io.oversample` makes ten crops of each image, of which the fifth is the unmirrored centre.
_CROPS_PER_IMAGE = 10
_CENTRE_CROP = 4


class Classifier(Net):
    """A net that takes images of any size, as `caffe.io.load_image` gives them.

    Each image is resized to `image_dims` (height, width), which defaults to the size of the net's
    input, and then cropped to that input. The other options are those of `caffe.io.Transformer`.
    For example, for a net that was trained on BGR values from 0 to 255::

        net = caffe.Classifier(
            "deploy.prototxt", "net.caffemodel", raw_scale=255, channel_swap=(2, 1, 0)
        )
        scores = net.predict([caffe.io.load_image("photo.jpg")])
        best_class = scores[0].argmax()
    """

    def __init__(
        self,
        model_file: FileName,
        pretrained_file: FileName,
        image_dims: Sequence[int] | None = None,
        mean: np.ndarray | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
    ) -> None:
        super().__init__(model_file, TEST, weights=pretrained_file)
        name = self.inputs[0]
        transformer = io.Transformer({name: self.blobs[name].shape})
        transformer.set_transpose(name, (2, 0, 1))
        if mean is not None:
            transformer.set_mean(name, mean)
        if input_scale is not None:
            transformer.set_input_scale(name, input_scale)
        if raw_scale is not None:
            transformer.set_raw_scale(name, raw_scale)
        if channel_swap is not None:
            transformer.set_channel_swap(name, channel_swap)
        self.transformer = transformer
        self.crop_dims = self.blobs[name].shape[2:]
        self.image_dims = self.crop_dims if image_dims is None else image_dims

    def predict(self, inputs: Sequence[np.ndarray], oversample: bool = True) -> np.ndarray:
        """Return the net's first output for each image of height x width x channels.

        With `oversample`, the result is images x classes, the mean over ten crops. Without it,
        the result is that of the centre crop, and has the output blob's own axes after the first.
        """
        resized = [io.resize_image(image, self.image_dims) for image in inputs]
        crops = io.oversample(resized, self.crop_dims)
        if not oversample:
            crops = crops[_CENTRE_CROP::_CROPS_PER_IMAGE]
        name = self.inputs[0]
        batch = np.array([self.transformer.preprocess(name, crop) for crop in crops])
        scores = self.forward_all(None, **{name: batch})[self.outputs[0]]
        if oversample:
            return scores.reshape(len(inputs), _CROPS_PER_IMAGE, -1).mean(1)
        return scores
