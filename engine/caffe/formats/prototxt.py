"""Net and solver definitions, brought up to the current format."""

from __future__ import annotations

from caffe.errors import CaffeError, located
from caffe.formats import files
from caffe.proto import caffe_pb2


def read_net(path: files.FileName) -> caffe_pb2.NetParameter:
    net = files.read_text(path, caffe_pb2.NetParameter())
    with located(str(path)):
        return upgrade_net(net)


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
        raise CaffeError("the V1 format (`layers { }`) is not supported; use `layer { }`")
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
