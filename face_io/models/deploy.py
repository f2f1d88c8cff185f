"""Deploy files, which carry their preprocessing in a comment that every Caffe passes over."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.preprocessing import Preprocessing

_NOTE = "# facecaffe: "
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Deploy:
    net: caffe_pb2.NetParameter
    preprocessing: Preprocessing | None  # None for a net that was not made here.

    def text(self) -> str:
        assert self.preprocessing
        fields = {
            key: value for key, value in asdict(self.preprocessing).items() if value is not None
        }
        note = json.dumps({"format_version": FORMAT_VERSION, **fields})
        return f"{_NOTE}{note}\n{text_format.MessageToString(self.net)}"


def read_deploy(path: Path) -> Deploy:
    net = prototxt.read_net(path)
    if not net.input and not any(layer.type == "Input" for layer in net.layer):
        raise InputError(f"{path} has no Input layer. Give the net's deploy.prototxt.")
    note = re.search(f"^[ \t]*{_NOTE}(.*)", prototxt.read_text(path), re.MULTILINE)
    return Deploy(net, _parse_note(path, note[1]) if note else None)


def _parse_note(path: Path, note: str) -> Preprocessing:
    try:
        fields = json.loads(note)
        newer = fields["format_version"] > FORMAT_VERSION
        if not newer:
            mean = tuple(map(float, fields["mean"]))
            patch = fields.get("patch") and str(fields["patch"])
            return Preprocessing(mean, float(fields["scale"]), bool(fields["rgb"]), patch)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: its `{_NOTE.strip()}` line is damaged ({error!r})") from None
    raise InputError(f"{path} comes from a newer facecaffe. Upgrade to read it.")
