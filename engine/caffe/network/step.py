"""The unit of a pass over a net."""

from __future__ import annotations

from collections.abc import Sequence

from caffe.network.node import Node


class Step:
    """Consecutive nodes that run together. This base class runs a single node.

    `first` and `last` are the indices, in the net, of its first and last node.
    """

    def __init__(self, nodes: Sequence[Node], first: int, count: int = 1) -> None:
        self.nodes = nodes[first : first + count]
        self.first = first
        self.last = first + count - 1

    @property
    def usable(self) -> bool:
        """Whether the step would give the right result if it ran now."""
        return True

    def forward(self) -> None:
        """Fill the last node's tops."""
        self.nodes[0].forward()

    def backward(self) -> None:
        """Fill the first node's bottom diffs, and add to the diffs of all nodes' parameters."""
        self.nodes[0].backward()

    def show_diffs(self) -> None:
        """After `backward`, bring up to date any diff that it skipped since no layer reads it."""

    def dissolve(self) -> None:
        """Leave each node able to run its backward pass alone."""
