"""`debug_info: true`: the mean magnitude of each blob, as the passes go by."""

from __future__ import annotations

from torch import Tensor

from caffe import glog
from caffe.network.node import Node


def _log(direction: str, node: Node, what: str, values: Tensor) -> None:
    glog.info(f"    [{direction}] Layer {node.name}, {what}: {values.float().abs().mean():g}")


def log_forward(node: Node) -> None:
    """Log the data of a layer's tops and parameters, after its forward pass."""
    for name, blob in zip(node.spec.top, node.top, strict=False):
        _log("Forward", node, f"top blob {name} data", blob.data_tensor)
    for index, blob in enumerate(node.layer.blobs):
        _log("Forward", node, f"param blob {index} data", blob.data_tensor)


def log_backward(node: Node) -> None:
    """Log the diffs that a layer has computed, after its backward pass."""
    for name, blob, down in zip(node.spec.bottom, node.bottom, node.propagate_down, strict=True):
        if down:
            _log("Backward", node, f"bottom blob {name} diff", blob.diff_tensor)
    if node.needs_backward:
        for index, blob in enumerate(node.layer.blobs):
            _log("Backward", node, f"param blob {index} diff", blob.diff_tensor)
