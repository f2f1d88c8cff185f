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
from face_io.mappings import as_builtins
from face_io.models import notes, prototxt
from face_io.pixels.preprocessing import Preprocessing
from facecaffe_files.notes import write as note_line

IDENTITY = "identity"  # The name of the head that tells who is shown.
POINTS_BLOB = "points"


def probabilities_of(task: Task) -> str:
    """The name of the blob that holds the probabilities of the task's classes."""
    return f"{task.name}_probabilities"


@dataclass(frozen=True)
class Head:
    """A classifier on the feature. The caffemodel has it, though the deploy net may not."""

    name: str
    layer: str


@dataclass(frozen=True)
class Outputs:
    """What a net's blobs and classifiers mean."""

    feature: Optional[str] = None  # The blob, where it is not the net's one output.
    tasks: Tuple[Task, ...] = ()
    heads: Tuple[Head, ...] = ()  # Identity, the tasks, and then the pose groups.
    pose_groups: Tuple[Tuple[int, ...], ...] = ()  # Each lists classes of the first task.
    points: Optional[Points] = None


@dataclass(frozen=True)
class _Note:
    """The fields of a deploy file's `# facecaffe:` line."""

    mean: Tuple[float, ...]
    scale: float
    rgb: bool
    patch: Optional[str] = None
    outputs: Outputs = Outputs()


@dataclass(frozen=True)
class Deploy:
    """A deploy net, with what its input and its outputs mean."""

    net: caffe_pb2.NetParameter
    preprocessing: Preprocessing | None  # None for a net that was not made here.
    outputs: Outputs = Outputs()

    def text(self) -> str:
        """The content of its prototxt."""
        note = _Note(**vars(self.preprocessing), outputs=self.outputs)
        return note_line(as_builtins(note)) + text_format.MessageToString(self.net)


def read_deploy(path: Path) -> Deploy:
    """Read a deploy prototxt, with its `# facecaffe:` line if it has one."""
    net = prototxt.read_net(path)
    if not net.input and not any(layer.type == "Input" for layer in net.layer):
        raise InputError(f"{path} has no Input layer. Give the net's deploy.prototxt.")
    return Deploy(net, *read_note(path))


def read_note(path: Path) -> tuple[Preprocessing | None, Outputs]:
    """What a deploy file's `# facecaffe:` line says. Unlike its layers, that is quick to read."""
    note = notes.read(path, _Note)
    if note is None:
        return None, Outputs()
    return Preprocessing(note.mean, note.scale, note.rgb, note.patch), note.outputs
