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
from caffe.core.vectors import BlobVec, DtypeVec, IntVec, LayerVec, StringVec
from caffe.errors import CaffeError
from caffe.formats import model, prototxt
from caffe.formats.files import FileName
from caffe.native.base import REGISTRY
from caffe.native.data.inputs import MemoryData
from caffe.network import batches, debug
from caffe.network import weights as weight_io
from caffe.network.batches import Arrays
from caffe.network.callbacks import LayerCallbacks
from caffe.network.fusion import Schedule
from caffe.network.graph import Graph
from caffe.network.spent import Spent
from caffe.network.step import Step
from caffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter
from facecaffe_files import model_notes

# OpenMP's threads do not survive a fork, and a child would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Net(LayerCallbacks):
    """A net built from a prototxt, in the phase `caffe.TRAIN` or `caffe.TEST`.

    `level` and `stages` select layers by their include rules, and `weights` is a caffemodel to
    load. The older form `Net(prototxt, caffemodel, phase)` works too. For example::

        net = caffe.Net("deploy.prototxt", caffe.TEST, weights="face.caffemodel")
        net.blobs["data"].reshape(8, 3, 112, 96)
        features = net.forward(data=images)["fc5"].copy()  # This is 8 x 512.

    Attributes:
        blobs: Each blob by its name, in the order in which the layers produce them.
        params: The parameter blobs of each layer that has any, by the layer's name.
        inputs: The names of the tops of the Input layers.
        outputs: The names of the blobs that no layer reads.
        layers: The layers in order, with the Split layers that the net has added.
        layer_dict: The same layers by name.
        bottom_names: The names of each layer's bottoms, by the layer's name.
        top_names: The names of each layer's tops, by the layer's name.
        blob_loss_weights: Each blob's weight in the loss, by the blob's name.
    """

    def __init__(
        self,
        network_file: FileName,
        phase: int | FileName,
        level: int | None = None,
        stages: Sequence[str] | None = None,
        weights: FileName | None = None,
    ) -> None:
        if not isinstance(phase, int) and level is not None:
            # This is the older form, whose second and third arguments mean something else.
            weights = phase
            phase = level
            level = None
        if phase not in (TRAIN, TEST):
            raise TypeError("Net needs a phase: caffe.TRAIN or caffe.TEST")
        definition = prototxt.read_net(network_file, REGISTRY)
        definition.state.phase = TRAIN if phase == TRAIN else TEST
        definition.state.level = level or 0
        definition.state.stage.extend(stages or ())
        with prototxt.defined_in(network_file, REGISTRY):
            self._build(definition)
        if weights is not None:
            self.copy_from(weights)

    @classmethod
    def from_definition(cls, definition: NetParameter) -> Net:
        """Build a net from a message in the current format, whose `state` gives the phase."""
        net = cls.__new__(cls)
        net._build(definition)
        return net

    def _build(self, definition: NetParameter) -> None:
        LayerCallbacks.__init__(self)
        self.name = definition.name
        self.debug_info = definition.debug_info
        self._loaded_notes: list[bytes] = []
        self.graph = Graph(definition)
        self.schedule = Schedule(self.graph.nodes)
        self._spent = Spent(self.graph.nodes)
        self._set_pycaffe_attributes()
        glog.info("Network initialization done.")

    def _set_pycaffe_attributes(self) -> None:
        nodes = self.graph.nodes
        self.blobs = OrderedDict(self.graph.blobs)
        self.outputs = self.graph.outputs
        self.inputs = [top for node in nodes if node.spec.type == "Input" for top in node.spec.top]
        self.layers = LayerVec(node.layer for node in nodes)
        self.layer_dict = OrderedDict((node.name, node.layer) for node in nodes)
        self.params = OrderedDict(
            (node.name, node.layer.blobs) for node in nodes if node.layer.blobs
        )
        self.bottom_names = OrderedDict((node.name, list(node.spec.bottom)) for node in nodes)
        self.top_names = OrderedDict((node.name, list(node.spec.top)) for node in nodes)
        self.blob_loss_weights = OrderedDict(
            pair for node in nodes for pair in zip(node.spec.top, node.loss_weights, strict=False)
        )
        # These are private in name only. Scripts use them, and the methods below, to walk a net.
        self._layer_names = StringVec(node.name for node in nodes)
        self._blob_names = StringVec(self.blobs)
        self._blobs = BlobVec(self.blobs.values())
        self._blob_loss_weights = DtypeVec(self.blob_loss_weights[name] for name in self.blobs)
        self._inputs = self._ids(self.inputs)
        self._outputs = self._ids(self.outputs)

    def _ids(self, blob_names: Iterable[str]) -> list[int]:
        return IntVec(self._blob_names.index(name) for name in blob_names)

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
        """Run the layers from the one named `start` to the one named `end`, or all of them.

        `inputs` has an array for every input blob, of that blob's shape. Without any, the blobs are
        used as they are. Returns the data of the outputs (or of the tops of `end`) and of the
        `blobs` named. These are the blobs' own arrays, which the next pass overwrites.
        """
        for blob, values in self._checked(inputs, self.inputs):
            blob.data[...] = values
        first = self._index(start, default=0)
        last = self._index(end, default=len(self.layers) - 1)
        self._run(first, last)
        names = self.outputs if end is None else self.top_names[end]
        return {name: self.blobs[name].data for name in [*names, *(blobs or ())]}

    def backward(
        self,
        diffs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **output_diffs: np.ndarray,
    ) -> Arrays:
        """Run the layers back from the one named `start` to the one named `end`, or all of them.

        `output_diffs` has a gradient for every output blob, of that blob's shape. Without any, the
        diffs are used as they are. Returns the diffs of the inputs (or of the bottoms of `end`) and
        of the blobs named in `diffs`. The parameters' gradients are added to their own diffs.
        """
        for blob, values in self._checked(output_diffs, self.outputs):
            blob.diff[...] = values
        last = self._index(start, default=len(self.layers) - 1)
        first = self._index(end, default=0)
        self._backward(last, first)
        names = self.inputs if end is None else self.bottom_names[end]
        return {name: self.blobs[name].diff for name in [*names, *(diffs or ())]}

    def forward_all(self, blobs: Sequence[str] | None = None, **inputs: np.ndarray) -> Arrays:
        """Run `forward` over inputs with any number of rows, a batch at a time.

        Returns new arrays, with as many rows as were given.
        """
        results = []
        for batch in self._batch(inputs):
            results.append(batches.copied(self.forward(blobs, None, None, **batch)))
        return batches.joined(results, batches.row_count(inputs))

    def forward_backward_all(
        self,
        blobs: Sequence[str] | None = None,
        diffs: Sequence[str] | None = None,
        **arrays: np.ndarray,
    ) -> tuple[Arrays, Arrays]:
        """Run `forward` and `backward` over any number of rows, a batch at a time.

        `arrays` holds the inputs and, optionally, the outputs' diffs. Returns what the forward
        passes gave and what the backward passes gave, each with as many rows as were given.
        """
        outputs = []
        gradients = []
        for batch in self._batch(arrays):
            inputs = {name: batch.pop(name) for name in self.inputs}
            outputs.append(batches.copied(self.forward(blobs, None, None, **inputs)))
            gradients.append(batches.copied(self.backward(diffs, None, None, **batch)))
        count = batches.row_count(arrays)
        return batches.joined(outputs, count), batches.joined(gradients, count)

    def _batch(self, arrays: Arrays) -> Iterator[Arrays]:
        """Cut the arrays into batches of the first blob's size."""
        return batches.cut(arrays, self._blobs[0].num)

    def _forward(self, first: int, last: int) -> float:
        """Run the layers with these indices and return their loss. Scripts for stock call this."""
        return float(self._run(first, last))

    def _run(self, first: int, last: int) -> Tensor | float:
        """Run the layers with these indices and return their loss, still on its device."""
        loss: Tensor | float = 0.0
        fuse = not (self.debug_info or self._has_callbacks)
        for step in self.schedule.forward_steps(first, last, fuse):
            for callback in self._before_forward:
                callback(step.first)
            step.forward()
            node = step.nodes[-1]
            if self.debug_info:
                debug.log_forward(node)
            for blob, weight in zip(node.top, node.loss_weights, strict=True):
                if weight:  # The diff holds the weight, where a script may have changed it.
                    loss = loss + torch.sum(blob.data_tensor.float() * blob.diff_tensor)
            for callback in self._after_forward:
                callback(step.first)
        return loss

    def _backward(self, last: int, first: int) -> None:
        """Run the layers with these indices backward. Scripts for stock call this."""
        for step in self._run_back(last, first):
            step.show_diffs()

    def _run_back(self, last: int, first: int) -> Iterator[Step]:
        """Run the layers with these indices backward, and yield each step once it is done."""
        for step in self.schedule.backward_steps(last, first, fuse=not self._has_callbacks):
            for callback in self._before_backward:
                callback(step.first)
            step.backward()
            if self.debug_info:
                debug.log_backward(step.nodes[0])
            for callback in self._after_backward:
                callback(step.first)
            yield step

    def run_forward(self, keep_diffs: bool = False) -> Tensor | float:
        """Run all layers and return the loss, still on its device. Stock Caffe lacks this.

        Unlike `forward`, this hands no blob out to NumPy, so it costs no copies. It first frees the
        last pass's values and diffs, unless it is to `keep_diffs`.
        """
        if not keep_diffs:
            self.release()
        return self._run(0, len(self.layers) - 1)

    def release(self) -> None:
        """Free the last pass's tensors at once, so that the next lays out memory the same way.

        Replacing them one by one fragments the heap, which then grows for many passes.
        """
        for node in self.graph.nodes:
            node.release()

    def run_backward(
        self, done: Callable[[int], None] | None = None, keep_diffs: bool = True
    ) -> None:
        """Run all layers backward, without handing a blob out. Stock Caffe lacks this.

        `done` is called with the index of each layer that the pass has come down to. Without
        `keep_diffs` only the parameters keep theirs, and the next pass must be a forward one.
        """
        frees = not (keep_diffs or self._has_callbacks)
        for step in self._run_back(len(self.layers) - 1, 0):
            if frees:
                self._spent.free(step)
            if done:
                done(step.first)

    def _index(self, layer_name: str | None, default: int) -> int:
        if layer_name is None:
            return default
        if layer_name not in self.layer_dict:
            raise ValueError(f"the net has no layer named {layer_name!r}")
        return self._layer_names.index(layer_name)

    def _checked(self, arrays: Arrays, names: list[str]) -> list[tuple[Blob, np.ndarray]]:
        """Pair each array with its blob. There must be one for each of `names`, or none."""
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
        """Bring all blobs' shapes in line with the inputs, without running the layers."""
        for node in self.graph.nodes:
            node.reshape()

    def clear_param_diffs(self) -> None:
        """Set the parameters' diffs to zero, since `backward` adds to them."""
        for learnable in self.graph.learnables:
            learnable.blob.clear_diff()

    def set_input_arrays(self, data: np.ndarray, labels: np.ndarray) -> None:
        """Give a MemoryData layer N x channels x height x width data, and N labels."""
        first = self.graph.nodes[0]
        if not isinstance(first.layer, MemoryData):
            raise CaffeError("set_input_arrays needs a net whose first layer is MemoryData")
        with first.naming_errors:
            first.layer.set_arrays(data, labels)

    _set_input_arrays = set_input_arrays

    def share_with(self, other: Net) -> None:
        """Use the very parameters of the layers that have the same names in the other net."""
        weight_io.share(self.graph.nodes, other.graph.nodes)

    def copy_from(self, caffemodel: FileName) -> None:
        """Load weights by layer name, from HDF5 if the file ends in .h5 and otherwise binary."""
        weight_io.load(self.graph.nodes, model.read(caffemodel), caffemodel)
        self._loaded_notes += model_notes.inherited(caffemodel)

    def load_hdf5(self, path: FileName) -> None:
        """Load weights by layer name from an HDF5 file, whatever its name ends in."""
        weight_io.load(self.graph.nodes, model.read_h5(path), path)
        self._loaded_notes += model_notes.inherited(path)

    def save(self, caffemodel: FileName, with_diffs: bool = False) -> None:
        """Write the parameters, and optionally their diffs, as a binary caffemodel."""
        layers = weight_io.saved_layers(self.graph.nodes, with_diffs)
        model.write(caffemodel, self.name, layers, self._notes())

    def save_hdf5(self, path: FileName, with_diffs: bool = False) -> None:
        """Write the parameters, and optionally their diffs, as an HDF5 model."""
        model.write_h5(path, weight_io.saved_layers(self.graph.nodes, with_diffs), self._notes())

    def _notes(self) -> list[bytes]:
        """Return the notes that the loaded weights came with, then the layers' own, each once."""
        own = [note for layer in self.layers for note in layer.notes_for_caffemodel()]
        return list(dict.fromkeys([*self._loaded_notes, *own]))
