"""Comparisons that several tests make."""

from __future__ import annotations

import signal
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import numpy as np

from caffe.proto import caffe_pb2


def assert_close(found: Any, expected: Any, tolerance: float = 1e-4, what: str = "") -> None:
    """Assert that no difference exceeds `tolerance` times the largest expected value of its array.

    Dicts and lists are compared item by item, and text must be equal. NaN is close to nothing,
    since two runs that both diverge prove nothing. For the same reason it is a failure if there
    is no text and no finite number to compare, unless `expected` is an empty dict, as the
    parameters of a layer without any are.
    """
    compared = _compare(found, expected, tolerance, what)
    expects_nothing = isinstance(expected, dict) and not expected
    assert compared or expects_nothing, f"{what}: there is nothing to compare"


def _compare(found: Any, expected: Any, tolerance: float, what: str) -> int:
    """Return how many texts and finite numbers were compared."""
    if isinstance(expected, dict):
        assert list(found) == list(expected), f"{what}: has {list(found)}, not {list(expected)}"
        return sum(_compare(found[k], expected[k], tolerance, f"{what}/{k}") for k in expected)
    if isinstance(expected, list):
        return _compare(dict(enumerate(found)), dict(enumerate(expected)), tolerance, what)
    if isinstance(expected, (str, bytes)):
        assert found == expected, f"{what}: is {found!r}, not {expected!r}"
        return 1
    assert np.shape(found) == np.shape(expected), f"{what}: has the shape {np.shape(found)}"
    finite = np.abs(expected)[np.isfinite(expected)]
    allowed = tolerance * finite.max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=allowed, equal_nan=False, err_msg=what)
    return finite.size


def assert_refused(done: CompletedProcess[str], *phrases: object) -> None:
    """Assert that a command failed with a message that has these phrases, and no traceback."""
    assert done.returncode != 0, f"it succeeded: {done.stdout[-2000:]}"
    # Stock Caffe's command has no other way to refuse than to abort.
    has_crashed = done.returncode < 0 and done.returncode != -signal.SIGABRT
    assert not has_crashed, f"signal {-done.returncode} ended it: {done.stderr[-2000:]}"
    assert done.stderr.strip(), "it failed without a message"
    assert "Traceback" not in done.stderr, done.stderr
    for phrase in phrases:
        assert str(phrase) in done.stderr, done.stderr[-2000:]


def saved_weights(caffemodel: Path) -> dict[str, list[np.ndarray]]:
    """Return the blobs of each layer that has any, read without the engine's own reader."""
    model = caffe_pb2.NetParameter.FromString(caffemodel.read_bytes())
    return {
        layer.name: [np.float32(blob.data).reshape(tuple(blob.shape.dim)) for blob in layer.blobs]
        for layer in model.layer
        if layer.blobs
    }
