"""Mistakes in a net's data that stock Caffe lets through, or reports only by aborting."""

from __future__ import annotations

import os
from typing import Iterator, Sequence

import numpy as np

import caffe
from caffe.proto.caffe_pb2 import LayerParameter
from face_io.errors import InputError, first_few
from face_io.pixels.images import Shape
from facecaffe.nets import data_sources
from facecaffe.nets.instance import Instance
from facecaffe.nets.problems import LayerFinding

# The layers whose second bottom holds class numbers.
_STOCK_CLASS_READERS = (
    "SoftmaxWithLoss",
    "Accuracy",
    "HingeLoss",
    "InfogainLoss",
    "MultinomialLogisticLoss",
)
_OUR_CLASS_READERS = ("CenterLoss", "CosFace", "ArcFace", "SphereFace")


def check_data(
    layers: Sequence[LayerParameter], instance: Instance | None, phase: int
) -> Iterator[LayerFinding]:
    """Check the data of one phase's layers. `instance` is None if the net could not be built."""
    for source in filter(data_sources.reads_data, layers):
        try:
            if source.type == "ImageData":
                yield from _check_listed_files(source)
            for top in source.top:
                readers = [layer for layer in layers if _reads_classes_from(layer, top)]
                if readers:
                    yield from _check_labels(source, top, readers, instance, phase)
        except (InputError, OSError) as error:
            yield _unreadable(source, error)


def check_image_shapes(
    layers: Sequence[LayerParameter], image: Shape | None
) -> Iterator[LayerFinding]:
    """Find the data layers whose shapes cannot be told, so that the net cannot be built."""
    for source in filter(data_sources.reads_data, layers):
        try:
            data_sources.top_shapes(source, image)
        except (InputError, OSError) as error:
            yield _unreadable(source, error)


def _unreadable(source: LayerParameter, error: Exception) -> LayerFinding:
    return LayerFinding("unreadable_data", source, f"cannot read its data: {error}")


def _reads_classes_from(layer: LayerParameter, blob: str) -> bool:
    if len(layer.bottom) < 2 or layer.bottom[1] != blob:
        return False
    return layer.type in _STOCK_CLASS_READERS or data_sources.is_ours(layer, *_OUR_CLASS_READERS)


def _check_listed_files(source: LayerParameter) -> Iterator[LayerFinding]:
    root = source.image_data_param.root_folder
    files = (root + path for path, _ in data_sources.image_list(source))
    missing = [repr(file) for file in files if not os.path.isfile(file)]
    if missing:
        complaint = (
            f"lists {len(missing):,} files that do not exist, as stock Caffe reads its lines: "
            f"{first_few(missing, 3)}. Each must be a path, one space and the label."
        )
        yield LayerFinding("missing_files", source, complaint)


def _check_labels(
    source: LayerParameter,
    top: str,
    readers: Sequence[LayerParameter],
    instance: Instance | None,
    phase: int,
) -> Iterator[LayerFinding]:
    labels = data_sources.labels_of(source, top)
    if labels is None:
        return
    if phase == caffe.TRAIN and not _shuffles(source):
        yield from _check_order(source, labels)
    for reader in readers:
        classes = _class_count(reader, instance)
        if classes is not None:
            yield from _check_range(source, labels, reader, classes)


def _shuffles(source: LayerParameter) -> bool:
    if source.type == "Python":
        return True
    return source.image_data_param.shuffle or source.hdf5_data_param.shuffle


def _check_order(source: LayerParameter, labels: np.ndarray) -> Iterator[LayerFinding]:
    """The data counts as sorted if labels repeat more like sorted ones than like shuffled ones."""
    records = len(labels)
    if records < 2:
        return
    _, class_sizes = np.unique(labels, return_counts=True)
    # Each of these is the share of records that have the label of the record before.
    repeats = np.mean(labels[1:] == labels[:-1])
    if_shuffled = np.sum(class_sizes * (class_sizes - 1.0)) / (records * (records - 1))
    if_sorted = 1 - (len(class_sizes) - 1) / (records - 1)
    if if_sorted > if_shuffled and repeats > (if_shuffled + if_sorted) / 2:
        complaint = (
            f"reads data that is sorted by class ({repeats:.0%} of the records have the label of "
            "the one before), so each batch holds few classes. Shuffle it; build_lmdb does."
        )
        yield LayerFinding("sorted_data", source, complaint)


def _class_count(reader: LayerParameter, instance: Instance | None) -> int | None:
    """None if a mistake that kept the net from being built hides the count too."""
    if reader.type == "Python":
        try:
            return data_sources.our_options(reader).classes
        except InputError:
            return None
    if instance is None:
        return None
    axis = reader.accuracy_param.axis if reader.type == "Accuracy" else reader.softmax_param.axis
    return instance.shape(reader.bottom[0])[axis]


def _check_range(
    source: LayerParameter, labels: np.ndarray, reader: LayerParameter, classes: int
) -> Iterator[LayerFinding]:
    options = reader.accuracy_param if reader.type == "Accuracy" else reader.loss_param
    if options.HasField("ignore_label"):
        labels = labels[labels != options.ignore_label]
    wrong = labels[(labels < 0) | (labels >= classes) | (labels != np.floor(labels))]
    if len(wrong):
        complaint = (
            f"has {classes} classes, but {len(wrong):,} labels of layer {source.name!r} "
            f"are not whole numbers from 0 to {classes - 1}, such as {wrong[0]:g}. "
            "Renumber them, or raise num_output."
        )
        yield LayerFinding("label_range", reader, complaint)
