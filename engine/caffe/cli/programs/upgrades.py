"""The upgrade_* programs, which rewrite old files in the current format."""

from __future__ import annotations

import os
import re
from argparse import Namespace

from google.protobuf import text_format
from google.protobuf.message import Message

from caffe import glog
from caffe.cli.gflags import Parser
from caffe.cli.programs import output
from caffe.errors import located
from caffe.formats import files, prototxt
from caffe.proto.caffe_pb2 import NetParameter, SolverParameter


def upgrade_net_proto_text(words: list[str]) -> None:
    """Rewrite a net's prototxt in the current format. Its comments are not carried over."""
    flags = _parse("upgrade_net_proto_text", upgrade_net_proto_text.__doc__, words)
    old = files.read_text(flags.old, NetParameter())
    _write(old, _upgraded(old, flags.old), "text", flags)


def upgrade_net_proto_binary(words: list[str]) -> None:
    """Rewrite a caffemodel in the current format."""
    flags = _parse("upgrade_net_proto_binary", upgrade_net_proto_binary.__doc__, words)
    old = files.read_binary(flags.old, NetParameter(), "caffemodel")
    _write(old, _upgraded(old, flags.old), "binary", flags)


def upgrade_solver_proto_text(words: list[str]) -> None:
    """Rewrite a solver's prototxt with `type` for `solver_type`, and without its comments."""
    flags = _parse("upgrade_solver_proto_text", upgrade_solver_proto_text.__doc__, words)
    old = files.read_text(flags.old, SolverParameter())
    _write(old, prototxt.read_solver(flags.old), "text", flags)


def _parse(program: str, description: str | None, words: list[str]) -> Namespace:
    parser = Parser(program, "OLD NEW", description)
    parser.add_argument("old")
    parser.add_argument("new")
    return parser.start(words)


def _upgraded(old: NetParameter, path: str) -> NetParameter:
    net = NetParameter()
    net.CopyFrom(old)
    if not net.input_shape and not net.input_dim:  # Old caffemodels name inputs without shapes.
        net.ClearField("input")
    with located(path):
        prototxt.upgrade_net(net)
    for layer in net.layer:
        if layer.type == "BatchNorm" and len(layer.param) == 3:  # Its statistics are not learned.
            for spec in layer.param:
                spec.lr_mult = 0
                spec.decay_mult = 0
    return net


def _write(old: Message, new: Message, form: str, flags: Namespace) -> None:
    if new == old:
        glog.warning(f"File already in latest proto format: {flags.old}")
        if os.path.realpath(flags.old) == os.path.realpath(flags.new):
            return  # Writing would only lose its comments.
    output.write(flags.new, _as_text(new) if form == "text" else new.SerializePartialToString())
    glog.info(f"Wrote upgraded {new.DESCRIPTOR.name} {form} proto to {flags.new}")


def _as_text(message: Message) -> bytes:
    text = text_format.MessageToString(message, as_utf8=False)
    # Caffe writes 1 where Python writes 1.0, and scripts edit such files by their text.
    return re.sub(r"\.0$", "", text, flags=re.MULTILINE).encode()
