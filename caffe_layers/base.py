"""What our layers share: options, errors that get seen, and blobs as arrays.

Stock Caffe's blobs give NumPy arrays. The engine's give tensors on its device, with no copy.
"""

from __future__ import annotations

import functools
import traceback
from typing import Any, Callable, ClassVar, NamedTuple, NoReturn, Sequence

import numpy as np

import caffe
from caffe_layers import messages
from caffe_layers.maths import Array
from caffe_layers.options import parse_options
from face_io import calls
from face_io.errors import InputError
from face_io.models.extras import host_data, is_engine

Blob = Any
Blobs = Sequence[Blob]

_ON_ENGINE = is_engine()


def data(blob: Blob) -> Array:
    """The blob's values as float32, which the caller must not change in place.

    Fetch them anew in every pass, since stock Caffe moves a blob's memory.
    """
    return blob.data_tensor.float() if _ON_ENGINE else blob.data


def diff(blob: Blob) -> Array:
    """The blob's gradient. A parameter's may be added to in place, and then given to `set_diff`."""
    return blob.diff_tensor.float() if _ON_ENGINE else blob.diff


def set_data(blob: Blob, values: Array) -> None:
    """Store `values`, which may have any shape with the blob's number of elements."""
    if _ON_ENGINE:
        blob.data_tensor = values
    else:
        blob.data[...] = values.reshape(blob.data.shape)


def set_diff(blob: Blob, gradient: Array) -> None:
    """Store `gradient`, which may have any shape with the blob's number of elements."""
    if _ON_ENGINE:
        blob.diff_tensor = gradient
    else:
        blob.diff[...] = gradient.reshape(blob.diff.shape)


def upload(array: np.ndarray) -> Array:
    """Turn a NumPy array into the kind of array that `data` gives."""
    return caffe.runtime.upload(array) if _ON_ENGINE else array


def of_each_rank(array: Array) -> Array:
    """Stack every rank's `array` along a new first axis.

    Outside a training pass with several ranks, that axis has the size 1.
    """
    if not _ON_ENGINE:
        return array[None]
    from caffe.core import shared_batch

    return shared_batch.of_each_rank(array)


def loss_weight(top: Blob) -> float:
    """The weight of a scalar top, which Caffe keeps in its diff."""
    weight = top.host_diff if _ON_ENGINE else top.diff
    return weight.item()


def rows(array: Array) -> Array:
    """Flatten M x ... to M x D, with one row for each sample."""
    return array.reshape(array.shape[0], -1)


def copy_of(array: Array) -> Array:
    """A copy, for values that a layer changes, or that a top in place would overwrite."""
    return array * 1  # NumPy calls it `copy` and PyTorch `clone`, but both can multiply.


def sample_labels(blob: Blob, count: int) -> np.ndarray:
    """The labels of `count` samples, as a flat NumPy array.

    Data layers make labels on the host, so looking at them there makes no GPU wait.
    """
    if blob.count != count:
        raise InputError(
            f"needs one label for each of its {count} samples, but gets {blob.count}. "
            "The labels are its second bottom."
        )
    return host_data(blob).reshape(-1)


def class_indices(blob: Blob, count: int, classes: int) -> np.ndarray:
    """The labels of `count` samples as int64, checked to lie from 0 to `classes` - 1."""
    labels = sample_labels(blob, count)
    # As an index, a negative label would quietly count from the end.
    valid = (labels >= 0) & (labels < classes)
    if not valid.all():
        raise InputError(
            f"got label {float(labels[~valid][0]):g}, but has {classes} classes. "
            f"Labels must run from 0 to {classes - 1}: renumber them, or raise `classes`."
        )
    return labels.astype(np.int64)


def _reporting(method: Callable[..., None]) -> Callable[..., None]:
    """Wrap a method that Caffe calls, so that its blobs come as lists and its errors get seen."""

    @functools.wraps(method)
    def wrapped(self: FaceLayer, *vectors: Any) -> None:
        try:
            method(self, *map(_as_list, vectors))
        except (InputError, OSError) as error:
            _raise_for_layer(type(self).__name__, error)
        except Exception:
            if not _ON_ENGINE:  # The stock binary aborts without showing the exception.
                messages.fatal(traceback.format_exc())
            raise

    return wrapped


def _as_list(vector: Any) -> list[Any]:
    """Stock Caffe's vectors of blobs can be indexed, but not iterated."""
    return [vector[index] for index in range(len(vector))]


def _raise_for_layer(layer_type: str, error: Exception) -> NoReturn:
    message = f"{layer_type}: {error}"
    in_python = calls.current().in_python
    if in_python and type(error) is not InputError:
        raise error  # The caller may want to catch its exact kind, such as OverlapError.
    if _ON_ENGINE:
        raise caffe.CaffeError(message) from None  # The engine adds the layer's name and line.
    if in_python:
        raise InputError(message) from None
    messages.fatal(message)
    raise error


class BlobNames(NamedTuple):
    """The blobs that a layer takes and gives, named for messages."""

    bottoms: Sequence[str] = ()
    optional_bottoms: Sequence[str] = ()
    tops: Sequence[str] = ()
    optional_tops: Sequence[str] = ()


class FaceLayer(caffe.Layer):
    """The base of our layers.

    A subclass names its blobs and the dataclass of its options, and puts its own set-up in
    `prepare`. It writes `reshape`, `forward` and `backward` as any Python layer does.
    """

    bottoms: ClassVar[tuple[str, ...]] = ()
    optional_bottoms: ClassVar[tuple[str, ...]] = ()
    tops: ClassVar[tuple[str, ...]] = ()
    optional_tops: ClassVar[tuple[str, ...]] = ()
    options_type: ClassVar[type]
    options: Any

    def __init_subclass__(cls) -> None:
        for name in ("reshape", "forward", "backward"):
            if name in vars(cls):
                setattr(cls, name, _reporting(vars(cls)[name]))

    @_reporting
    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = parse_options(self.param_str, self.options_type)
        names = self.blob_names(len(bottom))
        _check_count("bottoms", len(bottom), names.bottoms, names.optional_bottoms)
        _check_count("tops", len(top), names.tops, names.optional_tops)
        self.prepare(bottom, top)

    def blob_names(self, bottom_count: int) -> BlobNames:
        """Override this where the blobs depend on the options or on the number of bottoms."""
        return BlobNames(self.bottoms, self.optional_bottoms, self.tops, self.optional_tops)

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        """Set the layer up, once. Saved and shared parameter values arrive only afterwards."""


def _check_count(side: str, count: int, needed: Sequence[str], optional: Sequence[str]) -> None:
    if len(needed) <= count <= len(needed) + len(optional):
        return
    message = f"has {count} {side}, but takes {list(needed)}"
    if optional:
        message += f", then any of {list(optional)}"
    raise InputError(message)
