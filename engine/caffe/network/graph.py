"""Builds a net's nodes and blobs, and works out where gradients have to flow."""

from __future__ import annotations

from dataclasses import dataclass

from caffe import glog, runtime
from caffe.core.blob import Blob
from caffe.errors import CaffeError, located
from caffe.formats import arrays
from caffe.native import create_layer
from caffe.native.base import NativeLayer
from caffe.network import wiring
from caffe.network.node import Node, describe
from caffe.network.weights import assign
from caffe.proto import stored_pb2
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, ParamSpec


@dataclass
class Learnable:
    """A parameter as the solver sees it: once, however many layers share it."""

    blob: Blob
    spec: ParamSpec
    owner: str


class Graph:
    def __init__(self, net: NetParameter) -> None:
        runtime.report_precision()
        self.nodes: list[Node] = []
        self.blobs: dict[str, Blob] = {}
        self.learnables: list[Learnable] = []
        self._shared: dict[str, Learnable] = {}
        self._unread: set[str] = set()
        for spec in wiring.layers_to_run(net):
            self._add(spec)
        self.outputs = sorted(self._unread)
        self._plan_gradients(net.force_backward)

    def _add(self, spec: LayerParameter) -> None:
        with located(describe(spec)):
            layer = create_layer(spec)
            bottom = [self.blobs[name] for name in spec.bottom]
            self._unread.difference_update(spec.bottom)
            top = [self._top(spec, slot) for slot in range(len(spec.top))]
            if isinstance(layer, NativeLayer) and layer.is_loss:
                top = top or [Blob()]
                weights = list(spec.loss_weight) or [1.0] + [0.0] * (len(top) - 1)
            else:
                weights = list(spec.loss_weight) or [0.0] * len(top)
            if len(weights) != len(top):
                raise CaffeError(f"has {len(top)} tops, so give that many loss_weights, or none")
        node = Node(spec, layer, bottom, top, weights)
        node.setup()
        if spec.blobs:
            inline = (stored_pb2.Array.FromString(blob.SerializeToString()) for blob in spec.blobs)
            assign([node], {node.name: dict(enumerate(map(arrays.decode, inline)))}, "the prototxt")
        with located(node.place):
            self._register_parameters(node)
        self.nodes.append(node)
        glog.info(f"Setting up {spec.name}")
        for blob in top:
            glog.info(f"Top shape: {''.join(f'{size} ' for size in blob.shape)}({blob.count})")

    def _top(self, spec: LayerParameter, slot: int) -> Blob:
        name = spec.top[slot]
        in_place = spec.bottom[slot : slot + 1] == [name]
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
            own_spec = ParamSpec()
            own_spec.CopyFrom(spec)
            self.learnables.append(Learnable(blob, own_spec, node.name))
            if spec.name:
                self._shared[spec.name] = self.learnables[-1]

    def _plan_gradients(self, force: bool) -> None:
        """A layer runs backward if it is downstream of a parameter and upstream of a loss."""
        learning: set[Blob] = set()
        for node in self.nodes:
            asked = node.spec.propagate_down
            if asked and len(asked) != len(node.bottom):
                raise CaffeError(f"{node.place}: give one propagate_down per bottom, or none")
            node.propagate_down = list(asked) or [blob in learning for blob in node.bottom]
            node.needs_backward = any(blob in learning for blob in node.bottom) or any(
                _learned(node)
            )
            if node.needs_backward:
                learning.update(node.top)

        under_loss: set[Blob] = set()
        skipped: set[Blob] = set()
        for node in reversed(self.nodes):
            contributes = any(node.loss_weights) or not under_loss.isdisjoint(node.top)
            if not contributes or (node.needs_backward and skipped.issuperset(node.top)):
                node.needs_backward = False
                node.propagate_down = [False] * len(node.bottom)
            if contributes:
                under_loss.update(node.bottom)
            for blob, down in zip(node.bottom, node.propagate_down, strict=True):
                if not down:
                    skipped.add(blob)

        for node in self.nodes:
            native = node.layer if isinstance(node.layer, NativeLayer) else None
            if force:
                node.needs_backward = True
                node.propagate_down = [
                    down or not (native and slot in native.label_bottoms)
                    for slot, down in enumerate(node.propagate_down)
                ]
            if native:
                learned = [node.needs_backward and (force or flag) for flag in _learned(node)]
                native.wanted = [*node.propagate_down, *learned]


def _learned(node: Node) -> list[bool]:
    return [node.param_spec(index).lr_mult != 0 for index in range(len(node.layer.blobs))]


def _share(owner: Learnable, blob: Blob, spec: ParamSpec) -> None:
    permissive = spec.share_mode == ParamSpec.PERMISSIVE
    if blob.shape != owner.blob.shape and not (permissive and blob.count == owner.blob.count):
        raise CaffeError(
            f"cannot share '{spec.name}' with layer '{owner.owner}': "
            f"the shapes are {blob.shape} and {owner.blob.shape}"
        )
    for field in ("lr_mult", "decay_mult"):
        if spec.HasField(field):
            if owner.spec.HasField(field) and getattr(owner.spec, field) != getattr(spec, field):
                raise CaffeError(f"'{spec.name}' has another {field} in layer '{owner.owner}'")
            setattr(owner.spec, field, getattr(spec, field))
    blob.data_storage = owner.blob.data_storage
    blob.diff_storage = owner.blob.diff_storage
