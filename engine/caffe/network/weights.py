"""Moving parameters between nets and files, by layer name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch

from caffe import glog
from caffe.core.storage import to_array
from caffe.errors import CaffeError
from caffe.formats import model
from caffe.formats.arrays import StoredArray
from caffe.formats.files import FileName
from caffe.network.node import Node

_REMEDY = (
    "To train that layer afresh, give it a new name. If its bias_term or group is wrong, "
    "`facecaffe convert_prototxt --weights` mends that."
)
_MOST_NAMES_SHOWN = 5


def load(nodes: Sequence[Node], stored: model.Weights, path: FileName) -> None:
    """Load the layers that the model at `path` has weights for, and log those left over."""
    holders = [node for node in nodes if node.layer.blobs]
    matched = [node for node in nodes if node.name in stored]
    if holders and not matched:
        raise CaffeError(
            f"{path} has weights for none of the net's layers. It holds {_some(list(stored))}; "
            f"the net needs {_some([node.name for node in holders])}. Is it the right file?"
        )
    assign(matched, stored, path)
    loaded = {node.name for node in matched}
    for name in stored:
        if name not in loaded:
            glog.info(f"Ignoring source layer {name}")
    glog.info(f"Loaded the weights of {len(loaded)} layers from {path}")
    fresh = [node.name for node in holders if node.name not in loaded]
    if fresh:
        glog.warning(f"{path} has no weights for {_some(fresh)}")


def assign(nodes: Sequence[Node], stored: model.Weights, path: FileName) -> None:
    """Copy stored arrays into all of these nodes or, if any does not fit, into none."""
    for node in nodes:
        arrays = stored[node.name]
        if not _fits(node, arrays):
            own_shapes = [blob.shape for blob in node.layer.blobs]
            stored_shapes = [array.values.shape for array in arrays.values()]
            raise CaffeError(
                f"{node.place} has blobs of shape {own_shapes}, but {path} "
                f"holds {stored_shapes}. {_REMEDY}",
                layer_name=node.name,
            )
    for node in nodes:
        for index, array in stored[node.name].items():
            node.layer.blobs[index].data_tensor = torch.from_numpy(array.values)


def _fits(node: Node, arrays: dict[int, StoredArray]) -> bool:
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
    owner_blobs = {owner.name: owner.layer.blobs for owner in owners}
    for node in nodes:
        if node.name not in owner_blobs:
            continue
        shapes = [blob.shape for blob in node.layer.blobs]
        owner_shapes = [blob.shape for blob in owner_blobs[node.name]]
        if shapes != owner_shapes:
            raise CaffeError(
                f"{node.place} has blobs of shape {shapes}, but {owner_shapes} in the net "
                "whose weights it shares. Give one of the two layers another name.",
                layer_name=node.name,
            )
        for blob, owner_blob in zip(node.layer.blobs, owner_blobs[node.name], strict=True):
            blob.data_storage = owner_blob.data_storage
