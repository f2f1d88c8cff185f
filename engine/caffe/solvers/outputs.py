"""A net's outputs as numbers in the log."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from caffe.core.storage import to_array
from caffe.network.net import Net


def output_values(net: Net) -> np.ndarray:
    """Return every element of every output, in order, as one float64 vector."""
    arrays = [to_array(net.blobs[name].data_tensor).ravel() for name in net.outputs]
    return np.concatenate([np.zeros(0), *arrays])


def output_names(net: Net) -> list[str]:
    """Return the name of the blob that each of `output_values` comes from."""
    return [name for name in net.outputs for _ in range(net.blobs[name].count)]


def describe_outputs(net: Net, values: np.ndarray) -> Iterator[str]:
    """Yield Caffe's log line for each of `values`, which are laid out as `output_values` are."""
    for name, value in zip(output_names(net), values, strict=True):
        weight = net.blob_loss_weights[name]
        weighted = f" (* {weight:g} = {weight * value:g} loss)" if weight else ""
        yield f"{name} = {value:g}{weighted}"
