"""Deploy files, which carry their preprocessing and the meaning of their outputs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Tuple

from google.protobuf import text_format

from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.labels.points import Points
from face_io.labels.tasks import Task
from face_io.mappings import plain
from face_io.models import notes, prototxt
from face_io.pixels.preprocessing import Preprocessing

IDENTITY, POINTS_BLOB = "identity", "points"


def probabilities_of(task: Task) -> str:
    """The blob's name."""
    return f"{task.name}_probabilities"


@dataclass(frozen=True)
class Head:
    """A classifier on the feature. The caffemodel has it, though the deploy net may not."""

    name: str
    layer: str


@dataclass(frozen=True)
class Outputs:
    feature: Optional[str] = None  # The blob, where it is not the net's one output.
    tasks: Tuple[Task, ...] = ()
    heads: Tuple[Head, ...] = ()  # Identity, the tasks, and then the pose groups.
    pose_groups: Tuple[Tuple[int, ...], ...] = ()  # of the first task's classes
    points: Optional[Points] = None


@dataclass(frozen=True)
class _Note:
    mean: Tuple[float, ...]
    scale: float
    rgb: bool
    patch: Optional[str] = None
    outputs: Outputs = Outputs()


@dataclass(frozen=True)
class Deploy:
    net: caffe_pb2.NetParameter
    preprocessing: Preprocessing | None  # None for a net that was not made here.
    outputs: Outputs = Outputs()

    def text(self) -> str:
        note = _Note(**vars(self.preprocessing), outputs=self.outputs)
        return notes.write(plain(note)) + text_format.MessageToString(self.net)


def read_deploy(path: Path) -> Deploy:
    net = prototxt.read_net(path)
    if not net.input and not any(layer.type == "Input" for layer in net.layer):
        raise InputError(f"{path} has no Input layer. Give the net's deploy.prototxt.")
    if not (note := notes.read(path, _Note)):
        return Deploy(net, None)
    return Deploy(net, Preprocessing(note.mean, note.scale, note.rgb, note.patch), note.outputs)
