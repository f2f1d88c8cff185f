"""For layers whose result depends on the whole batch, of which each rank has only a part."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

    Gather = Callable[[Tensor], Tensor]

_gather: Gather | None = None


@contextmanager
def among_ranks(gather: Gather | None) -> Iterator[None]:
    """Within the block, let `of_each_rank` reach the other ranks through `gather`.

    This goes around a pass that all ranks make together. A test net runs outside it, on the first
    rank alone.
    """
    global _gather
    _gather = gather
    try:
        yield
    finally:
        _gather = None


def of_each_rank(values: Tensor) -> Tensor:
    """Return every rank's `values`, stacked along a new first axis. A lone process is one rank."""
    return _gather(values) if _gather else values[None]
