"""Moving parameters between nets and files, by layer name."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

import torch

from caffe import glog
from caffe.core.storage import to_array
from caffe.errors import CaffeError
from caffe.formats import model
from caffe.formats.files import FileName
from caffe.network.node import Node

_REMEDY = (
    "To train that layer afresh, give it a new name. If its bias_term or group is wrong, "
    "`facecaffe convert_prototxt --weights` mends that."
)
_MOST_NAMES_SHOWN = 5


def load(nodes: Sequence[Node], stored: model.Weights, path: FileName) -> None:
    """Load the layers that the model at `path` has weights for, and log those left over."""
    holders = _holders(nodes)
    sources = _sources(nodes, stored)
    if holders and not sources:
        raise CaffeError(
            f"{path} has weights for none of the net's layers. It holds {_some(list(stored))}; "
            f"the net needs {_some(list(holders))}. Is it the right file?"
        )
    assign([(node, stored[name]) for node, name in sources.items()], path)
    loaded = set(sources.values())
    for name in stored:
        if name not in loaded:
            glog.info(f"Ignoring source layer {name}")
    glog.info(f"Loaded the weights of {len(loaded)} layers from {path}")
    fresh = [name for name, node in holders.items() if node not in sources]
    if fresh:
        glog.warning(f"{path} has no weights for {_some(fresh)}")


def _holders(nodes: Sequence[Node]) -> dict[str, Node]:
    """Return the nodes that have parameters, by the names under which a model keeps them."""
    holders = [node for node in nodes if node.layer.blobs]
    return dict(zip(model.numbered(node.name for node in holders), holders, strict=True))


def _sources(nodes: Sequence[Node], offered: Container[str]) -> dict[Node, str]:
    """Return for each node the name of the offered layer, if any, whose parameters it takes.

    Layers of one name are paired in their order, but a lone one takes the last, as in Caffe. A node
    without parameters is paired only if no other takes that layer, so that the mismatch shows.
    """
    holders = _holders(nodes)
    without_parameters = {node.name: node for node in nodes if node.name not in holders}
    takers = holders | without_parameters
    sources = {node: name for name, node in takers.items() if name in offered}
    for node in sources:
        is_lone = model.nth_name(node.name, 2) not in holders
        number = 2
        while is_lone and model.nth_name(node.name, number) in offered:
            sources[node] = model.nth_name(node.name, number)
            number += 1
    return sources


def assign(pairs: Sequence[tuple[Node, model.LayerWeights]], path: FileName) -> None:
    """Copy stored arrays into all of these nodes or, if any does not fit, into none."""
    for node, arrays in pairs:
        if not _fits(node, arrays):
            own_shapes = [blob.shape for blob in node.layer.blobs]
            stored_shapes = [array.values.shape for array in arrays.values()]
            raise CaffeError(
                f"{node.place} has blobs of shape {own_shapes}, but {path} "
                f"holds {stored_shapes}. {_REMEDY}",
                layer_name=node.name,
            )
    for node, arrays in pairs:
        for index, array in arrays.items():
            node.layer.blobs[index].data_tensor = torch.from_numpy(array.values)


def _fits(node: Node, arrays: model.LayerWeights) -> bool:
    if max(arrays) >= len(node.layer.blobs):
        return False
    for index, blob in enumerate(node.layer.blobs):
        if index in arrays:
            if not arrays[index].fits(blob.shape):
                return False
        # Only a shared blob may be missing, since an h5 model stores it under its first layer.
        elif not node.param_spec(index).name:
            return False
    return True


def _some(names: list[str]) -> str:
    """Return the first few names, for a message."""
    shown = ", ".join(names[:_MOST_NAMES_SHOWN]) or "no weights"
    if len(names) > _MOST_NAMES_SHOWN:
        return f"{shown} and {len(names) - _MOST_NAMES_SHOWN} more"
    return shown


def saved_layers(nodes: Sequence[Node], with_diffs: bool) -> Iterator[model.SavedLayer]:
    """Yield each layer with its parameters as arrays, for a model file."""
    for node in nodes:
        blobs = [
            (to_array(blob.data_tensor), to_array(blob.diff_tensor) if with_diffs else None)
            for blob in node.layer.blobs
        ]
        yield model.SavedLayer(node.spec, blobs)


def share(nodes: Sequence[Node], owners: Sequence[Node]) -> None:
    """Make each node use the very memory of the parameters of the owner that has its name."""
    offered = {owner.name: owner for owner in owners} | _holders(owners)
    for node, name in _sources(nodes, offered).items():
        owner_blobs = offered[name].layer.blobs
        shapes = [blob.shape for blob in node.layer.blobs]
        owner_shapes = [blob.shape for blob in owner_blobs]
        if shapes != owner_shapes:
            raise CaffeError(
                f"{node.place} has blobs of shape {shapes}, but {owner_shapes} in the net "
                "whose weights it shares. Give one of the two layers another name.",
                layer_name=node.name,
            )
        for blob, owner_blob in zip(node.layer.blobs, owner_blobs, strict=True):
            blob.data_storage = owner_blob.data_storage
