"""Runs every check on a solver or a net, and finds which Caffe and which weights would be used."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Iterable, Sequence

import caffe
from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.errors import InputError
from face_io.models import notes, prototxt, weights
from face_io.models.command import find_caffe
from face_io.models.extras import is_engine
from face_io.pixels.images import Shape
from facecaffe.nets.checks.data import check_data, check_image_shapes
from facecaffe.nets.checks.settings import check_frozen_statistics, check_settings
from facecaffe.nets.instance import Instance, in_phase, instantiate
from facecaffe.nets.outline import outline
from facecaffe.nets.problems import (
    CaffeInUse,
    CheckedFile,
    LayerFinding,
    NetCheck,
    NetProblem,
    WeightsUse,
)
from facecaffe.nets.snapshot_checks import check_snapshots
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.solver_note import MomentumSchedule
from facecaffe_files.versioned import BadFile

# Reading a prototxt puts this in the place of each byte that is not UTF-8.
_UNKNOWN_BYTE = "\N{REPLACEMENT CHARACTER}"


def check_prototxt(path: Path, weights_file: Path | None, image: Shape | None) -> NetCheck:
    """Check a solver or a net. `image` is the images' shape, where the data is not at hand."""
    report = CheckReport(weights_file, image)
    report.check(path)
    return report.result()


