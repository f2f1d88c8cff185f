"""What is compared for each net: passes, solver steps, a saved model, and another batch size."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import caffe
from tests.engine.random_nets.builder import CLASSES
from tests.support import pycaffe
from tests.support.checks import assert_close, saved_weights

_DEFECT = "Stock Caffe can go wrong on this net"
_LEAST_SCALE = 0.01  # Some nets give nothing but zeros, such as the mean of an MVN layer's top.


def _feed(net, seed):
    random = np.random.RandomState(seed)
    net.blobs["x"].data[...] = random.randn(*net.blobs["x"].shape)
    net.blobs["label"].data[...] = random.randint(CLASSES, size=net.blobs["label"].count)


def _randomize(net):
    """Scale the weights by their inputs, so that values stay near 1 however deep the net is."""
    pycaffe.randomize_parameters(net)
    for layer in net.layers:
        if layer.type in ("Convolution", "Deconvolution", "InnerProduct"):
            weights = layer.blobs[0].data
            weights *= 2 / np.sqrt(weights[0].size) / np.abs(weights).max()


def _joined(arrays):
    """One vector, in which a value that is zero but for rounding is measured by the others."""
    return np.concatenate([np.float32([_LEAST_SCALE]), *(np.ravel(array) for array in arrays)])


def _outputs(net):
    return _joined(values for _, values in sorted(net.forward().items()))


def _saved(model):
    return _joined(array for arrays in saved_weights(Path(model)).values() for array in arrays)


def _gradients(net, frozen):
    diffs = [
        blob.diff
        for name, layer in zip(net._layer_names, net.layers)
        for index, blob in enumerate(layer.blobs)
        if (name, index) not in frozen
    ]
    return _joined([net.blobs["x"].diff, *diffs])


def _frozen(net_text):
    """The blobs with lr_mult 0, whose gradients the engine does not compute."""
    lines = [line for line in net_text.splitlines() if "lr_mult: 0 " in line]
    return {(line.split('"')[1], 0) for line in lines}


def run(net_text: str, settings: str) -> dict[str, Any]:
    """Return the results that need only forward passes, and those that need gradients."""
    with tempfile.TemporaryDirectory() as folder:
        net_file, solver_file, model = (f"{folder}/{name}" for name in ("net", "solver", "model"))
        Path(net_file).write_text(net_text)
        Path(solver_file).write_text(f'net: "{net_file}" {settings}')
        forward = {}
        backward = {}

        net = caffe.Net(net_file, caffe.TRAIN)
        _randomize(net)
        net.save(model)
        # Stock Caffe's ContrastiveLoss writes past its buffers if the batch grows.
        for rows in (4, 3) if "ContrastiveLoss" in net_text else (4, 6, 3):
            net.blobs["x"].reshape(rows, *list(net.blobs["x"].shape)[1:])
            net.blobs["label"].reshape(rows)
            _feed(net, rows)
            forward[f"outputs of {rows} rows"] = _outputs(net)
            net.clear_param_diffs()
            net.backward()
            backward[f"gradients of {rows} rows"] = _gradients(net, _frozen(net_text))
        forward["blobs"] = _joined(blob.data for blob in net.blobs.values())
        forward["names"] = [*net._layer_names, *net.blobs]

        # No parameter of these two is read before they run, so that the engine may fuse layers.
        deployed = caffe.Net(net_file, caffe.TEST, weights=model)
        _feed(deployed, 0)
        forward["deployed"] = _outputs(deployed)

        solver = caffe.get_solver(solver_file)
        solver.net.copy_from(model)
        start = _saved(model)
        _feed(solver.net, 1)
        solver.step(3)
        solver.net.save(model)
        backward["change in the saved model"] = _joined([_saved(model) - start])
        saved = saved_weights(Path(model))
        forward["saved shapes"] = str({name: [a.shape for a in saved[name]] for name in saved})
    return {"forward": forward, "backward": backward}


def run_on_engine(net_text: str, settings: str) -> tuple[dict[str, Any], bool]:
    """Return the results, and whether the engine says that stock Caffe's gradients are wrong."""
    lines = []
    with caffe.glog.sent_to(lambda _, message: lines.append(message)):
        results = run(net_text, settings)
    return results, any(_DEFECT in line for line in lines)


def assert_agreement(ours: dict[str, Any], stocks: dict[str, Any], has_warned: bool) -> None:
    """Assert equal results, but for gradients that the engine has warned of."""
    assert_close(ours["forward"], stocks["forward"])
    if not has_warned:
        assert_close(ours["backward"], stocks["backward"])
