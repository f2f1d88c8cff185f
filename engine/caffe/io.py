"""`caffe.io`: arrays to and from Caffe's messages, and images as pycaffe scripts expect them.

Images here are height x width x channels, RGB, float32 from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from caffe.proto import caffe_pb2


def blobproto_to_array(blob: caffe_pb2.BlobProto, return_diff: bool = False) -> np.ndarray:
    values = np.array(blob.diff if return_diff else blob.data, np.float64)
    legacy = ("num", "channels", "height", "width")
    if any(map(blob.HasField, legacy)):
        return values.reshape([getattr(blob, axis) for axis in legacy])
    return values.reshape(tuple(blob.shape.dim))


def array_to_blobproto(arr: np.ndarray, diff: np.ndarray | None = None) -> caffe_pb2.BlobProto:
    return caffe_pb2.BlobProto(
        shape=caffe_pb2.BlobShape(dim=arr.shape),
        data=arr.ravel().tolist(),
        diff=None if diff is None else diff.ravel().tolist(),
    )


def arraylist_to_blobprotovector_str(arraylist: Iterable[np.ndarray]) -> bytes:
    return caffe_pb2.BlobProtoVector(blobs=map(array_to_blobproto, arraylist)).SerializeToString()


def blobprotovector_str_to_arraylist(content: bytes) -> list[np.ndarray]:
    return list(map(blobproto_to_array, caffe_pb2.BlobProtoVector.FromString(content).blobs))


def array_to_datum(arr: np.ndarray, label: int | None = None) -> caffe_pb2.Datum:
    """From channels x height x width: as bytes if uint8, otherwise as floats."""
    if arr.ndim != 3:
        raise ValueError(f"a Datum holds channels x height x width, not {arr.shape}")
    datum = caffe_pb2.Datum(
        channels=arr.shape[0], height=arr.shape[1], width=arr.shape[2], label=label
    )
    if arr.dtype == np.uint8:
        datum.data = arr.tobytes()
    else:
        datum.float_data.extend(arr.ravel().tolist())
    return datum


def datum_to_array(datum: caffe_pb2.Datum) -> np.ndarray:
    shape = datum.channels, datum.height, datum.width
    if content := datum.data:
        return np.frombuffer(bytearray(content), np.uint8).reshape(shape)
    return np.array(datum.float_data, np.float64).reshape(shape)


def load_image(filename: str, color: bool = True) -> np.ndarray:
    import skimage.io  # Here, because it is slow to import.
    import skimage.util

    image = skimage.util.img_as_float(skimage.io.imread(filename, as_gray=not color)).astype(
        np.float32
    )
    image = np.atleast_3d(image)
    return image[:, :, :3] if image.shape[2] >= 3 else image[:, :, [0] * (3 if color else 1)]


def resize_image(im: np.ndarray, new_dims: Sequence[int], interp_order: int = 1) -> np.ndarray:
    import scipy.ndimage
    import skimage.transform

    size = int(new_dims[0]), int(new_dims[1])
    if im.shape[-1] not in (1, 3):
        zoom = (*np.divide(size, im.shape[:2]), 1)
        return scipy.ndimage.zoom(im, zoom, order=interp_order).astype(np.float32)
    resized = skimage.transform.resize(im.astype(float), size, interp_order, preserve_range=True)
    return resized.astype(np.float32)


def oversample(images: Sequence[np.ndarray], crop_dims: Sequence[int]) -> np.ndarray:
    """Ten crops of each image: the corners and the centre, then those five mirrored."""
    height, width = map(int, crop_dims)
    crops = []
    for image in images:
        down, right = image.shape[0] - height, image.shape[1] - width
        corners = [(0, 0), (0, right), (down, 0), (down, right), (down // 2, right // 2)]
        five = [image[y : y + height, x : x + width] for y, x in corners]
        crops += five + [crop[:, ::-1] for crop in five]
    return np.array(crops, np.float32)


class Transformer:
    """Resizes, transposes, reorders channels, scales, subtracts the mean, and scales again."""

    def __init__(self, inputs: Mapping[str, Sequence[int]]) -> None:
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, np.ndarray] = {}
        self.input_scale: dict[str, float] = {}

    def _shape(self, in_: str) -> tuple[int, ...]:
        """Of one sample."""
        if in_ not in self.inputs:
            raise ValueError(f"{in_!r} is not among the inputs {list(self.inputs)}")
        return tuple(self.inputs[in_])[1:]

    def preprocess(self, in_: str, data: np.ndarray) -> np.ndarray:
        size, x = self._shape(in_)[1:], data.astype(np.float32)
        if x.shape[:2] != size:
            x = resize_image(x, size)
        x = x.transpose(self.transpose.get(in_, range(x.ndim)))
        x = x[list(self.channel_swap.get(in_, range(len(x))))]
        x *= self.raw_scale.get(in_, 1)
        x -= self.mean.get(in_, 0)
        x *= self.input_scale.get(in_, 1)
        return x

    def deprocess(self, in_: str, data: np.ndarray) -> np.ndarray:
        self._shape(in_)
        x = data.squeeze() / self.input_scale.get(in_, 1)
        x += self.mean.get(in_, 0)
        x /= self.raw_scale.get(in_, 1)
        x = x[np.argsort(self.channel_swap.get(in_, range(len(x))))]
        return x.transpose(np.argsort(self.transpose.get(in_, range(x.ndim))))

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        if len(order) != len(self._shape(in_)):
            raise ValueError(f"the order {order} does not fit samples of {self._shape(in_)}")
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        if len(order) != self._shape(in_)[0]:
            raise ValueError(f"the order {order} does not fit {self._shape(in_)[0]} channels")
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        self._shape(in_)
        self.raw_scale[in_] = scale

    def set_mean(self, in_: str, mean: np.ndarray) -> None:
        """One value per channel, or one per element."""
        shape = self._shape(in_)
        if mean.shape != shape[:1] and (1, *mean.shape)[-3:] != shape:
            raise ValueError(f"a mean of {mean.shape} does not fit samples of {shape}")
        self.mean[in_] = mean.reshape(-1, 1, 1) if mean.ndim == 1 else mean

    def set_input_scale(self, in_: str, scale: float) -> None:
        self._shape(in_)
        self.input_scale[in_] = scale
