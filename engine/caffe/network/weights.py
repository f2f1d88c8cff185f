"""Moving parameters between nets and files, by layer name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch

from caffe import glog
from caffe.core.storage import to_array
from caffe.errors import CaffeError
from caffe.formats import model
from caffe.formats.files import FileName
from caffe.network.node import Node

_REMEDY = (
    "To train that layer afresh, give it a new name. If its bias_term or group is wrong, "
    "tools/convert_prototxt.py --weights mends that."
)


def load(nodes: Sequence[Node], stored: model.Weights, path: FileName) -> None:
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
    if fresh := [node.name for node in holders if node.name not in loaded]:
        glog.warning(f"{path} has no weights for {_some(fresh)}")


def assign(nodes: Sequence[Node], stored: model.Weights, path: FileName) -> None:
    for node in nodes:  # All are checked first, so that a failure changes nothing.
        arrays, blobs = stored[node.name], node.layer.blobs
        fits = [
            # An h5 model stores a shared blob under its first layer only.
            arrays[index].fits(blob.shape) if index in arrays else node.param_spec(index).name
            for index, blob in enumerate(blobs)
        ]
        if max(arrays) >= len(blobs) or not all(fits):
            raise CaffeError(
                f"{node.place} has blobs of shape {[blob.shape for blob in blobs]}, but {path} "
                f"holds {[array.values.shape for array in arrays.values()]}. {_REMEDY}"
            )
    for node in nodes:
        for index, array in stored[node.name].items():
            node.layer.blobs[index].data_tensor = torch.from_numpy(array.values)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return (", ".join(names[:5]) or "no weights") + more


def saved_layers(nodes: Sequence[Node], with_diffs: bool) -> Iterator[model.SavedLayer]:
    for node in nodes:
        blobs = [
            (to_array(blob.data_tensor), to_array(blob.diff_tensor) if with_diffs else None)
            for blob in node.layer.blobs
        ]
        yield model.SavedLayer(node.spec, blobs)


def share(nodes: Sequence[Node], owners: Sequence[Node]) -> None:
    by_name = {node.name: node for node in owners}
    for node in nodes:
        if node.name in by_name:
            blobs, theirs = node.layer.blobs, by_name[node.name].layer.blobs
            shapes, their_shapes = ([blob.shape for blob in group] for group in (blobs, theirs))
            if shapes != their_shapes:
                raise CaffeError(
                    f"{node.place} has blobs of shape {shapes}, but {their_shapes} in the net "
                    "whose weights it shares. Give one of the two layers another name."
                )
            for blob, owner in zip(blobs, theirs, strict=True):
                blob.data_storage = owner.data_storage
