"""Why a run goes wrong, as far as its weights, its blobs and its labels show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import median
from typing import Any, Iterator

from facecaffe_files.learning.course import Course
from facecaffe_files.learning.measures import deviation_and_size, sample_of
from facecaffe_files.learning.view import Layer, NetView

IMAGES_PER_CLASS = 20  # A healthy classifier may need so many before it leaves chance.
SORTED = "the data is sorted by class, so shuffle it"
_DEAD = 1e-5  # Differences below this share of a blob's size are rounding errors.
_HARDLY_MOVED = 1e-3
_UNUSUAL_RATES = {"Adam": 0.05, "RMSProp": 0.05, "AdaDelta": 10}  # For other solvers, it is 1.


@dataclass(frozen=True)
class Cause:
    """A clause with the remedy. It `is_certain` if more steps cannot help."""

    text: str
    is_certain: bool = False


def sample_weights(net: NetView) -> dict[str, list[float]]:
    """Return some of each layer's weights, without the statistics and counts that layers keep."""
    samples = {}
    for layer in net.layers:
        if layer.type == "Python":
            blobs = layer.blobs[:1] if layer.has_matrix else []
        else:
            blobs = layer.blobs if layer.type != "BatchNorm" else []
        if blobs:
            samples[layer.name] = [value for blob in blobs for value in sample_of(net.read(blob))]
    return samples


class Evidence:
    """What the net shows now. `start` is what `sample_weights` gave before the first update.

    `param` is the SolverParameter. `moved` is the largest change of a layer's weights, as a
    share of their size.
    """

    def __init__(self, net: NetView, start: dict[str, list[float]], param: Any) -> None:
        self._net = net
        self._start = start
        self._base_lr = param.base_lr
        self._is_rate_unusual = param.base_lr >= _UNUSUAL_RATES.get(param.type, 1)
        now = sample_weights(net)
        changes = [_change(start[name], now[name]) for name in start]
        self.moved = max(changes, default=1.0)
        # Biases and the scales after BatchNorm say little of the rate.
        matrices = [name for name in start if net.layer_named[name].has_matrix and any(start[name])]
        growths = [math.hypot(*now[name]) / math.hypot(*start[name]) for name in matrices]
        self._growth = median(growths) if growths else 1.0

    def of_blowing_up(self, course: Course) -> Iterator[Cause]:
        """Yield the causes of a loss that is far too high, the likeliest first."""
        yield from self._unmoved()
        yield from self._input_scale(course)
        if course.has_one_class_a_batch or course.has_sorted_labels:
            yield Cause(SORTED)
        if course.high_since == course.first.since and not course.has_spiked:
            yield Cause(
                "the loss was as high from the first step, so start from other weights, or from "
                "smaller ones"
            )
        yield self._high_rate()

    def of_standing_still(self, course: Course, images_seen: int) -> Iterator[Cause]:
        """Yield the causes of a loss at chance or of a collapse, the likeliest first."""
        dead = list(self._dead_blob(course))
        yield from dead
        if self._base_lr == 0 or not dead:  # No gradient gets through a dead layer.
            yield from self._unmoved()
        if course.has_sorted_labels:
            yield Cause(SORTED)
        yield from self._input_scale(course)
        if self._growth < 0.1:
            yield Cause("the weights have shrunk to next to nothing, so lower weight_decay")
        elif self._growth > 3 or course.has_spiked or self._is_rate_unusual:
            yield self._high_rate()
        classes = course.looks[-1].classes
        if images_seen < IMAGES_PER_CLASS * classes:
            yield Cause(
                f"{images_seen:,} images are too few for {classes:,} classes, so raise max_iter"
            )

    def _high_rate(self) -> Cause:
        return Cause(f"base_lr {self._base_lr:g} is too high, so try a tenth of it")

    def _unmoved(self) -> Iterator[Cause]:
        if self._base_lr == 0:
            yield Cause("base_lr is 0", is_certain=True)
        elif self.moved == 0 and self._base_lr >= 1e-6:
            yield Cause(
                "no weight has changed, so every layer is frozen by lr_mult 0, or lr_policy has "
                "brought the rate to 0",
                is_certain=True,
            )
        elif self.moved < _HARDLY_MOVED:
            yield Cause(
                f"the weights have hardly changed, so raise base_lr from {self._base_lr:g}, or "
                "let lr_policy lower it later",
                is_certain=self.moved < _HARDLY_MOVED / 10,
            )

    def _input_scale(self, course: Course) -> Iterator[Cause]:
        """Look at what the first weights get, since a net may scale its input by itself."""
        net = self._net
        layers = net.upstream(course.head.output)
        first = next((layer for layer in layers if layer.has_matrix and layer.bottoms), None)
        if first is None or first.type == "Embed" or not net.count(first.bottoms[0]):
            return
        values = net.values(first.bottoms[0])
        low = float(values.min())
        high = float(values.max())
        peak = max(-low, high)
        if not math.isfinite(low + high):
            yield Cause(f"the input of layer '{first.name}' is not finite, so check the data")
        elif self._is_too_large(peak, first) or 0 < peak < 0.02:
            yield Cause(
                f"the input of layer '{first.name}' runs from {low:.3g} to {high:.3g}, so scale "
                "it to about -1 to 1"
            )

    def _is_too_large(self, peak: float, first: Layer) -> bool:
        """AlexNet and its like take whole pixel values, for which their weights start small."""
        weights = self._start[first.name]
        inputs_each = math.prod(first.blobs[0].shape[1:])
        gain = math.hypot(*weights) * math.sqrt(inputs_each / len(weights))
        return peak > 20 and peak * gain > 40

    def _dead_blob(self, course: Course) -> Iterator[Cause]:
        """Follow the differences between the images through the net, to where they end."""
        net = self._net
        feature = course.head.feature
        if net.batch_size(feature) < 4:
            return
        alive: set[str] = set()
        last_dead = None
        for layer in net.upstream(feature):
            if layer.bottoms and not alive.intersection(layer.bottoms):
                continue
            # A data layer's other tops are labels.
            for top in layer.tops if layer.bottoms else self._images_of(layer, feature):
                if top in alive or self._varies(top):
                    alive.add(top)
                else:
                    last_dead = top
        if feature not in alive and last_dead:
            yield Cause(self._describe_dead(last_dead), is_certain=True)

    def _images_of(self, data_layer: Layer, feature: str) -> list[str]:
        read = {name for layer in self._net.upstream(feature) for name in layer.bottoms}
        return [top for top in data_layer.tops if top in read or top == feature]

    def _varies(self, blob: str) -> bool:
        if self._net.batch_size(blob) < 2 or not self._net.count(blob):
            return True  # One image, as under a detector's many boxes, has no other to differ from.
        deviation, size = deviation_and_size(self._net, blob)
        return not deviation <= _DEAD * size

    def _describe_dead(self, blob: str) -> str:
        layer = self._net.writers[blob][0]
        if not layer.bottoms:
            return f"the input '{blob}' is the same for all images, so check the data"
        if layer.has_matrix and not any(self._start[layer.name][:8]):
            return f"the weights of layer '{layer.name}' start at 0, so give it a weight_filler"
        return (
            f"the units of '{blob}' are dead, which comes of too high a rate or of unsuitable "
            "starting weights"
        )


def _change(before: list[float], after: list[float]) -> float:
    size = max(math.hypot(*before), math.hypot(*after))
    return math.dist(before, after) / size if size else 0.0
