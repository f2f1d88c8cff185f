"""Net and solver definitions, brought up to the current format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from caffe.errors import CaffeError, located
from caffe.formats import files, v1
from caffe.proto import caffe_pb2


def read_net(path: files.FileName) -> caffe_pb2.NetParameter:
    net = files.read_text(path, caffe_pb2.NetParameter())
    with located(str(path)):
        return upgrade_net(net)


@contextmanager
def defined_in(path: files.FileName) -> Iterator[None]:
    """Put the file, and the line if it can be found, in front of an error from building a net."""
    try:
        yield
    except CaffeError as error:
        layer = re.match(r"layer '(.*?)'", str(error))
        clue = error.clue or (layer and rf"name\s*:\s*[\"']{re.escape(layer[1])}[\"']")
        lines = files.read_bytes(path).decode(errors="replace").split("\n") if clue else []
        found = [n for n, line in enumerate(lines, 1) if re.match(f"[^#]*{clue}", line)]
        # Two layers may share a name, but the first with an unknown type is the one at fault.
        line = f":{found[0]}" if found and (error.clue or len(found) == 1) else ""
        with located(f"{path}{line}"):
            raise


def read_solver(path: files.FileName) -> caffe_pb2.SolverParameter:
    solver = files.read_text(path, caffe_pb2.SolverParameter())
    if solver.HasField("solver_type"):
        if solver.HasField("type"):
            raise CaffeError(f"{path} sets both solver_type and type; keep only type")
        names = ["SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam"]
        solver.type = names[solver.solver_type]
        solver.ClearField("solver_type")
    return solver


def upgrade_net(net: caffe_pb2.NetParameter) -> caffe_pb2.NetParameter:
    if net.layers:
        if net.layer:
            raise CaffeError("mixes `layer { }` with the old `layers { }`; use one of the two")
        net.layer.extend(map(v1.upgrade_layer, net.layers))
        net.ClearField("layers")
    for layer in net.layer:
        _move_transform(layer)
    if net.input:
        _inputs_to_layer(net)
    return net


def _inputs_to_layer(net: caffe_pb2.NetParameter) -> None:
    dims = net.input_dim
    shapes = list(net.input_shape) or [
        caffe_pb2.BlobShape(dim=dims[start : start + 4]) for start in range(0, len(dims), 4)
    ]
    if len(shapes) != len(net.input) or len(dims) % 4:
        raise CaffeError("each `input` needs one input_shape, or four input_dim values")
    layer = caffe_pb2.LayerParameter(name="input", type="Input", top=net.input)
    layer.input_param.shape.extend(shapes)
    net.layer.insert(0, layer)
    for field in ("input", "input_shape", "input_dim"):
        net.ClearField(field)


def _move_transform(layer: caffe_pb2.LayerParameter) -> None:
    """Before transform_param, each data layer had these options itself."""
    for options in (layer.data_param, layer.image_data_param):
        for field, value in options.ListFields():
            if field.name in ("scale", "mean_file", "crop_size", "mirror"):
                setattr(layer.transform_param, field.name, value)
                options.ClearField(field.name)
