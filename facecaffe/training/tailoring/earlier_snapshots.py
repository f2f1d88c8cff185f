"""Snapshots never stay beside prototxts that they do not fit."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import NamedTuple

import yaml

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError
from face_io.models import prototxt
from facecaffe.nets.instance import in_phase
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.prototxts import DEPLOY, SOLVER, TRAIN_VAL
from facecaffe.training.tailoring.sizes import classes_option
from facecaffe_files import notes
from facecaffe_files.snapshot_writer import SnapshotWriter
from facecaffe_files.versioned import BadFile


class _LearningLayer(NamedTuple):
    """What decides the shapes of a layer's blobs, apart from its bottoms."""

    name: str
    python_class: str
    blobs: int
    outputs: int
    classes: int | None


def move_misfits(writer: SnapshotWriter, nets: Nets, finetune: Path | None) -> Path | None:
    """Move the folder's snapshots aside, unless they fit the new nets.

    Returns the folder that they are now in, together with the prototxts that they need, or None
    if nothing has moved.
    """
    folder = writer.prefix.folder
    has_snapshots = writer.prefix.snapshot_files() or writer.prefix.best_files()
    if not has_snapshots:
        return None
    if _is_for_the_same_weights(folder, nets) and _has_the_same_origin(folder, nets, finetune):
        return None
    writer.start_afresh([finetune] if finetune else [])
    aside = writer.make_room()
    for name in (DEPLOY, TRAIN_VAL, SOLVER):
        if aside and (folder / name).is_file():
            shutil.copy2(folder / name, aside / name)
    return aside


def _is_for_the_same_weights(folder: Path, nets: Nets) -> bool:
    """Whether the folder's prototxts and the new ones have the same blobs, meaning the same."""
    deploy = nets.deploy()
    try:
        old_note = notes.parse(prototxt.read_text(folder / DEPLOY), DEPLOY)
        old_deploy = _read(folder / DEPLOY)
        old_layers = _learning_layers(_read(folder / TRAIN_VAL))
    except (InputError, BadFile, OSError, yaml.YAMLError):
        return False  # Nothing then says that the snapshots fit.
    return (
        old_note == notes.parse(deploy.text(), DEPLOY)
        and old_deploy == deploy.net
        and old_layers == _learning_layers(nets.train_val())
    )


def _has_the_same_origin(folder: Path, nets: Nets, finetune: Path | None) -> bool:
    """Whether the data and the starting model are as they were, so that the run could resume."""
    train_val = folder / TRAIN_VAL
    options = yaml.safe_load(_read(train_val).layer[0].python_param.param_str)
    if not isinstance(options, dict):
        return False
    # The first release wrote no marks.
    if options.get("source_mark", nets.train.mark) != nets.train.mark:
        return False
    if not finetune:
        return "started_from" not in options
    is_unchanged = finetune.stat().st_mtime_ns <= train_val.stat().st_mtime_ns
    return is_unchanged and options.get("started_from") == finetune.as_posix()


def _read(path: Path) -> caffe_pb2.NetParameter:
    return prototxt.parse(prototxt.read_text(path), caffe_pb2.NetParameter(), path)


def _learning_layers(train_val: caffe_pb2.NetParameter) -> list[_LearningLayer]:
    """These include the heads, which a snapshot has and the deploy net may lack."""
    return [
        _LearningLayer(
            name=layer.name,
            python_class=layer.python_param.layer,
            blobs=len(layer.param),
            outputs=layer.inner_product_param.num_output,
            classes=classes_option(layer),
        )
        for layer in train_val.layer
        if layer.param and in_phase(layer, caffe.TRAIN)
    ]
