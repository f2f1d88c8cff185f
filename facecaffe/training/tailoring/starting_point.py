"""What keeps fine-tuning from wrecking a model: rates in proportion, and heads that fit it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Dict, List

import numpy as np

import caffe
from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.errors import InputError, first_few
from face_io.lists.listing import indices_by_label
from face_io.models.loading import copy_weights, load_definition
from face_io.parallel import progress
from face_io.placing.patches import patch_named
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.tailoring.request import WHOLE_BACKBONE
from facecaffe.training.tailoring.sizes import classes_option
from facecaffe_files import model_notes

Heads = Dict[str, List[np.ndarray]]  # The values of the first blobs of some layers.

_BATCH_SIZE = 16
_IMAGES_FOR_MEANS = 20_000
_IMAGES_OF_A_PERSON = (4, 20)
_SOFTMAX_SCALE = 16  # A typical face gets about this logit for its own class.
_HEADS_RATE = 5  # The heads may move so many times as fast as the backbone.


def with_relative_rates(nets: Nets, backbone: Any, heads: Heads) -> Nets:
    """Give each blob a rate in proportion to its values. `backbone` is a loaded `caffe.Net`."""
    rates = {}
    for name, blobs in backbone.params.items():
        sizes = [_usual_size(blob.data) for blob in blobs]
        rates[name] = [size or sizes[0] for size in sizes]  # Biases may all be 0 so far.
    for name, arrays in heads.items():
        rates[name] = [_usual_size(_HEADS_RATE * array) for array in arrays]
    return replace(nets, rates=rates)


def with_frozen_layers(nets: Nets, backbone: Any, last: str) -> Nets:
    """Give the backbone's layers up to `last` a rate of 0."""
    frozen = _frozen_layers(backbone, last)
    standing_still = {name: [0] * len(backbone.params[name]) for name in frozen}
    return replace(nets, rates={**nets.rates, **standing_still}, frozen=frozen)


def _frozen_layers(backbone: Any, last: str) -> list[str]:
    """Return the layers up to `last`, and those that go on to work in place on its top."""
    names = list(backbone.top_names.keys())
    if last == WHOLE_BACKBONE:
        return [name for name in names if name in backbone.params]
    if last not in names:
        raise InputError(
            f"the net has no layer {last!r}. Give {option('freeze')} {WHOLE_BACKBONE}, or the last "
            f"layer to freeze, such as {first_few(list(backbone.params), 4)}."
        )
    end = names.index(last) + 1
    tops = list(backbone.top_names[last])
    while end < len(names) and list(backbone.top_names[names[end]]) == tops:
        end += 1
    return [name for name in names[:end] if name in backbone.params]


def _usual_size(values: np.ndarray) -> float:
    root_mean_square = np.sqrt(np.mean(np.square(values, dtype=np.float64)))
    return float(f"{root_mean_square:.3g}")


def fitted_heads(nets: IdentityNets, backbone: Any, faces: FaceSet) -> Heads:
    """Return first weights for the classifier and the centres, from each person's mean feature.

    A random classifier would drag the features towards random places before it learned anything.
    """
    heads = [layer for layer in nets.head_layers() if _has_row_per_person(layer)]
    if not heads:
        return {}
    features, labels = _features_of_a_few(nets, backbone, faces)
    means = _means_by_person(features, labels, nets.classes)
    values = {}
    for layer in heads:
        if layer.type == "InnerProduct":
            values[layer.name] = _linear_classifier(features, means)
        elif layer.python_param.layer != "CenterLoss":
            values[layer.name] = [_unit_rows(means)]
        elif nets.centres_unit_features:
            values[layer.name] = [_means_by_person(_unit_rows(features), labels, nets.classes)]
        else:
            values[layer.name] = [means]
    return values


def _has_row_per_person(layer: caffe_pb2.LayerParameter) -> bool:
    return layer.type == "InnerProduct" or classes_option(layer) is not None


def _features_of_a_few(nets: Nets, backbone: Any, faces: FaceSet) -> tuple[np.ndarray, np.ndarray]:
    """Return the features of a few images of each person, and their labels."""
    people = indices_by_label(faces.labels)
    images_each = np.clip(_IMAGES_FOR_MEANS // len(people), *_IMAGES_OF_A_PERSON)
    random = np.random.default_rng(nets.settings.seed)
    chosen = np.concatenate([random.permutation(images)[:images_each] for images in people])
    patch = patch_named(nets.settings.patch) if nets.settings.patch else None

    batches = np.array_split(chosen, -(-len(chosen) // _BATCH_SIZE))
    features = []
    for batch in progress(batches, "Fitting the heads", "batch"):
        images = [faces.image(int(index)) for index in batch]
        if patch:
            images = [patch.cut(image) for image in images]
        backbone.blobs["data"].reshape(len(batch), *nets.shape)
        nets.preprocessing.apply(np.stack(images), backbone.blobs["data"].data)
        (feature,) = backbone.forward().values()
        features.append(feature.reshape(len(batch), -1).copy())
    joined = np.concatenate(features)
    if not np.isfinite(joined).all() or not joined.std(axis=0).any():
        raise InputError(
            f"the model gives the faces of {faces.source} no usable features. Check "
            f"{option('mean')}, {option('scale')} and {option('blob')}, and that it is trained."
        )
    return joined, faces.labels[chosen].astype(int)


def _means_by_person(features: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """A class with no image, such as a held-out person's, lies opposite the mean of all."""
    sums = np.zeros((classes, features.shape[1]), np.float32)
    np.add.at(sums, labels, features)
    counts = np.bincount(labels, minlength=classes)[:, None]
    return np.where(counts > 0, sums / np.maximum(counts, 1), -features.mean(axis=0))


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _linear_classifier(features: np.ndarray, means: np.ndarray) -> list[np.ndarray]:
    """Return weights and biases whose logits go by the angle, as seen from the mean of all."""
    middle = features.mean(axis=0)
    usual_distance = np.linalg.norm(features - middle, axis=1).mean()
    weights = _unit_rows(means - middle) * (_SOFTMAX_SCALE / usual_distance)
    return [weights, -weights @ middle]


def save_start(nets: Nets, model: Path, heads: Heads, file: Path) -> None:
    """Write the model's weights together with these heads, and keep what it was trained on."""
    net = load_definition(nets.without_data(), caffe.TRAIN)
    copy_weights(net, model)
    for name, blobs in heads.items():
        for blob, values in zip(net.params[name], blobs):
            blob.data[...] = values
    net.save(str(file))
    if not model_notes.read(file):  # The engine hands them on by itself.
        model_notes.append(file, model_notes.inherited(model))
