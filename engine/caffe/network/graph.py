"""Builds a net's nodes, blobs and parameters from its definition."""

from __future__ import annotations

from dataclasses import dataclass

from caffe import glog, runtime
from caffe.core.blob import Blob
from caffe.core.vectors import RawBlobVec
from caffe.errors import CaffeError, located
from caffe.formats import missing, model
from caffe.native import create_layer
from caffe.native.base import REGISTRY, NativeLayer
from caffe.network import stock_defects, wiring
from caffe.network.gradient_plan import plan_gradients
from caffe.network.node import Node, describe
from caffe.network.weights import assign
from caffe.proto import stored_pb2
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, ParamSpec


@dataclass
class Learnable:
    """A parameter as the solver sees it: once, however many layers share it.

    `owner` is the name of the first of those layers.
    """

    blob: Blob
    spec: ParamSpec
    owner: str


class Graph:
    """A net's nodes in the order in which they run, its blobs by name, and its parameters.

    `outputs` names the blobs that no layer reads.
    """

    def __init__(self, net: NetParameter) -> None:
        runtime.report_precision()
        self.nodes: list[Node] = []
        self.blobs: dict[str, Blob] = {}
        self.learnables: list[Learnable] = []
        self._shared: dict[str, Learnable] = {}
        self._unread: set[str] = set()
        _require_types(wiring.included_layers(net))
        for spec in wiring.layers_to_run(net):
            self._add(spec)
        self.outputs = sorted(self._unread)
        plan_gradients(self.nodes, net.force_backward)
        stock_defects.review(self.nodes)

    def _add(self, spec: LayerParameter) -> None:
        with located(describe(spec), spec.name):
            node = self._connect(spec)
        node.setup()
        if spec.blobs:
            _load_inline_blobs(node)
        with node.naming_errors:
            self._register_parameters(node)
        self.nodes.append(node)
        glog.info(f"Setting up {spec.name}")
        for blob in node.top:
            sizes = "".join(f"{size} " for size in blob.shape)
            glog.info(f"Top shape: {sizes}({blob.count})")

    def _connect(self, spec: LayerParameter) -> Node:
        """Create a layer, and give it its bottoms, its tops and their loss weights."""
        layer = create_layer(spec)
        bottom = RawBlobVec(self.blobs[name] for name in spec.bottom)
        self._unread.difference_update(spec.bottom)
        top = RawBlobVec(self._top(spec, slot) for slot in range(len(spec.top)))
        default_weights = [0.0] * len(top)
        if isinstance(layer, NativeLayer) and layer.is_loss:
            top = top or RawBlobVec([Blob()])
            default_weights = [1.0, *default_weights[1:]]
        loss_weights = list(spec.loss_weight) or default_weights
        if len(loss_weights) != len(top):
            raise CaffeError(f"has {len(top)} tops, so give that many loss_weights, or none")
        return Node(spec, layer, bottom, top, loss_weights)

    def _top(self, spec: LayerParameter, slot: int) -> Blob:
        """Return a new blob for that top, or the bottom in its position if they share a name."""
        name = spec.top[slot]
        in_place = slot < len(spec.bottom) and spec.bottom[slot] == name
        if not in_place:
            if name in self.blobs:
                raise CaffeError(f"the top '{name}' is produced twice; rename one")
            self.blobs[name] = Blob(0)
        self._unread.add(name)
        return self.blobs[name]

    def _register_parameters(self, node: Node) -> None:
        if len(node.spec.param) > len(node.layer.blobs):
            raise CaffeError(
                f"has {len(node.layer.blobs)} parameter blobs but {len(node.spec.param)} `param` "
                "entries; remove the extra ones"
            )
        for index, blob in enumerate(node.layer.blobs):
            spec = node.param_spec(index)
            if spec.name in self._shared:
                _share(self._shared[spec.name], blob, spec)
                continue
            own_spec = ParamSpec()  # This is a copy, since layers that share the blob add to it.
            own_spec.CopyFrom(spec)
            learnable = Learnable(blob, own_spec, node.name)
            self.learnables.append(learnable)
            if spec.name:
                self._shared[spec.name] = learnable


def _require_types(specs: list[LayerParameter]) -> None:
    """Name every unknown type before any layer is built, and so before any can fail otherwise."""
    unknown = [spec for spec in specs if spec.type not in REGISTRY]
    if unknown:
        lacks = [missing.of_type(spec.type) for spec in unknown]
        raise CaffeError(missing.advice(lacks), missing_type=unknown[0].type)


def _load_inline_blobs(node: Node) -> None:
    """Load the parameters whose values are written in the prototxt itself."""
    stored = [stored_pb2.Array.FromString(blob.SerializeToString()) for blob in node.spec.blobs]
    assign([(node, model.decode_blobs(stored))], "the prototxt")


def _share(shared: Learnable, blob: Blob, spec: ParamSpec) -> None:
    """Make `blob` use the memory of an earlier layer's parameter, and merge their multipliers."""
    if spec.share_mode == ParamSpec.PERMISSIVE:
        fits = blob.count == shared.blob.count
    else:
        fits = blob.shape == shared.blob.shape
    if not fits:
        raise CaffeError(
            f"cannot share '{spec.name}' with layer '{shared.owner}': "
            f"the shapes are {blob.shape} and {shared.blob.shape}"
        )
    for field in ("lr_mult", "decay_mult"):
        if spec.HasField(field):
            if shared.spec.HasField(field) and getattr(shared.spec, field) != getattr(spec, field):
                raise CaffeError(f"'{spec.name}' has another {field} in layer '{shared.owner}'")
            setattr(shared.spec, field, getattr(spec, field))
    blob.data_storage = shared.blob.data_storage
    blob.diff_storage = shared.blob.diff_storage
