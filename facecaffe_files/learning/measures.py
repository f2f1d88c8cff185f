"""One batch as a few plain numbers. Taking them changes nothing, and makes a GPU wait."""

from __future__ import annotations

import math
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any, Sequence

from facecaffe_files.learning.heads import Head, Kind
from facecaffe_files.learning.view import Array, NetView

_MOST_IMAGES = 64  # So many of a batch are compared in pairs.
_MOST_VALUES = 1024  # So many of a blob's labels or weights stand for all.
_TINY = 1e-30

Matrix = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Matching:
    """The share of pairs of images whose outputs suit their own labels better than each other's.

    It is 0.5 at chance, whatever the classes' number and shares, the scores' scale or a margin.
    It rises long before the loss of a large classifier falls. `images` is what it rests on.
    """

    share: float = 0.5
    images: int = 0


@dataclass
class Look:
    """What one head shows at one step, with its mean loss over the steps from `since` on.

    A softmax's loss is that of one label, and a margin has added at most `handicap` to it.
    `deviation` is how far an image's feature lies from the batch's mean, and `size` its length.
    """

    since: int
    loss: float
    batch_size: int
    deviation: float
    size: float
    classes: int = 0
    labels: list[int] = field(default_factory=list)
    has_label_per_image: bool = False
    matching: Matching = Matching()
    handicap: float = 0


def look_at(net: NetView, head: Head, since: int, loss: float) -> Look:
    """Measure the batch that has just gone through the net. The weights must be those it met."""
    if not net.count(head.output) or not net.count(head.feature):
        return Look(since, loss, 0, 0, 0)
    look = Look(since, loss, net.batch_size(head.output), *deviation_and_size(net, head.feature))
    if head.truth is None:
        return look
    look.has_label_per_image = net.count(head.truth) == look.batch_size
    if head.kind in (Kind.SOFTMAX, Kind.SCORES):
        _look_at_classes(net, head, head.truth, look)
    elif head.kind is Kind.TARGETS and net.batch_size(head.truth) == look.batch_size:
        look.matching = _matching_of_targets(net.rows(head.output), net.rows(head.truth))
    elif head.kind is Kind.EMBEDDING and look.has_label_per_image:
        labels = net.values(head.truth).reshape(-1).tolist()
        look.labels = [int(label) for label in labels if label.is_integer()]
        look.matching = _matching_of_neighbours(net.rows(head.output), labels)
    return look


def deviation_and_size(net: NetView, blob: str) -> tuple[float, float]:
    """Return the root mean square of the rows' distances from their mean, and of their lengths."""
    x = net.rows(blob)
    x = x[_some_of(range(len(x)))]
    offsets = x - x.mean(0)
    if any(layer.type == "Dropout" for layer in net.writers[blob]):
        kept = x != 0  # Dropout's zeros would make equal features look different.
        offsets = (x - x.sum(0) / (kept.sum(0) + _TINY)) * kept
    return _root_mean_square(offsets), _root_mean_square(x)


