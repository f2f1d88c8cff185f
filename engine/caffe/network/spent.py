"""Freeing what a backward pass has used up, for passes whose diffs nobody will look at.

That lowers a step's peak memory, and the next layer works in blocks that are still in the cache.
"""

from __future__ import annotations

from collections.abc import Sequence

from caffe.native.base import NativeLayer
from caffe.network.node import Node
from caffe.network.step import Step


class Spent:
    """Knows which diffs each node is the last to read."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        filled = {blob for node in nodes for blob in node.filled_bottoms}
        self._last_read = {
            node: [blob for blob in node.top if blob in filled and blob not in node.bottom]
            for node in nodes
        }

    def free(self, step: Step) -> None:
        """Call this once the step has run backward."""
        for node in step.nodes:
            if isinstance(node.layer, NativeLayer):
                node.layer.forget()
            for blob in self._last_read[node]:
                blob.diff_storage.release()
