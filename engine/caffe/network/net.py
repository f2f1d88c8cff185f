"""`caffe.Net`: pycaffe's view of a net, and the loops over its layers."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from caffe import glog
from caffe.core.blob import Blob
from caffe.errors import CaffeError, located
from caffe.formats import model, prototxt
from caffe.formats.files import FileName
from caffe.native.data.inputs import MemoryData
from caffe.network import debug
from caffe.network import weights as weight_io
from caffe.network.fusion import Schedule
from caffe.network.graph import Graph
from caffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter
from facecaffe_files import model_notes

Arrays = dict[str, np.ndarray]

if hasattr(os, "register_at_fork"):  # OpenMP's threads do not survive a fork, and would be awaited.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Net:
    """`Net(prototxt, phase, weights=None)`, or the older `Net(prototxt, caffemodel, phase)`."""

    def __init__(
        self,
        network_file: FileName,
        phase: int | FileName,
        level: int | None = None,
        stages: Sequence[str] | None = None,
        weights: FileName | None = None,
    ) -> None:
        if not isinstance(phase, int) and level is not None:
            weights, phase, level = phase, level, None
        if phase not in (TRAIN, TEST):
            raise TypeError("Net needs a phase: caffe.TRAIN or caffe.TEST")
        definition = prototxt.read_net(network_file)
        definition.state.phase = TRAIN if phase == TRAIN else TEST
        definition.state.level = level or 0
        definition.state.stage.extend(stages or ())
        with prototxt.defined_in(network_file):
            self._build(definition)
        if weights is not None:
            self.copy_from(weights)

    @classmethod
    def from_definition(cls, definition: NetParameter) -> Net:
        net = cls.__new__(cls)
        net._build(definition)
        return net

    def _build(self, definition: NetParameter) -> None:
        self.name = definition.name
        self.debug_info = definition.debug_info
        self._loaded_notes: list[bytes] = []
        self.graph = Graph(definition)
        nodes = self.graph.nodes
        self.schedule = Schedule(nodes)
        self.blobs = OrderedDict(self.graph.blobs)
        self.outputs = self.graph.outputs
        self.inputs = [top for node in nodes if node.spec.type == "Input" for top in node.spec.top]
        self.layers = [node.layer for node in nodes]
        self.layer_dict = {node.name: node.layer for node in nodes}
        self.params = OrderedDict(
            (node.name, node.layer.blobs) for node in nodes if node.layer.blobs
        )
        self.bottom_names = {node.name: list(node.spec.bottom) for node in nodes}
        self.top_names = {node.name: list(node.spec.top) for node in nodes}
        self.blob_loss_weights = {
            name: weight
            for node in nodes
            for name, weight in zip(node.spec.top, node.loss_weights, strict=False)
        }
        # Private in name only: scripts use these to walk a net.
        self._layer_names = [node.name for node in nodes]
        self._blob_names = list(self.blobs)
        self._blobs = list(self.blobs.values())
        self._blob_loss_weights = [self.blob_loss_weights[name] for name in self.blobs]
        self._inputs, self._outputs = self._ids(self.inputs), self._ids(self.outputs)
        glog.info("Network initialization done.")

    def _ids(self, blob_names: Iterable[str]) -> list[int]:
        return list(map(self._blob_names.index, blob_names))

    def _bottom_ids(self, layer: int) -> list[int]:
        return self._ids(self.graph.nodes[layer].spec.bottom)

    def _top_ids(self, layer: int) -> list[int]:
        return self._ids(self.graph.nodes[layer].spec.top)

    def forward(
        self,
        blobs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **inputs: np.ndarray,
    ) -> Arrays:
        """Run the layers from `start` to `end`. Returns the outputs, and `blobs` too."""
        for blob, values in self._given(inputs, self.inputs):
            blob.data[...] = values
        self._run(self._index(start, 0), self._index(end, len(self.layers) - 1))
        names = self.outputs if end is None else self.top_names[end]
        return {name: self.blobs[name].data for name in [*names, *(blobs or ())]}

    def backward(
        self,
        diffs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **output_diffs: np.ndarray,
    ) -> Arrays:
        """Run the layers back from `start` to `end`. Returns the inputs' diffs, and `diffs` too."""
        for blob, values in self._given(output_diffs, self.outputs):
            blob.diff[...] = values
        self._backward(self._index(start, len(self.layers) - 1), self._index(end, 0))
        names = self.inputs if end is None else self.bottom_names[end]
        return {name: self.blobs[name].diff for name in [*names, *(diffs or ())]}

    def forward_all(self, blobs: Sequence[str] | None = None, **inputs: np.ndarray) -> Arrays:
        """`forward` over any number of rows, a batch at a time."""
        results = [
            _copied(self.forward(blobs, None, None, **batch)) for batch in self._batches(inputs)
        ]
        return _joined(results, inputs)

    def forward_backward_all(
        self,
        blobs: Sequence[str] | None = None,
        diffs: Sequence[str] | None = None,
        **arrays: np.ndarray,
    ) -> tuple[Arrays, Arrays]:
        """`arrays` holds the inputs and, optionally, the outputs' diffs."""
        outputs, gradients = [], []
        for batch in self._batches(arrays):
            inputs = {name: batch.pop(name) for name in self.inputs}
            outputs.append(_copied(self.forward(blobs, None, None, **inputs)))
            gradients.append(_copied(self.backward(diffs, None, None, **batch)))
        return _joined(outputs, arrays), _joined(gradients, arrays)

    def _batches(self, arrays: Arrays) -> Iterator[Arrays]:
        """The last batch is filled up with zeros."""
        size, count = next(iter(self.blobs.values())).num, len(next(iter(arrays.values())))
        for start in range(0, count, size):
            batch = {name: np.zeros((size, *np.shape(rows[0]))) for name, rows in arrays.items()}
            for name, rows in arrays.items():
                batch[name][: count - start] = rows[start : start + size]
            yield batch

    def _forward(self, first: int, last: int) -> float:
        """Returns the loss of those layers."""
        return float(self._run(first, last))

    def _run(self, first: int, last: int) -> Tensor | float:
        loss: Tensor | float = 0.0
        for step in self.schedule.forward_steps(first, last, fuse=not self.debug_info):
            step.forward()
            node = step.nodes[-1]
            if self.debug_info:
                debug.log_forward(node)
            for blob, weight in zip(node.top, node.loss_weights, strict=True):
                if weight:  # The diff holds the weight, where a script may have changed it.
                    loss = loss + torch.sum(blob.data_tensor.float() * blob.diff_tensor)
        return loss

    def _backward(self, last: int, first: int, done: Callable[[int], None] | None = None) -> None:
        for step in self.schedule.backward_steps(last, first):
            step.backward()
            if self.debug_info:
                debug.log_backward(step.nodes[0])
            if done:
                done(step.first)

    def run_forward(self) -> Tensor | float:
        """A whole forward pass that hands out no blob. Returns the loss, still on its device."""
        self.release()
        return self._run(0, len(self.layers) - 1)

    def release(self) -> None:
        """Free the last pass's tensors at once, so that the next lays out memory the same way.

        Replacing them one by one fragments the heap, which then grows for many passes.
        """
        for node in self.graph.nodes:
            node.release()

    def run_backward(self, done: Callable[[int], None] | None = None) -> None:
        """`done` hears the index of each layer that the pass has come down to."""
        self._backward(len(self.layers) - 1, 0, done)

    def _index(self, layer_name: str | None, default: int) -> int:
        if layer_name is None:
            return default
        if layer_name not in self.layer_dict:
            raise ValueError(f"the net has no layer named {layer_name!r}")
        return self._layer_names.index(layer_name)

    def _given(self, arrays: Arrays, names: list[str]) -> list[tuple[Blob, np.ndarray]]:
        if arrays and set(arrays) != set(names):
            raise CaffeError(f"got arrays for {sorted(arrays)}, but the net needs {sorted(names)}")
        for name, values in arrays.items():
            if len(values) != self.blobs[name].shape[0]:
                raise CaffeError(
                    f"'{name}' has {len(values)} rows, but its blob is {self.blobs[name].shape}; "
                    "reshape the blob first"
                )
        return [(self.blobs[name], values) for name, values in arrays.items()]

    def reshape(self) -> None:
        for node in self.graph.nodes:
            node.reshape()

    def clear_param_diffs(self) -> None:
        for learnable in self.graph.learnables:
            if not learnable.blob.diff_storage.untouched:
                learnable.blob.diff_tensor = learnable.blob.diff_tensor.zero_()

    def set_input_arrays(self, data: np.ndarray, labels: np.ndarray) -> None:
        first = self.graph.nodes[0]
        if not isinstance(first.layer, MemoryData):
            raise CaffeError("set_input_arrays needs a net whose first layer is MemoryData")
        with located(first.place):
            first.layer.set_arrays(data, labels)

    def share_with(self, other: Net) -> None:
        weight_io.share(self.graph.nodes, other.graph.nodes)

    def copy_from(self, caffemodel: FileName) -> None:
        weight_io.load(self.graph.nodes, model.read(caffemodel), caffemodel)
        self._loaded_notes += model_notes.inherited(caffemodel)

    def load_hdf5(self, path: FileName) -> None:
        weight_io.load(self.graph.nodes, model.read_h5(path), path)
        self._loaded_notes += model_notes.inherited(path)

    def save(self, caffemodel: FileName, with_diffs: bool = False) -> None:
        layers = weight_io.saved_layers(self.graph.nodes, with_diffs)
        model.write(caffemodel, self.name, layers, self._notes())

    def save_hdf5(self, path: FileName, with_diffs: bool = False) -> None:
        model.write_h5(path, weight_io.saved_layers(self.graph.nodes, with_diffs), self._notes())

    def _notes(self) -> list[bytes]:
        """Weights that are trained further keep the notes that they came with."""
        own = [note for layer in self.layers for note in layer.notes_for_caffemodel()]
        return list(dict.fromkeys([*self._loaded_notes, *own]))


def _copied(arrays: Arrays) -> Arrays:
    return {name: np.array(values, ndmin=1) for name, values in arrays.items()}


def _joined(batches: list[Arrays], given: Arrays) -> Arrays:
    count = len(next(iter(given.values())))
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}
