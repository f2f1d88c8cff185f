"""Holds an exported model against pycaffe, on random input."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np
import onnx
from onnx import helper

import caffe
from face_io.errors import InputError
from face_io.models.extras import as_input_errors, host_data
from face_io.models.loading import load_weights
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.instance import instantiate
from facecaffe.nets.onnx_export.errors import NotExportable
from facecaffe.nets.onnx_export.export import shape_of
from facecaffe.nets.onnx_export.graph import Graph, Scope
from facecaffe.nets.onnx_export.running import Backend, run_once

TOLERANCE = 1e-4  # As a share of an output's largest value.


def check_against_caffe(
    exported: onnx.ModelProto,
    model: Path,
    weights: Path,
    blobs: Sequence[str] | None,
    preprocessing: Preprocessing | None,
    backend: Backend,
) -> float:
    """The largest difference between the two, which is within `TOLERANCE`, or else it raises.

    `blobs` are those that `export` was given. With `preprocessing`, the input is an image.
    """
    net = instantiate(model, caffe.TEST).net
    load_weights(net, model, weights)
    blobs = blobs or net.outputs
    # The layers after this one are not exported, and may take only one size.
    *_, last_layer = (name for name, tops in net.top_names.items() if set(tops) & set(blobs))
    declared = exported.graph.input[0]
    takes_pixels = declared.type.tensor_type.elem_type == onnx.TensorProto.UINT8
    growths = [1, 3] if "height" in shape_of(declared) else [1]
    first_shape = tuple(net.blobs[declared.name].shape)

    differences = []
    for growth in growths:
        if growth > 1:  # Sides that are longer and unlike, where pooling rounds in another way.
            *others, height, width = first_shape
            net.blobs[declared.name].reshape(*others, height + growth, width + 2 * growth)
        inputs = _fill_inputs(net, preprocessing, takes_pixels)
        with as_input_errors():
            net.forward(end=last_layer)
        expected = {name: host_data(net.blobs[name]) for name in blobs}
        found = _run_with(exported, inputs, backend, model)
        differences.append(require_same(expected, found, model))
    return max(differences)


def require_same(
    expected: Mapping[str, np.ndarray], found: Sequence[np.ndarray], model: Path
) -> float:
    """The largest difference from what Caffe gave, as a share of that output's largest value."""
    differences = []
    for (name, wanted), values in zip(expected.items(), found):
        # Random input may take a sound net's Log or Power out of its domain, here and there.
        finite = np.isfinite(wanted)
        if not finite.any():
            raise InputError(
                f"{model} gives only NaN or infinity in {name!r}. If its training diverged, "
                "export an earlier snapshot."
            )
        if values.shape != wanted.shape:
            raise _differs(model, name, f"has the shape {values.shape}, not {wanted.shape}")
        largest = float(np.abs(wanted[finite]).max()) or 1
        difference = float(np.abs(values[finite] - wanted[finite]).max()) / largest
        if not difference <= TOLERANCE:
            raise _differs(model, name, f"is off by {difference:.2g} of its largest value")
        differences.append(difference)
    return max(differences)


def _differs(model: Path, output: str, how: str) -> NotExportable:
    return NotExportable(
        f"{model}: the export does not give what Caffe gives, so nothing was written. Its "
        f"{output!r} {how}. Export earlier blobs to find the layer at fault."
    )


def _fill_inputs(
    net: Any, preprocessing: Preprocessing | None, takes_pixels: bool
) -> list[np.ndarray]:
    """Give the net random input, and return the same in the form that the export takes."""
    random = np.random.default_rng(0)
    inputs = []
    for name in net.inputs:
        data = net.blobs[name].data
        if preprocessing:
            count, channels, height, width = data.shape
            images = random.integers(0, 256, (count, height, width, channels), np.uint8)
            preprocessing.apply(images, data)
        else:
            data[...] = random.random(data.shape) / 2  # This rounds to 0, if it is an index.
        inputs.append(images if takes_pixels else data.copy())
    return inputs


def _run_with(
    exported: onnx.ModelProto, inputs: Sequence[np.ndarray], backend: Backend, model: Path
) -> list[np.ndarray]:
    """A runtime's session takes one batch of images, so the inputs go in as one long image."""
    graph = Graph.of(exported)
    own_nodes = graph.nodes
    graph.nodes = []
    scope = Scope(graph, "unpacking")
    start = 0
    for declared, array in zip(exported.graph.input, inputs):
        part = scope.op("Slice", "packed inputs", [start], [start + array.size], [3])
        scope.name_as(scope.op("Reshape", part, [-1, *array.shape[1:]]), declared.name)
        start += array.size
    graph.nodes += own_nodes
    kind = exported.graph.input[0].type.tensor_type.elem_type
    declaration = helper.make_tensor_value_info("packed inputs", kind, [1, 1, 1, "length"])
    packed = np.concatenate([array.ravel() for array in inputs]).reshape(1, 1, 1, -1)
    unpacking = graph.as_model("check", [declaration], exported.graph.output)
    try:
        return run_once(unpacking, packed, backend)
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        reason = str(error).strip().rpartition("\n")[2]
        raise NotExportable(f"{model}: {backend.NAME} cannot run the export: {reason}") from None
