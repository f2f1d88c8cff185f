"""Sharing out the reading of many small images among the cores."""

from __future__ import annotations

import sys
from typing import Callable, Iterator, Sequence

from face_io.parallel import Done, Item, core_count, is_safe_to_fork, map_chunks
from face_io.pixels.opencv import one_core

_FEWEST_FOR_FORKS = 2000
_MOST_FORKS = 8  # The one process that writes their results cannot keep up with more.


def on_all_cores(
    work: Callable[[Sequence[Item]], Done],
    items: Sequence[Item],
    chunk_size: int,
    title: str,
    unit: str = "image",
) -> Iterator[Done]:
    """`work(chunk)` for each chunk, in order. All that `work` learns must be in its result.

    Half of the work on a small image is Python's, so threads mostly wait for each other, and two
    are no faster than one. A job that is worth their start therefore goes to forked processes.
    """
    can_fork = sys.platform == "linux" and core_count() > 1 and is_safe_to_fork()
    if not can_fork or len(items) < _FEWEST_FOR_FORKS:
        yield from map_chunks(work, items, chunk_size, title, unit)
        return
    with one_core:  # A forked process would lack OpenCV's threads.
        yield from map_chunks(
            work,
            items,
            chunk_size,
            title,
            unit,
            processes=min(core_count(), _MOST_FORKS),
            forked=True,
            with_less_memory="The same command resumes",
        )
