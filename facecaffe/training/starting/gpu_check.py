"""Whether a GPU gives the values and gradients that the CPU gives, on a net like a face model."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import caffe
from face_io.errors import InputError
from face_io.models.call_settings import set_device
from face_io.models.extras import as_input_errors, host_data
from face_io.models.loading import load_net, set_up_caffe

TOLERANCE = 1e-4  # This is what the engine is held to against stock Caffe.
_CLASSES = 5


def _layer(name: str, kind: str, bottoms: str, options: str = "", top: str = "") -> str:
    ends = " ".join(f'bottom: "{bottom}"' for bottom in bottoms.split())
    return f'layer {{ name: "{name}" type: "{kind}" {ends} top: "{top or name}" {options} }}\n'


def _convolution(name: str, bottom: str, options: str) -> str:
    return _layer(name, "Convolution", bottom, f"convolution_param {{ num_output: 32 {options} }}")


def _ours(name: str, kind: str, bottoms: str, options: str = "{}", weight: float = 0) -> str:
    python = f'python_param {{ module: "caffe_layers" layer: "{kind}" param_str: "{options}" }}'
    return _layer(name, "Python", bottoms, f"loss_weight: {weight} {python}")


_NET = "".join(
    [
        'layer { name: "input" type: "Input" top: "data" top: "label"\n',
        "        input_param { shape { dim: [8, 3, 18, 14] } shape { dim: 8 } } }\n",
        _convolution("conv", "data", "kernel_size: 3 pad: 1 bias_term: false"),
        _layer("norm", "BatchNorm", "conv", top="conv"),
        _layer("scale", "Scale", "conv", "scale_param { bias_term: true }", top="conv"),
        _layer("prelu", "PReLU", "conv"),
        _layer("max", "Pooling", "prelu", "pooling_param { pool: MAX kernel_size: 2 stride: 2 }"),
        _convolution("depthwise", "max", "kernel_size: 3 pad: 1 group: 32"),
        _layer("elu", "ELU", "depthwise"),
        _convolution("dense", "elu", "kernel_size: 3 pad: 1"),
        _layer("relu", "ReLU", "dense"),
        _layer("sum", "Eltwise", "max relu"),
        _layer("lrn", "LRN", "sum"),
        _layer(
            "mean", "Pooling", "lrn", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"
        ),
        _layer("feature", "InnerProduct", "mean", "inner_product_param { num_output: 16 }"),
        _ours("centres", "CenterLoss", "feature label", f"{{classes: {_CLASSES}}}", weight=0.1),
        _ours("angles", "CosFace", "feature label", f"{{classes: {_CLASSES}, scale: 4}}"),
        _layer("loss", "SoftmaxWithLoss", "angles label"),
    ]
)


def difference_from_cpu(gpu: int) -> float:
    """Return the largest, or raise an InputError that names the first result that is wrong."""
    set_up_caffe()
    with tempfile.TemporaryDirectory() as folder, as_input_errors():
        path = Path(folder, "net.prototxt")
        path.write_text(_NET)
        expected = _results_of_a_pass(path)
        set_up_caffe(gpu=gpu)
        try:
            found = _results_of_a_pass(path)
        finally:
            set_device(None)

    differences = {name: _difference(found[name], expected[name]) for name in expected}
    for name, difference in differences.items():
        if not difference <= TOLERANCE:  # This is so for NaN too.
            raise InputError(
                f"GPU {gpu} gives wrong results: {name} differs from the CPU's by {difference:.2g} "
                f"of its size, where {TOLERANCE:g} is allowed. Do not train on it. Try another "
                "build of PyTorch or Caffe, or another driver."
            )
    return max(differences.values())


def _results_of_a_pass(path: Path) -> dict[str, np.ndarray]:
    """They are in the order in which they are computed, so the first wrong one is the cause."""
    net = load_net(path, caffe.TRAIN)
    _fill(net)
    net.forward()
    net.backward()
    results = {f"the output '{name}'": host_data(blob).copy() for name, blob in net.blobs.items()}
    for index, blob in enumerate(net.params["norm"]):
        results[f"BatchNorm's statistic {index}"] = blob.data.copy()
    for name in reversed(net.params):
        kind = net.layer_dict[name].type
        for index, blob in enumerate(net.params[name]):
            results[f"the gradient of blob {index} of '{name}' ({kind})"] = blob.diff.copy()
    return results


def _fill(net: Any) -> None:
    random = np.random.RandomState(0)
    images = net.blobs["data"].data
    images[...] = random.randn(*images.shape)
    net.blobs["label"].data[...] = np.arange(len(images)) % _CLASSES
    for name, blobs in net.params.items():
        for blob in [] if name == "norm" else blobs:
            inputs = blob.count / blob.shape[0]
            blob.data[...] = random.randn(*blob.shape) / np.sqrt(inputs)


def _difference(found: np.ndarray, expected: np.ndarray) -> float:
    size = np.abs(expected).max()
    return float(np.abs(found - expected).max() / (size or 1))
