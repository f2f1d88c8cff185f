"""Runs of layers that are faster as one operation.

Only layers that work in place on one blob are fused, so no named blob is ever hidden.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from caffe.errors import located
from caffe.native.activations import ReLU
from caffe.native.arithmetic.scale import Scale
from caffe.native.normalization.batch_norm import BatchNorm
from caffe.native.weighted.convolution import Convolution
from caffe.native.weighted.inner_product import InnerProduct
from caffe.network.frozen import FrozenConvolution, FrozenProduct
from caffe.network.node import Node
from caffe.network.step import Step


class NormAndScale(Step):
    """BatchNorm and the Scale after it, as one batch normalisation with an affine part."""

    def __init__(self, nodes: Sequence[Node], first: int) -> None:
        super().__init__(nodes, first, 2)
        self.norm = cast(BatchNorm, self.nodes[0].layer)
        self.scale = cast(Scale, self.nodes[1].layer)

    def forward(self) -> None:
        node = self.nodes[0]
        node.reshape()
        affine = [blob.data_tensor for blob in self.scale.blobs]
        node.top[0].data_tensor = self.norm.normalize(node.bottom[0].data_tensor, *affine)

    def backward(self) -> None:
        node = self.nodes[0]
        if self.nodes[1].needs_backward:
            wanted = [self.norm.wanted[0], *self.scale.wanted[1:]]
            weight = self.scale.blobs[0].data_tensor
            with located(node.place):
                down, *affine = self.norm.all_gradients(node.top[0].diff_tensor, weight, wanted)
            self.scale.add_to_parameter_diffs(
                [one if w else None for one, w in zip(affine, wanted[1:], strict=False)]
            )
            if down is not None:
                node.bottom[0].diff_tensor = down

    def dissolve(self) -> None:
        self.nodes[1].reshape()
        self.scale.run([self.norm.last_output()])


def _follows_in_place(nodes: Sequence[Node], index: int, kind: type) -> bool:
    if index >= len(nodes) or type(nodes[index].layer) is not kind:
        return False
    before, node = nodes[index - 1], nodes[index]
    has_loss = any(before.loss_weights) or any(node.loss_weights)
    return len(node.top) == 1 and node.bottom == node.top == before.top and not has_loss


def _scale_follows(nodes: Sequence[Node], index: int) -> bool:
    return _follows_in_place(nodes, index, Scale) and cast(Scale, nodes[index].layer).is_per_channel


def _fusions(nodes: Sequence[Node], index: int) -> Iterator[Step]:
    node = nodes[index]
    if type(node.layer) is BatchNorm and _scale_follows(nodes, index + 1):
        yield NormAndScale(nodes, index)
    if type(node.layer) is InnerProduct and not node.needs_backward:
        yield FrozenProduct(nodes, index)
    if type(node.layer) is Convolution and node.layer.is_planar:
        for end in reversed(_foldable_ends(nodes, index + 1)):
            if not any(member.needs_backward for member in nodes[index:end]):
                yield FrozenConvolution(nodes, index, end - index)


def _foldable_ends(nodes: Sequence[Node], start: int) -> range:
    end = start
    if (
        _follows_in_place(nodes, end, BatchNorm)
        and cast(BatchNorm, nodes[end].layer).uses_stored_statistics
    ):
        end += 1
    end += _scale_follows(nodes, end)
    end += _follows_in_place(nodes, end, ReLU) and not nodes[end].spec.relu_param.negative_slope
    return range(start, end + 1)


class Schedule:
    """Chooses the steps of a pass over any range of layers."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._alone = [Step(nodes, index) for index in range(len(nodes))]
        self._choices = [[*_fusions(nodes, step.first), step] for step in self._alone]
        self._ran = list(self._alone)

    def forward_steps(self, first: int, last: int, fuse: bool = True) -> Iterator[Step]:
        while first <= last:
            limit = last if fuse else first
            step = next(s for s in self._choices[first] if s.last <= limit and s.usable)
            self._ran[first : step.last + 1] = [step] * len(step.nodes)
            yield step
            first = step.last + 1

    def backward_steps(self, last: int, first: int) -> Iterator[Step]:
        while last >= first:
            step = self._ran[last]
            if step.first < first or step.last > last:  # The range cuts through a fusion.
                if step.last == last:
                    step.dissolve()
                step = self._alone[last]
            yield step
            last = step.first - 1
