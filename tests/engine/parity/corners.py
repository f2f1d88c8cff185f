"""The less used parts of pycaffe, and nets that are valid but unusual."""

from __future__ import annotations

import importlib
import inspect
import tempfile
from typing import Any

import numpy as np

import caffe
from caffe import coord_map
from caffe import layers as L
from tests.engine.layer_cases import layer
from tests.engine.parity.suite import Suite
from tests.support.pycaffe import (
    forward_and_backward,
    input_layer,
    make_net,
    net_over,
    parameters,
    randomize_parameters,
)

X = np.random.RandomState(0).randn(2, 2, 4, 4).astype(np.float32)
CONVOLUTION = layer("Convolution", "convolution_param { num_output: 2 kernel_size: 3 }")
PRODUCT = layer("InnerProduct", "inner_product_param { num_output: 3 }", "y", "z")
FUSABLE = (
    CONVOLUTION
    + layer("BatchNorm", bottoms="y")
    + layer("Scale", "scale_param { bias_term: true }", "y")
    + layer("ReLU", bottoms="y")
)
MEMORY = layer(
    "MemoryData",
    "memory_data_param { batch_size: 1 channels: 2 height: 4 width: 4 }",
    "",
    "x label",
)
FOUR_AXES = (
    "kernel_size: [2, 1, 2, 2] stride: [1, 1, 2, 1] pad: [1, 0, 0, 0] dilation: [2, 1, 1, 1]"
)
MODULES = ["", "._caffe", ".classifier", ".coord_map", ".detector", ".io", ".net_spec", ".pycaffe"]


def _solver():
    with tempfile.NamedTemporaryFile("w") as file:
        net = input_layer(x=X.shape) + CONVOLUTION + layer("Reduction", "loss_weight: 1", "y", "z")
        file.write(f'net_param {{ {net} }} base_lr: 0.1 lr_policy: "fixed" iter_size: 2')
        file.flush()
        return caffe.SGDSolver(file.name)


def _is_foreign(value: Any) -> bool:
    """Whether this is another package, or a part of Python's library, that a module imports."""
    if inspect.ismodule(value):
        return not value.__name__.startswith("caffe.")
    return getattr(value, "__module__", "").split(".")[0] in (
        "__future__",
        "collections",
        "itertools",
    )


def names():
    """The public names of every module, and the attributes of every kind of object."""
    found = {}
    for module in (importlib.import_module(f"caffe{name}") for name in MODULES):
        public = [name for name in dir(module) if not name.startswith("_")]
        found[module.__name__] = [name for name in public if not _is_foreign(getattr(module, name))]
    solver = _solver()
    top = L.Input()
    objects = {
        "solver": solver,
        "solver.param": solver.param,
        "net": solver.net,
        "layer": solver.net.layers[1],
        "layer.blobs": solver.net.layers[1].blobs,
        "blob": solver.net.blobs["x"],
        "timer": caffe.Timer(),
        "transformer": caffe.io.Transformer({}),
        "top": top,
        "function": top.fn,
    }
    for title, value in objects.items():
        # Scripts use a net's underscored attributes as freely as its others.
        hidden = "__" if title == "net" else "_"
        found[title] = [name for name in dir(value) if not name.startswith(hidden)]
    return found


def vector_types():
    solver = _solver()
    net = solver.net
    values = [solver.test_nets, net.layers, net.layers[1].blobs, net._blobs, net._layer_names]
    values += [net._blob_loss_weights, net._inputs, net._top_ids(1), net.top_names, net.layer_dict]
    return [type(value).__name__ for value in values]


def net_callbacks():
    """What callbacks see of a blob that layers rewrite in place, and that the engine would fuse."""
    net = net_over(FUSABLE, {"x": X})
    randomize_parameters(net)
    seen = {}

    def watch(event, kind):
        def callback(index):
            seen[f"{len(seen)}: {event} {index}"] = getattr(net.blobs["y"], kind).copy()

        getattr(net, event)(callback)

    watch("before_backward", "diff")
    watch("after_backward", "diff")
    net.forward()
    net.backward(y=X[:, :, :2, :2])
    watch("before_forward", "data")
    watch("after_forward", "data")
    net.forward()
    return seen


