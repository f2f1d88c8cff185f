"""Reading a prototxt before Caffe does, since stock Caffe aborts the process on a bad one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypeVar

from google.protobuf import text_format
from google.protobuf.message import Message

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.limits import PROTOTXT_BYTES

Parsed = TypeVar("Parsed", bound=Message)

_FORK_HINT = "If it comes from a fork of Caffe, convert_prototxt may be able to rewrite it."


def read_text(path: Path) -> str:
    """The text of a prototxt. A file that cannot be one is refused."""
    if path.stat().st_size > PROTOTXT_BYTES:
        raise InputError(
            f"{path} is over a prototxt's limit of {PROTOTXT_BYTES >> 20} MB. Is it a caffemodel?"
        )
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Give a .prototxt file, saved as UTF-8.")
    return text


def parse(text: str, message: Parsed, path: Path) -> Parsed:
    """Fill `message` from the text of the prototxt at `path`, and return it."""
    try:
        return text_format.Parse(text, message)
    except text_format.ParseError as error:
        hint = _FORK_HINT if "no field named" in str(error) else ""
        raise InputError(f"{path}:{error} {hint}".strip()) from None


def read_net(path: Path) -> caffe_pb2.NetParameter:
    """The net in a prototxt, all of whose layer types this Caffe has."""
    text = read_text(path)
    net = parse(text, caffe_pb2.NetParameter(), path)
    if not net.layer and not net.layers:
        raise InputError(f"{path} has no layers")
    known = set(caffe.layer_type_list())
    for layer in net.layer:
        if layer.type not in known:
            raise InputError(
                f"{path}:{_line_of_type(text, layer.type)}: layer {layer.name!r} has the type "
                f"{layer.type!r}, which this Caffe lacks. {_FORK_HINT}"
            )
    return net


def depends_on_batch(layer: caffe_pb2.LayerParameter) -> bool:
    """Whether it has `use_global_stats: false`, and so uses each batch's statistics in TEST too."""
    options = layer.batch_norm_param
    return options.HasField("use_global_stats") and not options.use_global_stats


def _line_of_type(text: str, layer_type: str) -> int | str:
    """The number of the first line that gives this type, or "?" if it is spelled unusually."""
    found = re.search(rf"^[^#\n]*type\s*:\s*[\"']{re.escape(layer_type)}[\"']", text, re.M)
    if not found:
        return "?"
    return text.count("\n", 0, found.end()) + 1
