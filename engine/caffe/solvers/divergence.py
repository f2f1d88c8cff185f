"""Stopping a run that has diverged, where stock Caffe would train on and save NaN weights."""

from __future__ import annotations

from collections.abc import Iterator

from caffe.core.blob import Blob
from caffe.errors import CaffeError
from caffe.network.net import Net


def _is_finite(blob: Blob) -> bool:
    return bool(blob.data_tensor.isfinite().all())


def bad_parameters(net: Net) -> Iterator[str]:
    """Yield a description of each parameter that holds NaN or infinity, in the layers' order."""
    for node in net.graph.nodes:
        for index, blob in enumerate(node.layer.blobs):
            if not _is_finite(blob):
                yield f"parameter {index} of layer '{node.name}'"


def bad_blobs(net: Net) -> Iterator[str]:
    """Yield a description of each top that holds NaN or infinity, in the layers' order."""
    for node in net.graph.nodes:
        names = node.spec.top or ["loss"]  # A loss's top may have no name.
        for name, blob in zip(names, node.top, strict=False):
            if not _is_finite(blob):
                yield f"'{name}', from layer '{node.name}'"


def diverged(iteration: int, symptom: str, advice: str) -> CaffeError:
    """Return the error that ends a run which has diverged."""
    return CaffeError(f"training diverged at iteration {iteration}: {symptom}. {advice}")


def advice(last_snapshot: str | None) -> str:
    """Return what to do about a run that nothing has watched, so that no cause is known."""
    kept = f" The last good snapshot is {last_snapshot}." if last_snapshot else ""
    return f"Lower base_lr, set clip_gradients, or check the input data.{kept}"