def solver_callbacks():
    solver = _solver()
    events = []
    solver.add_callback(lambda: events.append("start"), lambda: events.append("gradients"))
    solver.net.after_forward(lambda index: events.append(f"forward {index} in {solver.iter}"))
    solver.net.before_backward(lambda index: events.append(f"backward {index}"))
    solver.step(2)
    return events


def backward_first():
    net = net_over(CONVOLUTION + layer("ReLU", bottoms="y") + PRODUCT, {"x": X})
    randomize_parameters(net)
    net.blobs["y"].data[...] = X[:, :, :2, :2]
    gradient = net.backward(z=X[:, 0, 0, :3])["x"]
    return {"x": gradient, "weights": parameters(net, "diff"), "z": net.blobs["z"].data}


def diff_between_norm_and_scale():
    """The two run as one operation, which has no need of this diff."""
    scale = layer("Scale", "scale_param { bias_term: true }", "y")
    net = net_over(layer("BatchNorm") + scale + PRODUCT, {"x": X})
    randomize_parameters(net)
    diffs = []
    for _ in range(2):
        net.forward()
        net.backward(z=X[:, 0, 0, :3])
        diffs.append(net.blobs["y"].diff.copy())
    return diffs


def memory_data():
    """A top is the caller's own array, so a write to either reaches the other."""
    net = make_net(MEMORY + layer("Power", "power_param { scale: 2 }"))
    data = X.copy()
    net.set_input_arrays(data, np.float32([0, 1]))
    net.forward()
    net.blobs["x"].data[0, 0] = 10
    data[0, 1] = 20
    results = [net.blobs["x"].data.copy()]
    results += [net.forward()["y"].copy() for _ in range(2)]
    return [*results, data]


def lone_bottom_and_top(kind):
    layers = layer(kind) + layer("ReLU", bottoms="y") + layer("Eltwise", bottoms="y x", tops="z")
    return net_over(layers, {"x": X}).forward()["z"]


def convolution_of_shape(kind, shape, options):
    x = np.random.RandomState(0).randn(*shape).astype(np.float32)
    layers = layer(kind, f"convolution_param {{ num_output: 4 group: 2 {options} }}")
    return forward_and_backward(layers, {"x": x}, caffe.TRAIN, True)


def coordinates():
    image = L.Input()
    padded = L.Convolution(image, kernel_size=[3, 5], pad=[20, 30], stride=[1, 2], dilation=2)
    pooled = L.Pooling(L.ReLU(padded), kernel_size=2, stride=2)
    enlarged = L.Deconvolution(pooled, convolution_param={"kernel_size": [4, 7], "stride": [2, 4]})
    cut = L.Crop(enlarged, image, offset=[3, 1])
    total = L.Eltwise(cut, L.Scale(cut))
    pairs = [
        (enlarged, image),
        (image, pooled),
        (total, padded),
        (L.Im2col(image, kernel_size=3), cut),
    ]
    maps = [
        [np.array(part, float) for part in coord_map.coord_map_from_to(*pair)] for pair in pairs
    ]
    return {"maps": maps, "crop": coord_map.crop(enlarged, image).to_proto().SerializeToString()}


def call(function: str, *arguments: Any) -> Any:
    """Call a function by its name, so that one start of stock Caffe's Python serves them all."""
    return globals()[function](*arguments)


ALIKE = {
    "vector types": ["vector_types"],
    "net callbacks": ["net_callbacks"],
    "solver callbacks": ["solver_callbacks"],
    "backward first": ["backward_first"],
    "a diff inside a fusion": ["diff_between_norm_and_scale"],
    "MemoryData": ["memory_data"],
    "Concat of one": ["lone_bottom_and_top", "Concat"],
    "Slice into one": ["lone_bottom_and_top", "Slice"],
    "coord_map": ["coordinates"],
    **{
        f"{kind} over {len(shape) - 2} axes": ["convolution_of_shape", kind, shape, options]
        for kind in ("Convolution", "Deconvolution")
        for shape, options in [([3, 6], "kernel_size: 1"), ([2, 2, 3, 2, 4, 2], FOUR_AXES)]
    },
}
CORNERS = Suite("corners", call, {"names": ["names"], **ALIKE})
