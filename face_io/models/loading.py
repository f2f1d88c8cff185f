"""Loading a net and its weights, on either Caffe."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from face_io import calls
from face_io.inputs import note_input
from face_io.models import weights as weight_files
from face_io.models.call_settings import borrow_caffe, set_device, stock_mode_kept
from face_io.models.extras import (
    as_input_errors,
    is_engine,
    net_in_memory,
    reuse_freed_memory,
    set_precision,
)
from face_io.models.trial import require_buildable, require_gpu


def set_up_caffe(precision: str = "float32", gpu: int | None = None) -> None:
    """Choose the precision and the device. After a Python call they are as they were."""
    borrow_caffe()
    reuse_freed_memory()
    set_precision(precision)
    if gpu is None:
        return
    if calls.current().in_python and not is_engine():
        require_gpu(gpu)
        calls.once_until_the_end(stock_mode_kept)
    set_device(gpu)


def load_net(path: Path, phase: int = caffe.TEST) -> Any:
    """The `caffe.Net` of a prototxt, with its weights as the fillers give them."""
    return _build(path, phase, prefix=f"{path}: ")


def load_definition(definition: caffe_pb2.NetParameter, phase: int = caffe.TEST) -> Any:
    """The `caffe.Net` of a message. An error names the layer, but no file."""
    if is_engine():
        borrow_caffe()
        return net_in_memory(definition, phase)
    with tempfile.TemporaryDirectory() as folder:  # Stock Caffe reads nets only from files.
        path = Path(folder, "net.prototxt")
        path.write_text(text_format.MessageToString(definition), "utf-8")
        return _build(path, phase, prefix="")


def _build(path: Path, phase: int, prefix: str) -> Any:
    borrow_caffe()
    if calls.current().in_python and not is_engine():  # An abort would take a notebook with it.
        require_buildable(path, phase, prefix)
    with as_input_errors():
        return caffe.Net(str(path), phase)


def load_weights(net: Any, model: Path, weights: Path) -> None:
    """Load every layer or raise, since features from a half-loaded net look fine and are not.

    `model` is the net's prototxt, which the message names.
    """
    note_input(model)
    note_input(weights)
    remedy = (
        f"Give the weights that were trained with {model}. If its bias_term or group is wrong, "
        f"convert_prototxt with {calls.option('weights')} mends that."
    )
    weight_files.check_covers(weights, weight_files.read_shapes(weights), net, remedy)
    copy_weights(net, weights)


def copy_weights(net: Any, weights: Path) -> None:
    """Load the layers that the caffemodel has, and leave the others, as Caffe itself does."""
    with as_input_errors():
        if weight_files.is_h5(weights):
            net.load_hdf5(str(weights))
        else:
            net.copy_from(str(weights))
