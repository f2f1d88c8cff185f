"""Runs of layers that are faster as one operation.

Only layers that work in place on one blob are fused, so no named blob is ever hidden.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from caffe.native.activations import ReLU
from caffe.native.arithmetic.scale import Scale
from caffe.native.base import per_channel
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
        self._is_diff_unscaled = False

    def forward(self) -> None:
        node = self.nodes[0]
        node.reshape()
        weight_and_bias = [blob.data_tensor for blob in self.scale.blobs]
        node.top[0].data_tensor = self.norm.normalize(node.bottom[0].data_tensor, *weight_and_bias)

    def backward(self) -> None:
        norm_node, scale_node = self.nodes
        if not scale_node.needs_backward:
            return
        needs_dx = self.norm.needs_gradient[0]
        learns_weight = self.scale.needs_gradient[1]
        learns_bias = len(self.scale.blobs) == 2 and self.scale.needs_gradient[2]
        with norm_node.naming_errors:
            dx, weight_gradient, bias_gradient = self.norm.all_gradients(
                norm_node.top[0].diff_tensor,
                self.scale.blobs[0].data_tensor,
                [needs_dx, learns_weight, learns_bias],
            )
        self.scale.add_to_parameter_diffs(
            [weight_gradient if learns_weight else None, bias_gradient if learns_bias else None]
        )
        if dx is not None:
            norm_node.bottom[0].diff_tensor = dx
        top = norm_node.top[0]
        is_overwritten = dx is not None and top is norm_node.bottom[0]
        self._is_diff_unscaled = scale_node.propagate_down[0] and not is_overwritten
        if top.diff_storage.handed_out:
            self.show_diffs()

    def show_diffs(self) -> None:
        if self._is_diff_unscaled:
            top = self.nodes[0].top[0]
            diff = top.diff_tensor
            top.diff_tensor = diff * per_channel(self.scale.blobs[0].data_tensor, diff)
            self._is_diff_unscaled = False

    def dissolve(self) -> None:
        self.nodes[1].reshape()
        self.scale.run([self.norm.last_output()])


def _follows_in_place(nodes: Sequence[Node], index: int, kind: type) -> bool:
    """Return whether that node is of this kind, and only rewrites the top of the node before."""
    if index >= len(nodes) or type(nodes[index].layer) is not kind:
        return False
    before = nodes[index - 1]
    node = nodes[index]
    has_loss = any(before.loss_weights) or any(node.loss_weights)
    return len(node.top) == 1 and node.bottom == node.top == before.top and not has_loss


def _fixed_norm_follows(nodes: Sequence[Node], index: int) -> bool:
    if not _follows_in_place(nodes, index, BatchNorm):
        return False
    return cast(BatchNorm, nodes[index].layer).uses_stored_statistics


def _scale_follows(nodes: Sequence[Node], index: int) -> bool:
    return _follows_in_place(nodes, index, Scale) and cast(Scale, nodes[index].layer).is_per_channel


def _plain_relu_follows(nodes: Sequence[Node], index: int) -> bool:
    return _follows_in_place(nodes, index, ReLU) and not nodes[index].spec.relu_param.negative_slope


def _longest_fold(nodes: Sequence[Node], convolution: int) -> int:
    """Return how many nodes, from the convolution at that index on, could run as one."""
    count = 1
    for follows in (_fixed_norm_follows, _scale_follows, _plain_relu_follows):
        if follows(nodes, convolution + count):
            count += 1
    return count


def _fusions(nodes: Sequence[Node], index: int) -> Iterator[Step]:
    """Yield the faster steps that start at that node, the longest first."""
    node = nodes[index]
    if type(node.layer) is BatchNorm and _scale_follows(nodes, index + 1):
        yield NormAndScale(nodes, index)
    if type(node.layer) is InnerProduct and not node.needs_backward:
        yield FrozenProduct(nodes, index)
    if type(node.layer) is Convolution and node.layer.is_planar:
        for count in range(_longest_fold(nodes, index), 0, -1):
            if not any(member.needs_backward for member in nodes[index : index + count]):
                yield FrozenConvolution(nodes, index, count)


class Schedule:
    """Chooses the steps of a pass over any range of layers."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        # Each list has an entry for each node: the step of that node alone, the steps that start
        # there with the fastest first, and the step in which the node last ran forward.
        self._alone = [Step(nodes, index) for index in range(len(nodes))]
        self._choices = [[*_fusions(nodes, step.first), step] for step in self._alone]
        self._ran_in = list(self._alone)

    def forward_steps(self, first: int, last: int, fuse: bool = True) -> Iterator[Step]:
        """Yield steps that cover the nodes from `first` to `last`, for the caller to run."""
        while first <= last:
            limit = last if fuse else first
            step = next(one for one in self._choices[first] if one.last <= limit and one.usable)
            self._ran_in[first : step.last + 1] = [step] * len(step.nodes)
            yield step
            first = step.last + 1

    def backward_steps(self, last: int, first: int, fuse: bool = True) -> Iterator[Step]:
        """Yield the steps that ran forward, from `last` down to `first`, for the caller to run."""
        while last >= first:
            step = self._ran_in[last]
            is_cut = step.first < first or step.last > last
            if is_cut or not fuse:
                if step.last == last:
                    step.dissolve()
                step = self._alone[last]
            yield step
            last = step.first - 1
