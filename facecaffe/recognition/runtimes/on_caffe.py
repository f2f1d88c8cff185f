"""Running a net through pycaffe, on either Caffe."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.call_settings import building_alone, running_alone
from face_io.models.deploy import read_deploy
from face_io.models.extras import as_input_errors, host_data, precision_in_use, reuse_freed_memory
from face_io.models.loading import load_net, load_weights
from facecaffe.nets.quantising.record import Int8Record
from facecaffe.recognition.runtimes.seam import PYCAFFE, Ends


@dataclass(frozen=True)
class Layout:
    """What only Caffe can tell of a net. It is cached, so that a compiled net needs no Caffe.

    Attributes:
        shapes: The shape of each blob, in the order in which the net makes them.
        inputs: The blobs that go in.
        outputs: The blobs that no layer takes.
        last_layer_type: The type of the layer that runs last.
        has_users_layers: Whether it has Python layers that are not ours.
    """

    shapes: Mapping[str, Sequence[int]]
    inputs: Sequence[str]
    outputs: Sequence[str]
    last_layer_type: str
    has_users_layers: bool


class BuiltNet:
    """A `caffe.Net` with its weights, which keeps its own precision and device."""

    def __init__(self, model: Path, weights: Path, precision: str, gpu: int | None) -> None:
        definition = read_deploy(model).net  # Stock Caffe would abort on a file that this refuses.
        _require_independent_images(definition, model)
        self._asked_precision = precision
        self._gpu = gpu
        with building_alone(precision, gpu):
            self._net = load_net(model)
            load_weights(self._net, model, weights)
            self.precision = precision_in_use()
        self.layout = _layout_of(self._net, definition)

    def forward(self, images: np.ndarray, ends: Ends) -> list[np.ndarray]:
        """One pass. Threads take turns, since the net has one set of blobs."""
        count, height, width, channels = images.shape
        with running_alone(self._asked_precision, self._gpu), as_input_errors():
            data = self._net.blobs[self.layout.inputs[0]]
            data.reshape(count, channels, height, width)
            ends.preprocessing.apply(images, data.data)
            self._net.forward()
            # The next pass overwrites the blobs.
            return [host_data(self._net.blobs[name]).copy() for name in ends.blobs]


class CaffeNet:
    """A `RunningNet` on pycaffe."""

    runtime = PYCAFFE
    int8: Int8Record | None = None

    def __init__(self, built: BuiltNet, ends: Ends) -> None:
        reuse_freed_memory()
        self.precision = built.precision
        self._built = built
        self._ends = ends

    def run(self, images: np.ndarray) -> Sequence[np.ndarray]:
        return self._built.forward(images, self._ends)


def _require_independent_images(definition: Any, model: Path) -> None:
    for layer in definition.layer:
        if prototxt.depends_on_batch(layer):
            raise InputError(
                f"{model}: layer {layer.name!r} has use_global_stats: false, so a face's feature "
                "would depend on the others in its batch. Remove that line."
            )


def _layout_of(net: Any, definition: Any) -> Layout:
    modules = {layer.python_param.module for layer in definition.layer if layer.type == "Python"}
    return Layout(
        shapes={name: list(blob.shape) for name, blob in net.blobs.items()},
        inputs=list(net.inputs),
        outputs=list(net.outputs),
        last_layer_type=net.layers[len(net.layers) - 1].type,
        has_users_layers=bool(modules - {"caffe_layers"}),
    )
