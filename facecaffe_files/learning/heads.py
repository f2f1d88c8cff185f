"""Finding the losses by which a net is judged, and the blobs that feed them."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Iterator

from facecaffe_files.learning.view import Layer, NetView

_LOSSES_ON_SCORES = ("HingeLoss", "InfogainLoss", "MultinomialLogisticLoss")


class Kind(enum.Enum):
    """What a loss compares."""

    SOFTMAX = enum.auto()  # Scores and labels, with a known loss at chance.
    SCORES = enum.auto()  # Scores and labels, by another formula.
    TARGETS = enum.auto()  # Outputs and targets of the same size.
    EMBEDDING = enum.auto()  # Features with each other, as triplets do.
    OTHER = enum.auto()


@dataclass(frozen=True)
class Head:
    """A loss layer. All else here names a blob, or is None if the net has no such blob.

    `output` and `truth` are what the loss compares. `feature` feeds the last layer with weights,
    which is named `classifier`, or else the loss itself. `margin_labels` reach the classifier or a
    layer after it, which may so handicap each image's own class.
    """

    layer: str
    kind: Kind
    loss: str
    output: str
    truth: str | None
    feature: str
    classifier: str | None
    margin_labels: str | None


def find_heads(net: NetView) -> list[Head]:
    """Return the softmax losses, or all losses if there are none of those.

    What stands beside a softmax, as center loss does, may well rise in a healthy run.
    """
    losses: dict[Layer, str] = {}
    for layer in net.layers:
        for top, weight in zip(layer.tops, layer.loss_weights):
            if weight < 0:
                return []  # Parts of this net work against each other, so no loss need fall.
            if weight:
                losses.update(_losses_behind(net, top))
    heads = [_head(net, layer, top) for layer, top in losses.items()]
    heads = [head for head in heads if not _has_made_up_truth(net, head)]
    return [head for head in heads if head.kind is Kind.SOFTMAX] or heads


def _losses_behind(net: NetView, blob: str) -> Iterator[tuple[Layer, str]]:
    """Yield each loss layer with its top, looking through layers that only combine losses."""
    blob = net.unsplit(blob)
    layer = net.writers[blob][0]
    parts = [name for name in layer.bottoms if _may_be_loss(net, name)]
    if parts and not layer.type.endswith("Loss"):
        for part in parts:
            yield from _losses_behind(net, part)
    elif layer.bottoms:
        yield layer, blob


def _may_be_loss(net: NetView, blob: str) -> bool:
    return net.shape(blob) in [(), (1,)] and _is_learned(net, blob)


def _is_learned(net: NetView, blob: str) -> bool:
    return any(layer.blobs and layer.bottoms for layer in net.upstream(blob))


def _head(net: NetView, layer: Layer, top: str) -> Head:
    # EuclideanLoss takes its outputs and its targets in either order.
    output, *others = sorted(layer.bottoms, key=lambda name: not _is_learned(net, name))
    truth = others[0] if others and not _is_learned(net, others[0]) else None
    if layer.type == "SoftmaxWithLoss":
        output, truth = layer.bottoms  # A classifier that samples its classes writes labels too.
    kind = _kind(net, layer, output, truth)
    head = Head(layer.name, kind, top, output, truth, net.unsplit(output), None, None)
    if kind in (Kind.EMBEDDING, Kind.OTHER):
        return head

    margin_labels = None
    for step in _main_line(net, output):
        for name in step.bottoms[1:]:
            if net.count(name) == net.batch_size(output) and not _is_learned(net, name):
                margin_labels = name
        if step.has_matrix:
            feature = net.unsplit(step.bottoms[0])
            return Head(layer.name, kind, top, output, truth, feature, step.name, margin_labels)
    return head


def _kind(net: NetView, layer: Layer, output: str, truth: str | None) -> Kind:
    if layer.type == "SoftmaxWithLoss":
        return Kind.SOFTMAX
    if layer.type in _LOSSES_ON_SCORES:
        return Kind.SCORES
    if truth and net.count(truth) == net.count(output):
        return Kind.TARGETS
    if layer.type in ("ContrastiveLoss", "Python") and len(layer.bottoms) > 1:
        return Kind.EMBEDDING
    return Kind.OTHER


def _main_line(net: NetView, blob: str) -> Iterator[Layer]:
    """Yield the layers from the blob's last writer back towards the data, by first bottoms."""
    for layer in reversed(net.layers):
        if blob in layer.tops and layer.bottoms:
            yield layer
            blob = layer.bottoms[0]


def _has_made_up_truth(net: NetView, head: Head) -> bool:
    """A GAN's discriminator has real images and constant labels, and is healthy at chance."""

    def is_made_up(blob: str) -> bool:
        return all(layer.type == "DummyData" for layer in net.upstream(blob) if not layer.bottoms)

    return head.truth is not None and is_made_up(head.truth) and not is_made_up(head.output)
