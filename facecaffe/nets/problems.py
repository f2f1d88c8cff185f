"""What check_net finds, as records."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Sequence

from caffe.proto import caffe_pb2
from face_io.results import Result

ProblemKind = Literal[
    "no_python_layers",
    "snapshot_folder",
    "snapshot_format",
    "solver_note",
    "cannot_build",
    "no_loss_weight",
    "loss_counts_twice",
    "counter_is_learned",
    "frozen_statistics",
    "batch_statistics",
    "mirror_in_test",
    "leveldb",
    "unreadable_data",
    "missing_files",
    "sorted_data",
    "label_range",
    "no_weights_match",
    "weights_misfit",
    "inference_only",
    "unreadable",
    "needs_conversion",
    "unsupported",
    "missing_net",
    "missing_module",
    "python2",
]
FileKind = Literal["solver", "net", "module", "other"]


class LayerFinding(NamedTuple):
    """A problem as a check reports it, before its file and line are looked up."""

    kind: ProblemKind
    layer: caffe_pb2.LayerParameter
    complaint: str  # It ends a sentence that starts with the layer's name.


@dataclass(frozen=True)
class NetProblem:
    """One mistake in a solver or a net.

    Attributes:
        kind: Which check found it, such as "label_range". docs/net-tools.md lists them.
        message: The whole complaint, with its place and the remedy.
        file: The prototxt or module that it is in, or None if Caffe itself is at fault.
        line: The line of the module, or that at which the layer starts, where that is known.
        layer: The layer's name, where one layer is at fault.
    """

    kind: ProblemKind
    message: str
    file: Path | None = None
    line: int | None = None
    layer: str | None = None


@dataclass(frozen=True)
class WeightsUse:
    """What Caffe would do with a caffemodel, which it matches to a net by the layers' names.

    Attributes:
        net: The net's prototxt.
        weights: The caffemodel.
        loaded: The layers that both have. One whose shapes differ is a problem as well.
        unset: The net's layers that would keep their random weights.
        unused: The caffemodel's layers that the net lacks.
    """

    net: Path
    weights: Path
    loaded: list[str]
    unset: list[str]
    unused: list[str]


@dataclass(frozen=True)
class CaffeInUse:
    """A `caffe` package or command.

    Attributes:
        path: The package's folder, or the command's file.
        is_engine: True for facecaffe's engine, and False for a compiled Caffe.
    """

    path: Path
    is_engine: bool


@dataclass(frozen=True)
class CheckedFile:
    """One file of a project's folder.

    Attributes:
        path: The file.
        kind: "solver", "net", "module" for the source of a Python layer, or "other" for a
            prototxt that is neither, such as a map of labels.
        problems: The number of its problems.
    """

    path: Path
    kind: FileKind
    problems: int


@dataclass(frozen=True, repr=False)
class NetCheck(Result):
    """What check_net found. Its rows are the problems.

    Attributes:
        ok: Whether there is no problem.
        problems: The mistakes, each once, in the order in which they were found.
        weights_uses: For each net, the layers that the weights would load. It is empty if there
            are no weights.
        package: What `import caffe` gives.
        command: What typing `caffe` runs, or None if there is no such command.
        notes: What stock Caffe's own command would do differently with this solver, and what
            was left unchecked.
        files: For a folder, each file that was looked at.
    """

    ok: bool
    problems: list[NetProblem] = field(repr=False)
    weights_uses: list[WeightsUse] = field(repr=False)
    package: CaffeInUse = field(repr=False)
    command: CaffeInUse | None = field(repr=False)
    notes: Sequence[str] = ()
    files: Sequence[CheckedFile] = field(default=(), repr=False)

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(problem) for problem in self.problems]
