"""Three passes, forward and backward, through each form of RNN, LSTM and LSTMUnit."""

from __future__ import annotations

from typing import Any

import numpy as np

from tests.engine.layer_cases import layer
from tests.engine.parity.suite import Suite
from tests.support import pycaffe

STREAMS = 3
SIZE = 2


def recurrent(kind: str, steps: int, x: list[int], static: list[int], exposed: bool) -> list[Any]:
    """Return a layer's text and the shapes of its bottoms. `static` is empty if there is none."""
    shapes = {"x": [steps, STREAMS, *x], "cont": [steps, STREAMS]}
    if static:
        shapes["static"] = [STREAMS, *static]
    states = {"RNN": "h", "LSTM": "hc"}[kind] if exposed else ""
    shapes.update({f"{state}_0": [1, STREAMS, SIZE] for state in states})
    tops = " ".join(["y", *(f"{state}_T" for state in states)])
    options = f"recurrent_param {{ num_output: {SIZE} expose_hidden: {exposed} }}"
    return [layer(kind, options, " ".join(shapes), tops), shapes]


def run_passes(layers: str, shapes: dict[str, list[int]]) -> list[dict[str, Any]]:
    """Return what each pass produces. The last has one stream fewer than the others."""
    random = np.random.RandomState(0)
    net = pycaffe.net_over(layers, {name: np.zeros(shape) for name, shape in shapes.items()})
    pycaffe.randomize_parameters(net)
    results = []
    for streams in (STREAMS, STREAMS, STREAMS - 1):
        for name, shape in shapes.items():
            axis = 0 if name == "static" else 1
            blob = net.blobs[name]
            blob.reshape(*shape[:axis], streams, *shape[axis + 1 :])
            blob.data[...] = random.randn(*blob.data.shape)
        markers = net.blobs["cont"].data
        markers[...] = random.rand(*markers.shape) < 0.7
        markers[0, :2] = [1, 0]  # One stream goes on from the last pass, and one starts afresh.
        tops = {name: top.copy() for name, top in sorted(net.forward().items())}
        for name in sorted(net.outputs):
            net.blobs[name].diff[...] = random.randn(*tops[name].shape)
        net.backward()
        diffs = {name: net.blobs[name].diff.copy() for name in shapes}
        results.append({"tops": tops, "diffs": diffs, "learned": pycaffe.parameters(net, "diff")})
    return results


_FORMS = {
    "plain": (4, [5], [], False),
    "of one step": (1, [5], [], False),
    "of images, with a static input": (3, [2, 2, 3], [4, 1, 2], False),
    "exposed": (3, [5], [], True),
    "exposed, with a static input": (3, [5], [4], True),
}
RECURRENT_CASES = {
    f"{kind} {title}": recurrent(kind, *form)
    for kind in ("RNN", "LSTM")
    for title, form in _FORMS.items()
}
RECURRENT_CASES["LSTMUnit"] = [
    layer("LSTMUnit", "", "c_0 gates cont", "c h"),
    {"c_0": [1, STREAMS, SIZE], "gates": [1, STREAMS, 4 * SIZE], "cont": [1, STREAMS]},
]
RECURRENT = Suite("recurrent", run_passes, RECURRENT_CASES)
