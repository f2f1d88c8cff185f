"""Mistakes in layers' settings that stock Caffe lets through, or reports only by aborting."""

from __future__ import annotations

import os
import re
from typing import Collection, Iterator, Sequence

import caffe
from caffe.proto.caffe_pb2 import LayerParameter
from face_io.calls import option
from face_io.models.prototxt import depends_on_batch
from facecaffe.nets.data_sources import is_ours, our_data_options, reads_leveldb
from facecaffe.nets.problems import LayerFinding

_INFERENCE_ONLY = ("DetectionOutput", "Permute", "PriorBox", "ScaledNormalize")


def check_settings(layers: Sequence[LayerParameter], phase: int) -> Iterator[LayerFinding]:
    """Check the layers of one phase."""
    for layer in layers:
        if phase == caffe.TRAIN:
            yield from _check_for_training(layer, layers)
        else:
            yield from _check_for_testing(layer)
        expects_leveldb = layer.type == "Data" and layer.data_param.backend != layer.data_param.LMDB
        is_there = os.path.exists(layer.data_param.source)  # Otherwise, that is the problem.
        if expects_leveldb and is_there and not reads_leveldb(layer):
            complaint = (
                "reads LevelDB, which is the default. If it is an LMDB, add `backend: LMDB`."
            )
            yield LayerFinding("leveldb", layer, complaint)


def check_frozen_statistics(
    layers: Sequence[LayerParameter], stored_layers: Collection[str]
) -> Iterator[LayerFinding]:
    """Fixed statistics in TRAIN are right if the weights have them, and all zeros otherwise."""
    for layer in layers:
        if layer.batch_norm_param.use_global_stats and layer.name not in stored_layers:
            complaint = (
                "has use_global_stats: true in TRAIN, but no weights give it statistics. "
                f"Remove that line, or check with the {option('weights')} that you will train from."
            )
            yield LayerFinding("frozen_statistics", layer, complaint)


def _check_for_training(
    layer: LayerParameter, layers: Sequence[LayerParameter]
) -> Iterator[LayerFinding]:
    tops = set(layer.top)
    readers = [other for other in layers if not tops.isdisjoint(other.bottom)]
    if _looks_like_python_loss(layer) and not layer.loss_weight and not readers:
        complaint = (
            "is a Python loss with no loss_weight, so it trains nothing. Add `loss_weight: 1`."
        )
        yield LayerFinding("no_loss_weight", layer, complaint)

    if is_ours(layer, *_INFERENCE_ONLY) and _feeds_a_loss(layer, layers):
        complaint = "is for inference only, but a loss depends on it. Train this net with its fork."
        yield LayerFinding("inference_only", layer, complaint)

    first_blob_is_learned = not layer.param or layer.param[0].lr_mult != 0
    if our_data_options(layer) and first_blob_is_learned:
        complaint = "counts its batches in a blob. Add `param { lr_mult: 0 }`."
        yield LayerFinding("counter_is_learned", layer, complaint)

    if _has_own_weight(layer) and any(_weighs(reader, layer) for reader in readers):
        complaint = "feeds DynamicWeights, so it would count twice. Give it `loss_weight: 0`."
        yield LayerFinding("loss_counts_twice", layer, complaint)


def _check_for_testing(layer: LayerParameter) -> Iterator[LayerFinding]:
    if depends_on_batch(layer):
        complaint = (
            "has use_global_stats: false in TEST, so results depend on the batch. Remove that line."
        )
        yield LayerFinding("batch_statistics", layer, complaint)

    data_options = our_data_options(layer)
    if layer.transform_param.mirror or (data_options and data_options.flip):
        complaint = "mirrors images at random in TEST too, so scores vary. Turn that off for TEST."
        yield LayerFinding("mirror_in_test", layer, complaint)


def _looks_like_python_loss(layer: LayerParameter) -> bool:
    """Nothing marks a Python layer as a loss, so this goes by its class and its name."""
    names = f"{layer.python_param.layer} {layer.name}"
    return layer.type == "Python" and bool(re.search("loss|DynamicWeights", names, re.IGNORECASE))


def _feeds_a_loss(layer: LayerParameter, layers: Sequence[LayerParameter]) -> bool:
    reached = set(layer.top)
    for other in layers:
        if not reached.isdisjoint(other.bottom):
            if _has_own_weight(other):
                return True
            reached.update(other.top)
    return False


def _has_own_weight(layer: LayerParameter) -> bool:
    if layer.loss_weight:
        return any(layer.loss_weight)
    return layer.type.endswith("Loss")  # Caffe's own losses have the weight 1 by default.


def _weighs(reader: LayerParameter, loss: LayerParameter) -> bool:
    """Whether `reader` is a DynamicWeights layer with `loss` among its losses."""
    weighed_blobs = reader.bottom[1:]
    return is_ours(reader, "DynamicWeights") and any(top in weighed_blobs for top in loss.top)
