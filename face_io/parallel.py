"""Streaming work over all cores, with a progress bar."""

from __future__ import annotations

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Callable, Iterator, Sequence, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_chunks(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    chunk_size: int,
    title: str,
    unit: str = "image",
) -> Iterator[Result]:
    """`work(chunk)` for each chunk, in order. Only a few results exist at any time.

    Threads suffice, since OpenCV releases the interpreter while it decodes and resizes.
    """
    threads = core_count()
    pending: deque[tuple[Future[Result], int]] = deque()
    progress = tqdm(desc=title, total=len(items), unit=unit, disable=None, leave=False)

    def oldest() -> Result:
        future, count = pending.popleft()
        result = future.result()
        progress.update(count)
        return result

    with progress, ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), chunk_size):
            chunk = items[start : start + chunk_size]
            pending.append((pool.submit(work, chunk), len(chunk)))
            if len(pending) > 2 * threads:
                yield oldest()
        while pending:
            yield oldest()
