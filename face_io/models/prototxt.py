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

M = TypeVar("M", bound=Message)

_FORK_HINT = (
    "If it comes from a fork of Caffe, tools/convert_prototxt.py may be able to rewrite it."
)


def read_text(path: Path) -> str:
    if path.stat().st_size > PROTOTXT_BYTES:
        raise InputError(
            f"{path} is over a prototxt's limit of {PROTOTXT_BYTES >> 20} MB. Is it a caffemodel?"
        )
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Give a .prototxt file, saved as UTF-8.")
    return text


def parse(text: str, message: M, path: Path) -> M:
    try:
        return text_format.Parse(text, message)
    except text_format.ParseError as error:
        hint = _FORK_HINT if "no field named" in str(error) else ""
        raise InputError(f"{path}:{error} {hint}".strip()) from None


def read_net(path: Path) -> caffe_pb2.NetParameter:
    text = read_text(path)
    net = parse(text, caffe_pb2.NetParameter(), path)
    if not net.layer and not net.layers:
        raise InputError(f"{path} has no layers")
    known = set(caffe.layer_type_list())
    for layer in net.layer:
        if layer.type not in known:
            found = re.search(rf"^[^#\n]*type\s*:\s*[\"']{re.escape(layer.type)}[\"']", text, re.M)
            line = text.count("\n", 0, found.end()) + 1 if found else "?"
            raise InputError(
                f"{path}:{line}: layer {layer.name!r} has the type {layer.type!r}, "
                f"which this Caffe lacks. {_FORK_HINT}"
            )
    return net
