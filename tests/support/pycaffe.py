"""Ordinary pycaffe programs, for `Caffe.call` to run on either Caffe."""

import os
import sys
import tempfile

import numpy as np
from google.protobuf import descriptor_pb2

import caffe
from caffe.proto import caffe_pb2


def make_net(text, phase=caffe.TRAIN, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "net.prototxt")
        with open(path, "w") as file:
            file.write(text)
        return caffe.Net(path, phase, **options)


def input_layer(**shapes):
    tops = " ".join(f'top: "{name}"' for name in shapes)
    dims = " ".join(f"shape {{ dim: {list(shape)} }}" for shape in shapes.values())
    return f'layer {{ name: "input" type: "Input" {tops} input_param {{ {dims} }} }}\n'


def net_over(layers, inputs, phase=caffe.TRAIN, force=True):
    """A net that sends gradients all the way to `inputs`, filled with them."""
    shapes = {name: values.shape for name, values in inputs.items()}
    net = make_net(
        f"force_backward: {force}\n{input_layer(**shapes) if shapes else ''}{layers}", phase
    )
    for name, values in inputs.items():
        net.blobs[name].data[...] = values
    return net


def randomize_parameters(net, seed=0):
    random = np.random.RandomState(seed)
    for name, blobs in net.params.items():
        low = 0.5 if net.layer_dict[name].type == "BatchNorm" else -1  # Variances are positive.
        for blob in blobs:
            blob.data[...] = random.uniform(low, 1, blob.data.shape)


def parameters(net, kind="data"):
    return {
        name: [getattr(blob, kind).copy() for blob in blobs] for name, blobs in net.params.items()
    }


def parameters_around_a_pass(layers, inputs):
    """The parameters before and after a pass with no solver, and then their diffs."""
    net = net_over(layers, inputs)
    before = parameters(net)
    net.forward()
    net.backward()
    return before, parameters(net), parameters(net, "diff")


def forward_and_backward(layers, inputs, phase, backward):
    """Everything that a pass produces, with seeded parameters and top diffs.

    `backward` is True, False, or "unforced" for layers that cannot send a gradient down.
    """
    net = net_over(layers, inputs, phase, force=backward is True)
    randomize_parameters(net)
    if backward is True:
        for name in inputs:  # A pass that should write zeros must not get by with doing nothing.
            net.blobs[name].diff[...] = 7
    result = {"tops": {name: top.copy() for name, top in sorted(net.forward().items())}}
    if backward:
        random = np.random.RandomState(1)
        for name in net.outputs:
            if not net.blob_loss_weights[name]:
                net.blobs[name].diff[...] = random.uniform(-1, 1, net.blobs[name].diff.shape)
        net.backward()
        result["bottom diffs"] = {name: net.blobs[name].diff.copy() for name in inputs}
        result["parameter diffs"] = parameters(net, "diff")
    result["parameters"] = parameters(net)
    return result


def each(function, cases):
    """Many calls for the price of starting one Python."""
    results = {}
    for name, arguments in cases.items():
        print("Running", name, file=sys.stderr)  # Stock Caffe aborts without saying where.
        results[name] = function(*arguments)
    return results


def batches(layers, count, phase=caffe.TRAIN):
    """The tops `data` and `label` of several forward passes, each stacked."""
    net = make_net(layers, phase)
    passes = [{name: top.copy() for name, top in net.forward().items()} for _ in range(count)]
    return [np.stack([tops[name] for tops in passes]) for name in ("data", "label")]


def structure(text, phase, level, stages):
    net = make_net(text, phase, level=level, stages=stages)
    names = list(net._layer_names)
    return {
        "layers": [[name, layer.type] for name, layer in zip(names, net.layers)],
        "blobs": [[name, list(blob.shape)] for name, blob in net.blobs.items()],
        "wiring": [[list(net.bottom_names[name]), list(net.top_names[name])] for name in names],
        "ends": [list(net.inputs), list(net.outputs)],
        "loss weights": dict(net.blob_loss_weights),
    }


def train(solver_file, steps):
    """The parameters and their diffs after some steps, from seeded parameters and inputs."""
    solver = caffe.get_solver(solver_file)
    randomize_parameters(solver.net)
    random = np.random.RandomState(2)
    for _ in range(steps):
        for name in solver.net.inputs:
            blob = solver.net.blobs[name].data
            blob[...] = (
                random.randint(0, 3, blob.shape) if name == "label" else random.randn(*blob.shape)
            )
        solver.step(1)
    return {"data": parameters(solver.net), "diff": parameters(solver.net, "diff")}


def schema():
    described = descriptor_pb2.FileDescriptorProto()
    caffe_pb2.DESCRIPTOR.CopyToProto(described)
    return described.SerializeToString()


def net_spec_examples():
    L = caffe.layers
    P = caffe.params
    net = caffe.NetSpec()
    net.data, net.label = L.Data(source="x", backend=P.Data.LMDB, ntop=2, include={"phase": 0})
    filler = {"type": "xavier"}
    net["conv/1"] = L.Convolution(net.data, kernel_size=[3, 2], pad=1, weight_filler=filler)
    net.relu = L.ReLU(net["conv/1"], in_place=True)
    unnamed = L.Pooling(L.Pooling(net.relu, pool=P.Pooling.AVE), kernel_size=2, name="given")
    net.fc = L.InnerProduct(unnamed, num_output=2, param=[{"lr_mult": 1}, {"name": "b"}])
    net.up = L.Deconvolution(net.fc, convolution_param={"num_output": 1})
    net.loss = L.SoftmaxWithLoss(net.fc, net.label, loss_weight=2, loss_param={"ignore_label": 1})
    net.silence = L.Silence(net.up, ntop=0)
    protos = [net.to_proto(), caffe.to_proto(net.loss), net.fc.to_proto()]
    return [proto.SerializeToString() for proto in protos]


def layer_types():
    return list(caffe.layer_type_list())


def successive_passes(layers, inputs, top, count):
    """That top's values and x's diff after each of several passes, with top diffs of 1."""
    net = net_over(layers, inputs)
    passes = []
    for _ in range(count):
        net.blobs["x"].data[...] = inputs["x"]
        net.forward()
        net.blobs[top].diff[...] = 1
        net.backward()
        passes.append((net.blobs[top].data.copy(), net.blobs["x"].diff.copy()))
    return passes
