"""Nets on which stock Caffe silently goes wrong. The engine is right on them, and says so."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from caffe import glog
from caffe.core.blob import Blob
from caffe.core.storage import Storage
from caffe.native.data.inputs import MemoryData
from caffe.network.node import Node
from caffe.proto.caffe_pb2 import TEST, EltwiseParameter, LRNParameter, ReductionParameter

_WRONG_ON_STOCK = "Stock Caffe can go wrong on this net, and then differs from the engine"

# Stock Caffe's backward passes read blobs as they are by then, not as they were. These types read
# their bottoms, and these their tops. `_read_by_backward` has those that depend on an option.
_READ_BOTTOMS = {"AbsVal", "BNLL", "ELU", "Log", "LRN", "PReLU", "ReLU", "Scale"}
_READ_TOPS = {"ELU", "Exp", "Sigmoid", "Softmax", "TanH"}
# These read their bottoms only for the gradient of their weights.
_PRODUCTS = {"Convolution", "Deconvolution", "InnerProduct"}
# When these run in place they keep a copy of their bottom.
_KEEP_A_COPY = {"PReLU", "Scale"}
# These read nothing of their bottom but whether it is positive.
_READ_SIGNS = {"ELU", "ReLU"}
# These leave positive values positive, and others not, unless an option is negative.
_KEEP_SIGNS = {"Dropout", "ELU", "ReLU", "TanH"}
# In place, these overwrite their bottom before they have read all of it.
_NOT_IN_PLACE = {*_PRODUCTS, "Eltwise", "LRN", "Pooling"}
# In place, these overwrite their top's diff before they have read it.
_NO_GRADIENT_IN_PLACE = {"MVN", "Power"}
# These send a gradient down whatever `propagate_down` says.
_IGNORE_PROPAGATE_DOWN = {"BatchNorm", "Flatten", "LRN", "MVN", "Reshape", "Softmax"}

_Writers = dict[Storage, list[Node]]


def review(nodes: Sequence[Node]) -> None:
    """Warn of each kind of defect that stock Caffe would show on this net.

    A MemoryData layer whose arrays would be overwritten is also told to copy them.
    """
    _warn_of_shared_names(nodes)
    _warn_of_leaks(nodes)
    _warn_of_lost_gradients(nodes)
    spoiled = []
    writers: _Writers = defaultdict(list)  # These work in place, from the present node on.
    for node in reversed(nodes):
        for blob in _rewritten(node):
            writers[blob.data_storage].insert(0, node)
        culprit = next(_spoilers(node, writers), None)
        if culprit:
            spoiled.append((node, culprit))
        if isinstance(node.layer, MemoryData):
            _protect_arrays(
                node.layer, [one for top in node.top for one in writers[top.data_storage]]
            )
    if spoiled:
        _warn_of_overwriting(*spoiled[-1], others=len(spoiled) - 1)


def _rewritten(node: Node) -> list[Blob]:
    """Return the blobs whose values the node changes in place."""
    spec = node.spec
    changes_nothing = (spec.type == "Dropout" and spec.phase == TEST) or _regroups_nothing(node)
    return [] if changes_nothing else [blob for blob in node.top if blob in node.bottom]


def _regroups_nothing(node: Node) -> bool:
    return node.spec.type in ("Concat", "Slice") and len(node.bottom) == len(node.top) == 1


def _spoilers(node: Node, writers: _Writers) -> Iterator[Node]:
    """Yield the layers that, by working in place, spoil this node's result on stock Caffe."""
    kind = node.spec.type
    if kind in _NOT_IN_PLACE and _rewritten(node):
        yield node
    if not node.needs_backward:
        return
    if kind in _NO_GRADIENT_IN_PLACE and _rewritten(node) and any(node.propagate_down):
        yield node
    bottoms, tops = _read_by_backward(node)
    for blob in bottoms:
        for writer in writers[blob.data_storage]:
            if not (kind in _READ_SIGNS and _keeps_signs(writer)):
                yield writer
    for blob in tops:
        yield from (writer for writer in writers[blob.data_storage] if writer is not node)


