"""What the engine offers beyond pycaffe. Outside the layers' base class, only this asks for it."""

from __future__ import annotations

import copy
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

import caffe
from caffe.proto import caffe_pb2
from face_io import calls
from face_io.errors import InputError, OutOfMemory
from facecaffe_files.locks import BeingWritten
from facecaffe_files.versioned import BadFile


def is_engine() -> bool:
    """Whether `import caffe` gave our engine, and not a compiled Caffe."""
    return hasattr(caffe, "CaffeError")


def whose_caffe(is_ours: bool) -> str:
    """How messages name a Caffe."""
    return "facecaffe's engine" if is_ours else "a compiled Caffe"


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Raise the errors of the engine, and of the file rules that it shares, as the pipeline's."""
    try:
        yield
    except getattr(caffe, "CaffeError", ()) as error:
        raise InputError(str(error)) from None
    except (BadFile, BeingWritten) as error:
        raise InputError(str(error)) from None
    except RuntimeError as error:
        if type(error).__name__ != "OutOfMemoryError":  # PyTorch's, which we cannot import.
            raise
        raise OutOfMemory("the GPU is out of memory. Lower the batch size.") from None


def reuse_freed_memory() -> None:
    """Speed up a command's allocations. That cannot be undone, so a Python call goes without."""
    if is_engine() and not calls.current().in_python:
        caffe.reuse_freed_memory()


def set_precision(precision: str) -> None:
    """Run nets in "float32" or "bf16". Stock Caffe has only the first."""
    if is_engine():
        caffe.set_precision(precision)
    elif precision != "float32":
        asked = calls.option("precision", precision)
        raise InputError(f"{asked} needs facecaffe's engine, not stock Caffe")


def net_in_memory(definition: caffe_pb2.NetParameter, phase: int) -> Any:
    """The engine's `caffe.Net` of a message, which is left as it is."""
    from caffe.formats.prototxt import upgrade_net

    upgraded = copy.deepcopy(definition)
    upgraded.state.Clear()
    upgraded.state.phase = phase  # type: ignore[assignment]
    with as_input_errors():
        return caffe.Net.from_definition(upgrade_net(upgraded))


def engine_ranks() -> Any:
    """The engine's module for training in several processes."""
    from caffe.solvers import ranks

    return ranks


def precision_in_use() -> str:
    """The precision that nets really run in. Ask once the device has been chosen.

    A device without bfloat16 instructions runs "bf16" in float32.
    """
    return caffe.runtime.precision_in_use() if is_engine() else "float32"


def caffemodel_message() -> Any:
    """The protobuf class that reads a caffemodel.

    The engine's class ignores the layers' options, on whose field numbers the forks disagree.
    """
    if not is_engine():
        return caffe_pb2.NetParameter
    from caffe.proto import stored_pb2

    return stored_pb2.Model


def blob_values(blob: Any) -> np.ndarray:
    """The float32 values of a blob that was read with `caffemodel_message`."""
    if is_engine():
        from caffe.formats.arrays import decode

        return decode(blob).values
    return np.array(blob.data or blob.double_data, np.float32)


def host_data(blob: Any) -> np.ndarray:
    """A net's blob as an array that must not be written to.

    Unlike `blob.data`, this leaves the engine free to keep the blob in its own faster layout.
    """
    return blob.host_data if is_engine() else blob.data


def unread_sum(blob: Any) -> Any:
    """The sum of a net's blob. On the engine's GPU it stays there until `float` asks for it."""
    if is_engine() and caffe.runtime.settings.device != "cpu":
        return blob.data_tensor.float().sum()
    return float(host_data(blob).sum())
