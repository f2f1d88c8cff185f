"""Showing a net to the rules that tell whether it learns."""

from __future__ import annotations

from torch import Tensor

from caffe.core.blob import Blob
from caffe.network.net import Net
from facecaffe_files.learning.view import Layer, NetView, unnamed_loss


def view_of(net: Net) -> NetView:
    """Return a view that leaves each blob on its device, and hands none out to NumPy."""
    layers = []
    blobs = dict(net.blobs)
    for node in net.graph.nodes:
        spec = node.spec
        tops = list(spec.top)
        if node.top and not tops:
            tops = [unnamed_loss(node.name)]
            blobs[tops[0]] = node.top[0]
        parameters = list(node.layer.blobs)
        layers.append(
            Layer(node.name, spec.type, spec.bottom, tops, node.loss_weights, parameters, spec)
        )
    return NetView(layers, blobs, _read)


def _read(blob: Blob) -> Tensor:
    return blob.data_tensor.float()