def sample_of(values: Array) -> list[float]:
    """Return some of the values, spread over the array, and always from the same places."""
    flat = values.reshape(-1)
    stride = (len(flat) // _MOST_VALUES) | 1  # An even one could meet the same column in each row.
    return flat[::stride].tolist()


def _root_mean_square(rows: Array) -> float:
    return math.sqrt(float((rows * rows).sum()) / len(rows))


def _some_of(images: Sequence[int]) -> list[int]:
    if len(images) <= _MOST_IMAGES:
        return list(images)
    return random.Random(0).sample(images, _MOST_IMAGES)


def _look_at_classes(net: NetView, head: Head, truth: str, look: Look) -> None:
    spec = net.layer_named[head.layer].spec
    shape = net.shape(head.output)
    axis = spec.softmax_param.axis if spec else 1
    look.classes = shape[axis] if head.kind is Kind.SOFTMAX else math.prod(shape[1:])
    options = spec.loss_param if spec else None
    ignored = options.ignore_label if options and options.HasField("ignore_label") else None

    def counts(label: float) -> bool:
        return 0 <= label < look.classes and int(label) != ignored

    sampled = sample_of(net.values(truth))
    look.labels = [int(label) for label in sampled if counts(label)]
    if options and look.labels and head.kind is Kind.SOFTMAX:
        counted = net.count(truth) * len(look.labels) / len(sampled)
        divisor = _divisor(options, counted, net.count(truth), math.prod(shape[:axis]))
        look.loss *= divisor / counted
    if look.has_label_per_image:
        labels = net.values(truth).reshape(-1).tolist()
        images = _some_of([index for index, label in enumerate(labels) if counts(label)])
        _look_at_scores(net, head, images, [int(labels[index]) for index in images], look)


def _divisor(options: Any, counted: float, labels: int, outer: int) -> float:
    """Return what SoftmaxWithLoss has divided its sum by."""
    if options.HasField("normalize") and not options.HasField("normalization"):
        return counted if options.normalize else outer
    divisors = {options.FULL: labels, options.BATCH_SIZE: outer, options.NONE: 1}
    return divisors.get(options.normalization, counted)


def _look_at_scores(
    net: NetView, head: Head, images: list[int], labels: list[int], look: Look
) -> None:
    """Judge by each image's scores for the classes of the others, and for its own."""
    if len(set(labels)) < 2:
        return
    scores = net.rows(head.output)[images][:, labels].tolist()
    if head.margin_labels:
        plain = _scores_without_margin(net, head, images)
        if plain is None:
            return
        look.handicap = _handicap(scores, plain, labels)
        scores = plain
    pairs = [(i, j) for i, j in combinations(range(len(labels)), 2) if labels[i] != labels[j]]
    rarer = len(labels) - max(Counter(labels).values())
    look.matching = Matching(_share_right(scores, pairs), min(len(labels), 2 * rarer))


def _scores_without_margin(net: NetView, head: Head, images: list[int]) -> Matrix | None:
    """Return the products of features and unit weights, or None if the layer has no such rows."""
    assert head.classifier and head.margin_labels
    features = net.rows(head.feature)
    weights = net.read(net.layer_named[head.classifier].blobs[0])
    labels = [int(label) for label in net.values(head.margin_labels).reshape(-1).tolist()]
    if len(features) != len(labels) or tuple(weights.shape[1:]) != tuple(features.shape[1:]):
        return None
    classes = [labels[index] for index in images]
    if min(classes) < 0 or max(classes) >= len(weights):
        return None
    rows = weights[classes]
    lengths = (rows * rows).sum(1) ** 0.5
    return (features[images] @ rows.T / (lengths + _TINY)).tolist()


def _handicap(scores: Matrix, plain: Matrix, labels: list[int]) -> float:
    """Return how far own scores lie below the plain ones, at the scale of the other scores."""
    gaps = []
    for i, label in enumerate(labels):
        others = [j for j, other in enumerate(labels) if other != label]
        product = sum(scores[i][j] * plain[i][j] for j in others)
        square = sum(plain[i][j] * plain[i][j] for j in others)
        gaps.append(plain[i][i] * product / (square + _TINY) - scores[i][i])
    return max(0.0, sum(gaps) / len(gaps))


def _matching_of_targets(outputs: Array, targets: Array) -> Matching:
    images = _some_of(range(len(outputs)))
    outputs = outputs[images]
    targets = targets[images]  # This is a copy, since a list is the index.
    is_missing = targets != targets
    targets[is_missing] = 0
    targets = targets - targets.sum(0) / ((~is_missing).sum(0) + _TINY)
    targets[is_missing] = 0
    fits = ((outputs - outputs.mean(0)) @ targets.T).tolist()
    kinds = [tuple(row) for row in (targets @ targets.T).tolist()]  # Equal targets give equal rows.
    pairs = [(i, j) for i, j in combinations(range(len(images)), 2) if kinds[i] != kinds[j]]
    if not pairs:
        return Matching()
    rarer = len(kinds) - max(Counter(kinds).values())
    return Matching(_share_right(fits, pairs), min(len(kinds), 2 * rarer))


def _matching_of_neighbours(features: Array, labels: list[float]) -> Matching:
    """An image should lie nearer to another of its class than to one of any other class."""
    images = _some_of(range(len(features)))
    x = features[images] - features.mean(0)
    # This orders each row as the negative squared distances would.
    nearness = (2 * x @ x.T - (x * x).sum(1)).tolist()
    labels = [labels[index] for index in images]
    shares = []
    for i, row in enumerate(nearness):
        own = [row[j] for j, label in enumerate(labels) if label == labels[i] and j != i]
        others = [row[j] for j, label in enumerate(labels) if label != labels[i]]
        if own and others:
            shares.append(fmean(_won(own[0] - other) for other in others))
    return Matching(fmean(shares), len(shares)) if shares else Matching()


def _share_right(fits: Matrix, pairs: list[tuple[int, int]]) -> float:
    return fmean(_won(fits[i][i] - fits[i][j] + (fits[j][j] - fits[j][i])) for i, j in pairs)


def _won(lead: float) -> float:
    return 0.5 if lead == 0 else float(lead > 0)
