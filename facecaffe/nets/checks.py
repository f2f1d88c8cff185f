"""Mistakes that stock Caffe lets through, or reports only by aborting."""

from __future__ import annotations

import os
import re
from typing import Iterator, Sequence, Tuple

import numpy as np
import yaml

import caffe
from caffe.proto import caffe_pb2
from face_io.errors import InputError, first_few
from facecaffe.nets import data_sources
from facecaffe.nets.data_sources import is_ours
from facecaffe.nets.instance import Instance

Layer = caffe_pb2.LayerParameter
Finding = Tuple[Layer, str]

_TAKE_CLASSES = (
    "SoftmaxWithLoss",
    "Accuracy",
    "HingeLoss",
    "InfogainLoss",
    "MultinomialLogisticLoss",
)


def check_settings(layers: Sequence[Layer], phase: int) -> Iterator[Finding]:
    """`layers` are those of one phase."""
    training = phase == caffe.TRAIN
    read = {name for layer in layers for name in layer.bottom}
    weighed = {n for one in layers if is_ours(one, "DynamicWeights") for n in one.bottom[1:]}
    for layer in layers:
        is_loss = re.search("(?i)loss|DynamicWeights", f"{layer.python_param.layer} {layer.name}")
        if (
            layer.type == "Python"
            and training
            and is_loss
            and not layer.loss_weight
            and read.isdisjoint(layer.top)
        ):
            yield (
                layer,
                "is a Python loss with no loss_weight, so it trains nothing. Add `loss_weight: 1`.",
            )
        ours = data_sources.our_data_options(layer)
        if training and ours and (not layer.param or layer.param[0].lr_mult):
            yield layer, "counts its batches in a blob. Add `param { lr_mult: 0 }`."
        if training and weighed.intersection(layer.top) and _has_own_weight(layer):
            yield layer, "feeds DynamicWeights, so it would count twice. Give it `loss_weight: 0`."
        options = layer.batch_norm_param
        if options.HasField("use_global_stats") and not options.use_global_stats and not training:
            yield (
                layer,
                "has use_global_stats: false in TEST, so results depend on the batch. Remove "
                "that line.",
            )
        if not training and (layer.transform_param.mirror or (ours and ours.flip)):
            yield (
                layer,
                "mirrors images at random in TEST too, so scores vary. Turn that off for TEST.",
            )
        if layer.type == "Data" and layer.data_param.backend != layer.data_param.LMDB:
            yield (
                layer,
                "reads LevelDB, which is the default. If it is an LMDB, add `backend: LMDB`.",
            )


def _has_own_weight(layer: Layer) -> bool:
    return any(layer.loss_weight) if layer.loss_weight else layer.type.endswith("Loss")


def check_frozen_statistics(layers: Sequence[Layer], loaded: Sequence[str]) -> Iterator[Finding]:
    """Fixed statistics in TRAIN are right when they are loaded, and all zeros otherwise."""
    for layer in layers:
        if layer.batch_norm_param.use_global_stats and layer.name not in loaded:
            yield (
                layer,
                (
                    "has use_global_stats: true in TRAIN, but no weights give it statistics. "
                    "Remove that line, or check with the --weights that you will train from."
                ),
            )


def check_data(layers: Sequence[Layer], instance: Instance | None, phase: int) -> Iterator[Finding]:
    for source in filter(data_sources.reads_data, layers):
        try:
            yield from _check_list(source)
            for top in source.top:
                readers = [
                    layer
                    for layer in layers
                    if layer.bottom[1:2] == [top] and _takes_classes(layer)
                ]
                labels = data_sources.labels_of(source, top) if readers else None
                if labels is not None:
                    yield from _check_order(source, labels, phase)
                    yield from _check_range(source, labels, readers, instance)
        except (InputError, OSError) as error:
            yield source, f"cannot read its data: {error}"


def _takes_classes(layer: Layer) -> bool:
    return layer.type in _TAKE_CLASSES or is_ours(
        layer, "CenterLoss", "CosFace", "ArcFace", "SphereFace"
    )


def _check_list(source: Layer) -> Iterator[Finding]:
    if source.type == "ImageData":
        root, paths = (
            source.image_data_param.root_folder,
            [p for p, _ in data_sources.image_list(source)],
        )
        missing = [repr(root + path) for path in paths if not os.path.isfile(root + path)]
        if missing:
            yield (
                source,
                (
                    f"lists {len(missing):,} files that do not exist, as stock Caffe reads "
                    "its lines: "
                    f"{first_few(missing, 3)}. Each must be a path, one space and the label."
                ),
            )


def _check_order(source: Layer, labels: np.ndarray, phase: int) -> Iterator[Finding]:
    shuffles = (
        source.type == "Python" or source.image_data_param.shuffle or source.hdf5_data_param.shuffle
    )
    if phase == caffe.TRAIN and not shuffles and len(labels) > 1:
        repeats = np.mean(labels[1:] == labels[:-1])
        counts = np.unique(labels, return_counts=True)[1]
        by_chance = np.sum(counts * (counts - 1.0)) / (len(labels) * (len(labels) - 1))
        most = 1 - (len(counts) - 1) / (len(labels) - 1)
        if repeats - by_chance > (most - by_chance) / 2 > 0:
            yield (
                source,
                (
                    f"reads data that is sorted by class ({repeats:.0%} of the records have the "
                    "label of "
                    "the one before), so each batch holds few classes. Shuffle it; build_lmdb does."
                ),
            )


def _check_range(
    source: Layer, labels: np.ndarray, readers: Sequence[Layer], instance: Instance | None
) -> Iterator[Finding]:
    for reader in readers:
        options = reader.accuracy_param if reader.type == "Accuracy" else reader.loss_param
        used = (
            labels[labels != options.ignore_label] if options.HasField("ignore_label") else labels
        )
        if reader.type == "Python":
            classes = yaml.safe_load(reader.python_param.param_str)["classes"]
        elif instance:
            axis = (
                reader.accuracy_param.axis
                if reader.type == "Accuracy"
                else reader.softmax_param.axis
            )
            classes = instance.shape(reader.bottom[0])[axis]
        else:
            continue
        wrong = used[(used < 0) | (used >= classes) | (used != np.floor(used))]
        if len(wrong):
            yield (
                reader,
                (
                    f"has {classes} classes, but {len(wrong):,} labels of layer {source.name!r} "
                    "are not "
                    f"whole numbers from 0 to {classes - 1}, such as {wrong[0]:g}. Renumber them, "
                    "or raise num_output."
                ),
            )
