"""Runs every check on a solver or a net, and says which Caffe and which weights would be used."""

from __future__ import annotations

import os
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError, first_few
from face_io.models import notes, prototxt, weights
from face_io.models.extras import as_input_errors, is_engine, whose_caffe
from face_io.pixels.images import Shape
from facecaffe.nets import checks
from facecaffe.nets.instance import Instance, in_phase, instantiate
from facecaffe.nets.outline import outline
from facecaffe.nets.snapshot_checks import check_snapshots
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.solver_note import MomentumSchedule
from facecaffe_files.versioned import BadFile


@dataclass
class CheckReport:
    weights_file: Path | None = None
    image: Shape | None = None
    facts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def check(self, path: Path) -> None:
        self._describe_caffe()
        self._use_weights(self.weights_file)
        text = prototxt.read_text(path)
        tree = outline(text, path)
        if tree.all("layer") or tree.all("layers"):
            definition = prototxt.read_net(path)
            is_deploy = definition.input or any(layer.type == "Input" for layer in definition.layer)
            self._check_net(path, [caffe.TEST] if is_deploy else [caffe.TRAIN, caffe.TEST])
        else:
            self._check_solver(prototxt.parse(text, caffe_pb2.SolverParameter(), path), path)

    def _describe_caffe(self) -> None:
        whose = whose_caffe(is_engine())
        self.facts.append(f"`import caffe` gives {whose}: {os.path.dirname(caffe.__file__)}")
        command = shutil.which("caffe")
        if command:
            with open(command, "rb") as file:
                is_ours = b"caffe_launcher" in file.read(4096)
            self.facts.append(f"`caffe` runs {whose_caffe(is_ours)}: {command}")
        else:
            self.facts.append("There is no `caffe` command on PATH")
        if "Python" not in caffe.layer_type_list():
            self.problems.append(
                "This Caffe has no Python layers. Build it with WITH_PYTHON_LAYER=1."
            )

    def _check_solver(self, solver: caffe_pb2.SolverParameter, path: Path) -> None:
        folder = Prefix(solver.snapshot_prefix).folder
        if not folder.is_dir():
            self.problems.append(f"{path}: the snapshot folder {folder} does not exist. Create it.")
        if not solver.net and not solver.train_net:
            raise InputError(f"{path} is neither a net, nor a solver that names a net's file")
        self._check_note(solver, path)
        phases = [caffe.TRAIN]
        if solver.net and len(solver.test_iter) > len(solver.test_net):
            phases.append(caffe.TEST)
        training = self._check_net(Path(solver.net or solver.train_net), phases)
        if training:
            try:
                check_snapshots(path, solver, training.net)
            except InputError as error:
                self.problems.append(str(error))
        for test_net in solver.test_net:
            self._check_net(Path(test_net), [caffe.TEST])

    def _check_note(self, solver: caffe_pb2.SolverParameter, path: Path) -> None:
        """Stock Caffe's command takes the note for a comment."""
        note = notes.read_solver_note(path)
        try:
            if note.weights:
                self.facts.append(
                    f"{path} fine-tunes from {note.weights}. Stock Caffe's `caffe train` needs "
                    f"`-weights {shlex.quote(note.weights)}`, or it starts from random weights."
                )
                if not self.weights_file:
                    self._use_weights(note.starting_weights(path))
            if note.final_momentum is not None:
                self.facts.append(
                    f"{path} has a final_momentum of {note.final_momentum:g}. Stock Caffe's `caffe "
                    f"train` will stay at {solver.momentum:g}; there, use tools/train.py."
                )
                MomentumSchedule(solver, note.final_momentum, path)
        except BadFile as error:
            self.problems.append(str(error))

    def _use_weights(self, file: Path | str | None) -> None:
        self.weights_file = Path(file) if file else None
        self._stored = weights.read_shapes(self.weights_file) if self.weights_file else {}

    def _check_net(self, path: Path, phases: Sequence[int]) -> Instance | None:
        """Returns the net in TRAIN, if it could be built."""
        training = None
        definition = prototxt.read_net(path)
        tree = outline(prototxt.read_text(path), path)
        lines = {
            layer.SerializeToString(): block.line
            for layer, block in zip(definition.layer, tree.all("layer"))
        }

        def add(findings: Iterable[checks.Finding]) -> None:
            for layer, message in findings:
                line = lines.get(layer.SerializeToString())
                problem = (
                    f"{path}{f', line {line}' if line else ''}: layer {layer.name!r} {message}"
                )
                if problem not in self.problems:
                    self.problems.append(problem)

        for phase in phases:
            layers = [layer for layer in definition.layer if in_phase(layer, phase)]
            if layers and not definition.input and all(layer.bottom for layer in layers):
                continue  # That phase has no data, so it is never built.
            try:
                with as_input_errors():
                    instance = instantiate(path, phase, self.image)
            except InputError as error:
                instance = None
                self.problems.append(str(error))
            layers = layers or (instance.layers if instance else [])  # V1 nets, once upgraded
            add(checks.check_settings(layers, phase))
            add(checks.check_data(layers, instance, phase))
            if phase == caffe.TRAIN:
                training = instance
                add(checks.check_frozen_statistics(layers, list(self._stored)))
            if instance and self.weights_file and phase == phases[0]:
                self._check_weights(instance, path)
        return training

    def _check_weights(self, instance: Instance, path: Path) -> None:
        stored, file = self._stored, self.weights_file
        needed = weights.needed_shapes(instance.net)
        loaded = [name for name in needed if name in stored]
        fresh = [name for name in needed if name not in stored]
        unused = [name for name in stored if stored[name] and name not in instance.net.layer_dict]
        for what, names in [("loads", loaded), ("leaves unset", fresh), ("has no use for", unused)]:
            self.facts.append(
                f"{path} {what} {len(names)} layers with {file}: {first_few(names, 8)}".rstrip(": ")
            )
        if needed and not loaded:
            self.problems.append(f"{file} has weights for none of the layers of {path}.")
        self.problems += [
            f"{path}: layer {name!r} needs weights of shape {needed[name]}, but {file} holds "
            f"{stored[name]}. To train it afresh, give it a new name."
            for name in loaded
            if not weights.fit(needed[name], stored[name])
        ]

    def __str__(self) -> str:
        verdict = f"{len(self.problems)} problems:" if self.problems else "No problems found."
        return "\n".join([*self.facts, "", verdict, *(f"- {problem}" for problem in self.problems)])
