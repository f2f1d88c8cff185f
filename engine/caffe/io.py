"""`caffe.io`: arrays to and from Caffe's messages, and images as pycaffe scripts expect them.

Images here are height x width x channels, RGB, float32 from 0 to 1.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from caffe.proto import caffe_pb2

# Before `shape`, a BlobProto gave its size in these four fields.
_LEGACY_AXES = ("num", "channels", "height", "width")
# Stock Caffe's module imports these functions, and scripts take them from it.
_BORROWED_FROM = {"resize": "skimage.transform", "zoom": "scipy.ndimage"}


def __getattr__(name: str) -> Any:
    if name not in _BORROWED_FROM:
        raise AttributeError(f"module 'caffe.io' has no attribute {name!r}")
    return getattr(importlib.import_module(_BORROWED_FROM[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_BORROWED_FROM]


def blobproto_to_array(blob: caffe_pb2.BlobProto, return_diff: bool = False) -> np.ndarray:
    """Return a BlobProto's data, or its diff, as a float64 array of the blob's shape.

    >>> blobproto_to_array(array_to_blobproto(np.eye(2)))
    array([[1., 0.],
           [0., 1.]])
    """
    values = np.array(blob.diff if return_diff else blob.data, np.float64)
    if any(blob.HasField(axis) for axis in _LEGACY_AXES):
        return values.reshape([getattr(blob, axis) for axis in _LEGACY_AXES])
    return values.reshape(tuple(blob.shape.dim))


def array_to_blobproto(arr: np.ndarray, diff: np.ndarray | None = None) -> caffe_pb2.BlobProto:
    """Return a BlobProto that holds an array of any shape and, optionally, a diff of that shape."""
    return caffe_pb2.BlobProto(
        shape=caffe_pb2.BlobShape(dim=arr.shape),
        data=arr.ravel().tolist(),
        diff=None if diff is None else diff.ravel().tolist(),
    )


def arraylist_to_blobprotovector_str(arraylist: Iterable[np.ndarray]) -> bytes:
    """Return the bytes of a BlobProtoVector that holds these arrays."""
    blobs = [array_to_blobproto(array) for array in arraylist]
    return caffe_pb2.BlobProtoVector(blobs=blobs).SerializeToString()


def blobprotovector_str_to_arraylist(content: bytes) -> list[np.ndarray]:
    """Return the arrays in the bytes of a BlobProtoVector, as float64."""
    vector = caffe_pb2.BlobProtoVector.FromString(content)
    return [blobproto_to_array(blob) for blob in vector.blobs]


def array_to_datum(arr: np.ndarray, label: int | None = None) -> caffe_pb2.Datum:
    """Return the Datum, an LMDB's record, for an array of channels x height x width.

    A uint8 array is stored as bytes, and any other as floats.

    >>> datum = array_to_datum(np.zeros((3, 112, 96), np.uint8), label=7)
    >>> datum.label, datum_to_array(datum).shape
    (7, (3, 112, 96))
    """
    if arr.ndim != 3:
        raise ValueError(f"a Datum holds channels x height x width, not {arr.shape}")
    channels, height, width = arr.shape
    datum = caffe_pb2.Datum(channels=channels, height=height, width=width, label=label)
    if arr.dtype == np.uint8:
        datum.data = arr.tobytes()
    else:
        datum.float_data.extend(arr.ravel().tolist())
    return datum


def datum_to_array(datum: caffe_pb2.Datum) -> np.ndarray:
    """Return channels x height x width, as uint8 or float64. The Datum must not be encoded."""
    shape = (datum.channels, datum.height, datum.width)
    content = datum.data
    if content:
        return np.frombuffer(bytearray(content), np.uint8).reshape(shape)
    return np.array(datum.float_data, np.float64).reshape(shape)


def load_image(filename: str, color: bool = True) -> np.ndarray:
    """Read an image as float32 from 0 to 1: height x width x 3 in RGB, or x 1 without `color`."""
    # scikit-image is slow to import, so only the functions that need it do so.
    import skimage.io
    import skimage.util

    pixels = skimage.io.imread(filename, as_gray=not color)
    image = np.atleast_3d(skimage.util.img_as_float(pixels).astype(np.float32))
    if image.shape[2] >= 3:
        return image[:, :, :3]  # This drops any alpha channel.
    grey = image[:, :, :1]
    return np.repeat(grey, 3 if color else 1, axis=2)


def resize_image(im: np.ndarray, new_dims: Sequence[int], interp_order: int = 1) -> np.ndarray:
    """Resize height x width x channels to `new_dims` (height, width), and return float32.

    `interp_order` is the degree of the spline: 0 takes the nearest pixel, and 1 is bilinear.

    >>> resize_image(np.zeros((250, 250, 3)), (112, 96)).shape
    (112, 96, 3)
    """
    import scipy.ndimage
    import skimage.transform

    size = (int(new_dims[0]), int(new_dims[1]))
    # The two libraries interpolate differently, and stock Caffe chooses between them like this.
    if im.shape[-1] in (1, 3):
        resized = skimage.transform.resize(
            im.astype(float), size, interp_order, preserve_range=True
        )
    else:
        zoom = (*np.divide(size, im.shape[:2]), 1)
        resized = scipy.ndimage.zoom(im, zoom, order=interp_order)
    return resized.astype(np.float32)


def oversample(images: Sequence[np.ndarray], crop_dims: Sequence[int]) -> np.ndarray:
    """Return ten crops of each image: the corners and the centre, then those five mirrored.

    `crop_dims` is (height, width), and the result is (10 * images) x height x width x channels.
    """
    height, width = map(int, crop_dims)
    crops = []
    for image in images:
        down = image.shape[0] - height
        right = image.shape[1] - width
        corners = [(0, 0), (0, right), (down, 0), (down, right), (down // 2, right // 2)]
        unmirrored = [image[y : y + height, x : x + width] for y, x in corners]
        crops += unmirrored
        crops += [crop[:, ::-1] for crop in unmirrored]
    return np.array(crops, np.float32)


class Transformer:
    """Turns images into a net's input.

    In this order it resizes, transposes, reorders the channels, multiplies by the raw scale,
    subtracts the mean, and multiplies by the input scale. All but the first happen only once set.
    `inputs` gives each input blob's shape, and `in_` is always the name of one of them.

    >>> transformer = Transformer({"data": (1, 3, 112, 96)})
    >>> transformer.set_transpose("data", (2, 0, 1))
    >>> transformer.set_raw_scale("data", 255)
    >>> sample = transformer.preprocess("data", np.ones((250, 250, 3)))
    >>> sample.shape, float(sample.max())
    ((3, 112, 96), 255.0)
    """

    def __init__(self, inputs: Mapping[str, Sequence[int]]) -> None:
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, np.ndarray] = {}
        self.input_scale: dict[str, float] = {}

    def _require_input(self, in_: str) -> None:
        if in_ not in self.inputs:
            raise ValueError(f"{in_!r} is not among the inputs {list(self.inputs)}")

    def _sample_shape(self, in_: str) -> tuple[int, ...]:
        self._require_input(in_)
        return tuple(self.inputs[in_])[1:]

    def preprocess(self, in_: str, data: np.ndarray) -> np.ndarray:
        """Turn an image of height x width x channels into one float32 sample of that input."""
        size = self._sample_shape(in_)[1:]
        sample = data.astype(np.float32)
        if sample.shape[:2] != size:
            sample = resize_image(sample, size)
        if in_ in self.transpose:
            sample = sample.transpose(self.transpose[in_])
        channel_order = self.channel_swap.get(in_, range(len(sample)))
        sample = sample[list(channel_order)]
        sample *= self.raw_scale.get(in_, 1)
        sample -= self.mean.get(in_, 0)
        sample *= self.input_scale.get(in_, 1)
        return sample

    def deprocess(self, in_: str, data: np.ndarray) -> np.ndarray:
        """Turn one sample of that input back into an image. The resizing is not undone."""
        self._require_input(in_)
        image = data.squeeze() / self.input_scale.get(in_, 1)
        image += self.mean.get(in_, 0)
        image /= self.raw_scale.get(in_, 1)
        if in_ in self.channel_swap:
            image = image[np.argsort(self.channel_swap[in_])]
        if in_ in self.transpose:
            image = image.transpose(np.argsort(self.transpose[in_]))
        return image

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        """Set the order of the axes. (2, 0, 1) puts an image's channels first."""
        shape = self._sample_shape(in_)
        if len(order) != len(shape):
            raise ValueError(f"the order {order} does not fit samples of {shape}")
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        """Set the order of the channels. (2, 1, 0) turns RGB into BGR."""
        channels = self._sample_shape(in_)[0]
        if len(order) != channels:
            raise ValueError(f"the order {order} does not fit {channels} channels")
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        """Set the factor that applies before the mean is subtracted, such as 255."""
        self._require_input(in_)
        self.raw_scale[in_] = scale

    def set_mean(self, in_: str, mean: np.ndarray) -> None:
        """Set what is subtracted: one value per channel, or one per element of a sample.

        A mean image of another height or width is resized, as on BVLC's master branch.
        """
        shape = self._sample_shape(in_)
        if mean.ndim == len(shape) == 3 and len(mean) == shape[0] and mean.shape != shape:
            mean = resize_image(mean.transpose(1, 2, 0), shape[1:]).transpose(2, 0, 1)
        is_per_channel = mean.shape == shape[:1]
        is_per_element = (1, *mean.shape)[-3:] == shape  # A grey mean may lack the channel axis.
        if not (is_per_channel or is_per_element):
            raise ValueError(f"a mean of {mean.shape} does not fit samples of {shape}")
        self.mean[in_] = mean.reshape(-1, 1, 1) if mean.ndim == 1 else mean

    def set_input_scale(self, in_: str, scale: float) -> None:
        """Set the factor that applies after the mean is subtracted."""
        self._require_input(in_)
        self.input_scale[in_] = scale
