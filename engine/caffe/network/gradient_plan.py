"""Works out which layers of a net run backward, and which of their inputs need a gradient."""

from __future__ import annotations

from collections.abc import Sequence

from caffe.core.blob import Blob
from caffe.core.vectors import BoolVec
from caffe.errors import CaffeError
from caffe.native.base import NativeLayer
from caffe.network.node import Node


def plan_gradients(nodes: Sequence[Node], force: bool) -> None:
    """Set each node's `needs_backward` and `propagate_down`, and tell the native layers.

    A layer runs backward if it is downstream of a learned parameter and upstream of a loss. With
    `force`, which is the net's force_backward, every layer does.
    """
    _mark_downstream_of_parameters(nodes)
    _unmark_without_loss(nodes)
    for node in nodes:
        if force:
            _force_backward(node)
        node.propagate_down = BoolVec(node.propagate_down)
        if isinstance(node.layer, NativeLayer):
            of_parameters = [
                node.needs_backward and (force or is_learned) for is_learned in node.learned_blobs()
            ]
            node.layer.needs_gradient = [*node.propagate_down, *of_parameters]


def _mark_downstream_of_parameters(nodes: Sequence[Node]) -> None:
    downstream: set[Blob] = set()
    for node in nodes:
        asked = list(node.spec.propagate_down)
        if asked and len(asked) != len(node.bottom):
            with node.naming_errors:
                raise CaffeError("give one propagate_down per bottom, or none")
        bottoms_downstream = [blob in downstream for blob in node.bottom]
        node.propagate_down = asked or bottoms_downstream
        node.needs_backward = any(bottoms_downstream) or any(node.learned_blobs())
        if node.needs_backward:
            downstream.update(node.top)


def _unmark_without_loss(nodes: Sequence[Node]) -> None:
    """Drop the layers that lead to no loss, and those whose tops are all denied a gradient."""
    upstream_of_loss: set[Blob] = set()
    denied: set[Blob] = set()
    for node in reversed(nodes):
        leads_to_loss = any(node.loss_weights) or not upstream_of_loss.isdisjoint(node.top)
        is_cut_off = node.needs_backward and denied.issuperset(node.top)
        if not leads_to_loss or is_cut_off:
            node.needs_backward = False
            node.propagate_down = [False] * len(node.bottom)
        if leads_to_loss:
            upstream_of_loss.update(node.bottom)
        for blob, down in zip(node.bottom, node.propagate_down, strict=True):
            if not down:
                denied.add(blob)


def _force_backward(node: Node) -> None:
    label_bottoms = node.layer.label_bottoms if isinstance(node.layer, NativeLayer) else ()
    node.needs_backward = True
    node.propagate_down = [
        down or slot not in label_bottoms for slot, down in enumerate(node.propagate_down)
    ]
