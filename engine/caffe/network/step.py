"""The unit of a pass over a net."""

from __future__ import annotations

from collections.abc import Sequence

from caffe.network.node import Node


class Step:
    """Consecutive nodes that run together. On its own, a step is one node."""

    def __init__(self, nodes: Sequence[Node], first: int, count: int = 1) -> None:
        self.nodes = nodes[first : first + count]
        self.first, self.last = first, first + count - 1

    @property
    def usable(self) -> bool:
        return True

    def forward(self) -> None:
        self.nodes[0].forward()

    def backward(self) -> None:
        self.nodes[0].backward()

    def dissolve(self) -> None:
        """Leave each node able to run its backward pass alone."""
