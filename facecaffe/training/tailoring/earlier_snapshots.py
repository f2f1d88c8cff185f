"""Snapshots never stay beside prototxts that they do not fit."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import yaml

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from facecaffe.nets.instance import in_phase
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.prototxts import DEPLOY, SOLVER, TRAIN_VAL
from facecaffe_files import notes
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.versioned import BadFile


def move_misfits(writer: SnapshotWriter, nets: Nets, finetune: Path | None) -> Path | None:
    """Returns the folder that they are now in, with the prototxts that they need."""
    folder = writer.prefix.folder
    files = [*writer.prefix.snapshot_files(), *writer.prefix.best_files()]
    if not files or _fit(folder, nets):
        return None
    writer.start_afresh([finetune] if finetune else [])
    aside = writer.make_room()
    for name in (DEPLOY, TRAIN_VAL, SOLVER):
        if aside and (folder / name).is_file():
            shutil.copy2(folder / name, aside / name)
    return aside


def _fit(folder: Path, nets: Nets) -> bool:
    """Whether the new prototxts are for the same weights as the folder's, with the same meaning."""
    deploy = nets.deploy()
    try:
        text = prototxt.read_text(folder / DEPLOY)
        return (
            notes.parse(text, DEPLOY) == notes.parse(deploy.text(), DEPLOY)
            and _parsed(folder / DEPLOY) == deploy.net
            and _learned(_parsed(folder / TRAIN_VAL)) == _learned(nets.train_val())
        )
    except (InputError, BadFile, OSError, yaml.YAMLError):  # Then nothing says that they do.
        return False


def _parsed(path: Path) -> caffe_pb2.NetParameter:
    return prototxt.parse(prototxt.read_text(path), caffe_pb2.NetParameter(), path)


def _learned(train_val: caffe_pb2.NetParameter) -> list[tuple[Any, ...]]:
    """What sets the shapes of a snapshot's blobs, beyond the deploy net."""
    described = []
    for layer in train_val.layer:
        if layer.param and in_phase(layer, caffe.TRAIN):
            options = yaml.safe_load(layer.python_param.param_str)
            classes = options.get("classes") if isinstance(options, dict) else None
            outputs = layer.inner_product_param.num_output
            kind = layer.python_param.layer
            described.append((layer.name, kind, len(layer.param), outputs, classes))
    return described
