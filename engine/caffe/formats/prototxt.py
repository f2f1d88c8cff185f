"""Net and solver definitions, brought up to the current format."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager

from caffe import glog
from caffe.errors import CaffeError, located
from caffe.formats import files, missing, v0, v1
from caffe.proto import caffe_pb2

# These are the values of `type`, in the order of the older enum `solver_type`.
_SOLVER_TYPES = ["SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam"]


def read_net(
    path: files.FileName, layer_types: Container[str] | None = None
) -> caffe_pb2.NetParameter:
    """Read a net's prototxt, and bring it up to the current format. See `files.read_text`."""
    net = files.read_text(path, caffe_pb2.NetParameter(), layer_types)
    _warn_of_idle_options(net, path)
    with located(str(path)):
        return upgrade_net(net)


@contextmanager
def defined_in(path: files.FileName, layer_types: Container[str]) -> Iterator[None]:
    """Put the file, and the line if it can be found, in front of an error from building a net.

    An error about a type beyond `layer_types` gives way to one that names all that is missing.
    """
    try:
        yield
    except CaffeError as error:
        if error.missing_type is not None:
            kind = caffe_pb2.NetParameter.DESCRIPTOR
            lacks = missing.find(files.text_of(path), kind, layer_types)
            if lacks:
                raise missing.error(path, lacks, kind) from None
        line = _line_at_fault(path, error)
        with located(str(path) if line is None else f"{path}:{line}"):
            raise


def _line_at_fault(path: files.FileName, error: CaffeError) -> int | None:
    if error.layer_name is not None:
        lines = _lines_that_name(path, error.layer_name)
        if len(lines) == 1:  # Two layers may share a name.
            return lines[0]
    return None


def _lines_that_name(path: files.FileName, name: str) -> list[int]:
    """Return the numbers, from 1, of the lines that say `name: "NAME"` outside a comment."""
    pattern = re.compile(rf"[^#]*name\s*:\s*[\"']{re.escape(name)}[\"']")
    lines = files.read_bytes(path).decode(errors="replace").split("\n")
    return [number for number, line in enumerate(lines, 1) if pattern.match(line)]


def read_solver(path: files.FileName) -> caffe_pb2.SolverParameter:
    """Read a solver's prototxt, and turn an old `solver_type` into `type`."""
    solver = files.read_text(path, caffe_pb2.SolverParameter())
    if solver.HasField("solver_type"):
        if solver.HasField("type"):
            raise CaffeError(f"{path} sets both solver_type and type; keep only type")
        solver.type = _SOLVER_TYPES[solver.solver_type]
        solver.ClearField("solver_type")
    return solver


def upgrade_net(net: caffe_pb2.NetParameter) -> caffe_pb2.NetParameter:
    """Replace the older ways of defining layers and inputs, in place, and return the net."""
    if net.layers:
        if net.layer:
            raise CaffeError("mixes `layer { }` with the old `layers { }`; use one of the two")
        net.layer.extend(map(v1.upgrade_layer, v0.without_padding(net.layers)))
        net.ClearField("layers")
    if net.input:
        _inputs_to_layer(net)
    return net


def _inputs_to_layer(net: caffe_pb2.NetParameter) -> None:
    """Replace the net's own `input` fields by an Input layer."""
    dims = net.input_dim
    shapes = list(net.input_shape)
    if not shapes:
        starts = range(0, len(dims), 4)
        shapes = [caffe_pb2.BlobShape(dim=dims[start : start + 4]) for start in starts]
    if len(shapes) != len(net.input) or len(dims) % 4:
        raise CaffeError("each `input` needs one input_shape, or four input_dim values")
    layer = caffe_pb2.LayerParameter(name="input", type="Input", top=net.input)
    layer.input_param.shape.extend(shapes)
    net.layer.insert(0, layer)
    for field in ("input", "input_shape", "input_dim"):
        net.ClearField(field)


def _warn_of_idle_options(net: caffe_pb2.NetParameter, path: files.FileName) -> None:
    """Stock Caffe follows these in the old `layers { }` only, and is silent about it."""
    for layer in net.layer:
        for options in (layer.data_param, layer.image_data_param):
            for field, _ in options.ListFields():
                if field.name in v0.TRANSFORM_OPTIONS:
                    glog.warning(
                        f"{path}: layer '{layer.name}' has {field.name} among its own options, "
                        "where it has no effect. Move it into transform_param."
                    )