def _keeps_signs(node: Node) -> bool:
    spec = node.spec
    turns_them = spec.relu_param.negative_slope < 0 or spec.elu_param.alpha < 0
    return spec.type in _KEEP_SIGNS and not turns_them


def _read_by_backward(node: Node) -> tuple[Sequence[Blob], Sequence[Blob]]:
    """Return the bottoms and the tops whose values stock Caffe's backward pass reads."""
    spec = node.spec
    learns = any(node.learned_blobs())
    if not (learns or any(node.propagate_down)):
        return [], []
    reads_bottoms = spec.type in _READ_BOTTOMS or (spec.type in _PRODUCTS and learns)
    reads_tops = spec.type in _READ_TOPS
    match spec.type:
        case "Eltwise":
            reads_bottoms = spec.eltwise_param.operation == EltwiseParameter.PROD
            reads_tops = reads_bottoms and not spec.eltwise_param.stable_prod_grad
        case "LRN":
            reads_tops = spec.lrn_param.norm_region == LRNParameter.ACROSS_CHANNELS
        case "MVN":
            reads_tops = spec.mvn_param.normalize_variance
        case "Power":
            reads_bottoms = spec.power_param.power != 1
            reads_tops = spec.power_param.power not in (1, 2)
        case "Reduction":
            operation = spec.reduction_param.operation
            reads_bottoms = operation in (ReductionParameter.ASUM, ReductionParameter.SUMSQ)
    bottoms = node.bottom if reads_bottoms else []
    if spec.type in _KEEP_A_COPY:
        bottoms = [blob for blob in bottoms if blob not in node.top]
    return bottoms, node.top if reads_tops else []


def _warn_of_overwriting(victim: Node, culprit: Node, others: int) -> None:
    if victim is culprit:
        harm = "which it cannot do there"
    else:
        harm = f"which there spoils the gradient of {victim.place}"
    more = f" {others} more layers are affected likewise." if others else ""
    glog.warning(
        f"{_WRONG_ON_STOCK}: {culprit.place} works in place, {harm}. "
        f"Give it a top of its own to make both agree.{more}"
    )


def _warn_of_leaks(nodes: Sequence[Node]) -> None:
    """Warn of a gradient that is denied, and on stock Caffe reaches an earlier layer even so."""
    passed_on: set[Blob] = set()
    for node in nodes:
        ignores_denial = node.spec.type in _IGNORE_PROPAGATE_DOWN or _regroups_nothing(node)
        is_denied = node.spec.propagate_down and not any(node.propagate_down)
        if ignores_denial and is_denied and node.needs_backward and node.bottom[0] in passed_on:
            glog.warning(f"{_WRONG_ON_STOCK}: there {node.place} ignores `propagate_down: false`.")
        if node.needs_backward:
            passed_on.update(node.top)


def _warn_of_lost_gradients(nodes: Sequence[Node]) -> None:
    """On stock Caffe some layers pass a diff down by sharing it, and Flatten undoes the sharing."""
    sharers = {
        node.top[0]: node
        for node in nodes
        if (node.spec.type == "Reshape" or _regroups_nothing(node)) and any(node.propagate_down)
    }
    for node in nodes:
        if node.spec.type == "Flatten" and node.needs_backward and node.bottom[0] in sharers:
            glog.warning(
                f"{_WRONG_ON_STOCK}: there no gradient gets from {node.place} through "
                f"{sharers[node.bottom[0]].place}. To make both agree, flatten with a Reshape."
            )


def _protect_arrays(layer: MemoryData, writers: Sequence[Node]) -> None:
    if writers:
        layer.copies_batches = True
        glog.warning(
            f"On stock Caffe {writers[0].place} would overwrite the arrays given to "
            "set_input_arrays, since it works in place. The engine copies each batch instead."
        )


def _warn_of_shared_names(nodes: Sequence[Node]) -> None:
    uses = Counter(node.name for node in nodes)
    shared = {node.name: None for node in nodes if node.layer.blobs and uses[node.name] > 1}
    if shared:
        glog.warning(
            f"Several layers are named {', '.join(map(repr, shared))}. Stock Caffe cannot load "
            "their weights again, and `net.params` shows only the last. The engine keeps them "
            "apart by their order. Give each a name of its own."
        )