class CheckReport:
    """Collects what the checks find, as it goes from a solver to its nets."""

    def __init__(self, weights_file: Path | None = None, image: Shape | None = None) -> None:
        self.problems: list[NetProblem] = []
        self.weights_uses: list[WeightsUse] = []
        self.notes: list[str] = []
        self._image = image
        self._use_weights(weights_file)

    def check(self, path: Path) -> None:
        """Check this Caffe, and the solver or net at `path`."""
        if "Python" not in caffe.layer_type_list():
            message = "This Caffe has no Python layers. Build it with WITH_PYTHON_LAYER=1."
            self._add(NetProblem("no_python_layers", message))

        text = prototxt.read_text(path)
        tree = outline(text, path)
        if not tree.has("layer") and not tree.has("layers"):
            self._check_solver(prototxt.parse(text, caffe_pb2.SolverParameter(), path), path)
        elif _is_deploy(prototxt.read_net(path)):
            self._check_net(path, [caffe.TEST])
        else:
            self._check_net(path, [caffe.TRAIN, caffe.TEST])

    def result(self, files: Sequence[CheckedFile] = ()) -> NetCheck:
        """All that has been found, with the Caffe that is in use."""
        command = find_caffe(as_a_shell_would=True)
        return NetCheck(
            ok=not self.problems,
            problems=self.problems,
            weights_uses=self.weights_uses,
            package=CaffeInUse(Path(caffe.__file__).parent, is_engine()),
            command=CaffeInUse(command.path, command.is_engine) if command else None,
            notes=self.notes,
            files=files,
        )

    def _use_weights(self, file: Path | None) -> None:
        self._weights_file = file
        self._stored = weights.read_shapes(file) if file else {}

    def _add(self, problem: NetProblem) -> None:
        if problem not in self.problems:  # A layer of both phases is checked twice.
            self.problems.append(problem)

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _can_follow(self, file: Path, *paths: str) -> bool:
        """Whether these paths from the file have been read as they are. If not, note that."""
        if not any(_UNKNOWN_BYTE in path for path in paths):
            return True
        self._note(
            f"{file} has a path that is not UTF-8. Both Caffes take it, but what it leads to is "
            "unchecked."
        )
        return False

    def _check_solver(self, solver: caffe_pb2.SolverParameter, path: Path) -> None:
        if not solver.net and not solver.train_net:
            raise InputError(f"{path} is neither a net, nor a solver that names a net's file")
        folder = Prefix(solver.snapshot_prefix).folder
        if self._can_follow(path, str(folder)) and not folder.is_dir():
            message = f"{path}: the snapshot folder {folder} does not exist. Create it."
            self._add(NetProblem("snapshot_folder", message, path))
        try:
            self._check_note(solver, path)
        except BadFile as error:
            self._add(NetProblem("solver_note", str(error), path))

        if not self._can_follow(path, solver.net, solver.train_net, *solver.test_net):
            return
        phases = [caffe.TRAIN]
        if solver.net and len(solver.test_iter) > len(solver.test_net):
            phases.append(caffe.TEST)  # A test_iter with no test_net of its own is for `net`.
        training = self._check_net_of(path, solver.net or solver.train_net, phases)
        if training:
            try:
                check_snapshots(path, solver, training.net)
            except InputError as error:
                self._add(NetProblem("snapshot_format", str(error), path))
        for test_net in solver.test_net:
            self._check_net_of(path, test_net, [caffe.TEST])

    def _check_net_of(self, solver: Path, net: str, phases: Sequence[int]) -> Instance | None:
        """Check a net that a solver names."""
        return self._check_net(Path(net), phases)

    def _check_note(self, solver: caffe_pb2.SolverParameter, path: Path) -> None:
        """Stock Caffe's command takes the solver's `# facecaffe:` line for a comment."""
        note = notes.read_solver_note(path)
        if note.weights:
            self.notes.append(
                f"{path} fine-tunes from {note.weights}. Stock Caffe's `caffe train` needs "
                f"`-weights {shlex.quote(note.weights)}`, or it starts from random weights."
            )
            if not self._weights_file:
                note.starting_weights(path)  # It raises if the file is missing.
                self._use_weights(Path(note.weights))
        listed = getattr(solver, "weights", [])  # Caffe 1.0 has no such field.
        if len(listed) == 1 and not self._weights_file and Path(listed[0]).is_file():
            self._use_weights(Path(listed[0]))
        if note.final_momentum is not None:
            self.notes.append(
                f"{path} has a final_momentum of {note.final_momentum:g}. Stock Caffe's "
                f"`caffe train` will stay at {solver.momentum:g}; there, use facecaffe's train."
            )
            MomentumSchedule(solver, note.final_momentum, path)  # It raises if there is none.

    def _check_net(self, path: Path, phases: Sequence[int]) -> Instance | None:
        """Return the net in TRAIN, if that is among the phases and could be built."""
        definition = prototxt.read_net(path)
        lines = _lines_of_layers(definition, path)
        training = None
        for phase in phases:
            layers = [layer for layer in definition.layer if in_phase(layer, phase)]
            lacks_data = not definition.input and all(layer.bottom for layer in layers)
            if layers and lacks_data:
                continue  # Caffe never builds the net in this phase.
            has_data = self._can_follow(path, *_data_paths(definition))
            instance = self._build(path, phase) if has_data else None
            if instance and not layers:  # A V1 net has `layer`s only once Caffe has upgraded it.
                layers = instance.layers

            self._add_findings(check_settings(layers, phase), path, lines)
            if has_data:
                self._add_findings(check_data(layers, instance, phase), path, lines)
            if phase == caffe.TRAIN:
                training = instance
                self._add_findings(check_frozen_statistics(layers, self._stored), path, lines)
            if instance and self._weights_file and phase == phases[0]:
                self._check_weights(instance, path, self._weights_file)
        return training

    def _build(self, path: Path, phase: int) -> Instance | None:
        try:
            return instantiate(path, phase, self._image)
        except InputError as error:
            self._explain_unbuilt(path, phase, error)
            return None

    def _explain_unbuilt(self, path: Path, phase: int, error: InputError) -> None:
        """Data that cannot be read is one problem, although it also keeps the net unbuilt."""
        definition = prototxt.read_net(path)
        layers = [layer for layer in definition.layer if in_phase(layer, phase)]
        unreadable = list(check_image_shapes(layers, self._image))
        if not unreadable:
            self._add(NetProblem("cannot_build", str(error), path))
            return
        self._add_findings(unreadable, path, _lines_of_layers(definition, path))
        self._note(
            "Shapes are unchecked in a net whose data cannot be read. Give the images' size with "
            f"{option('input')}, or run from the folder where its paths start."
        )

    def _add_findings(
        self, findings: Iterable[LayerFinding], path: Path, lines: dict[bytes, int]
    ) -> None:
        for kind, layer, complaint in findings:
            line = lines.get(layer.SerializeToString())
            place = f"{path}, line {line}" if line else str(path)
            message = f"{place}: layer {layer.name!r} {complaint}"
            self._add(NetProblem(kind, message, path, line, layer.name))

    def _check_weights(self, instance: Instance, path: Path, file: Path) -> None:
        comparison = weights.compare(instance.net, self._stored)
        loaded = [name for name in comparison.needed if name not in comparison.missing]
        unused = [name for name in self._stored if name not in instance.net.layer_dict]
        self.weights_uses.append(WeightsUse(path, file, loaded, comparison.missing, unused))

        if comparison.needed and not loaded:
            message = f"{file} has weights for none of the layers of {path}."
            self._add(NetProblem("no_weights_match", message, path))
        for name in comparison.misfitting:
            misfit = comparison.describe_misfit(name, file)
            message = f"{path}: {misfit}. To train it afresh, give it a new name."
            self._add(NetProblem("weights_misfit", message, path, layer=name))


def _data_paths(definition: caffe_pb2.NetParameter) -> list[str]:
    paths = []
    for layers in (definition.layer, definition.layers):
        for layer in layers:
            images = layer.image_data_param
            paths += [layer.data_param.source, layer.hdf5_data_param.source, images.source]
            paths += [images.root_folder, layer.transform_param.mean_file]
    return paths


def _is_deploy(definition: caffe_pb2.NetParameter) -> bool:
    return bool(definition.input) or any(layer.type == "Input" for layer in definition.layer)


def _lines_of_layers(definition: caffe_pb2.NetParameter, path: Path) -> dict[bytes, int]:
    """Each layer's first line, by its serialised form, since two phases may share a name."""
    blocks = outline(prototxt.read_text(path), path).find_all("layer")
    return {layer.SerializeToString(): block.line for layer, block in zip(definition.layer, blocks)}
