"""Streaming work over all cores, with a progress bar."""

from __future__ import annotations

import contextvars
import itertools
import os
import sys
import threading
from collections import deque
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Callable, Iterable, Iterator, Sequence, Sized, TypeVar

from face_io import calls
from face_io.errors import OutOfMemory

if TYPE_CHECKING:
    from tqdm import tqdm

    from face_io.workers import ProcessPool

_AHEAD = 6  # Chunks for each worker, to keep it busy while the reader waits for a disk.

Item = TypeVar("Item")
Done = TypeVar("Done")


def core_count() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_safe_to_fork() -> bool:
    """A fork hangs if another thread is inside OpenBLAS, and any thread of a caller's might be.

    The idle threads that earlier training leaves behind do no harm, since a forked worker computes
    on one thread, and so never waits for them. A worker of the caller's own pool may start none.
    """
    processes = sys.modules.get("multiprocessing")
    if processes and processes.current_process().daemon:
        return False
    return not calls.current().in_python or threading.active_count() == 1


class _NoBar:
    """Even a disabled tqdm is slow to import, starts a thread, and fixes multiprocessing's start
    method."""

    def __enter__(self) -> _NoBar:
        return self

    def __exit__(self, *_error: object) -> None:
        pass

    def update(self, count: int = 1) -> None:
        pass

    def set_postfix_str(self, text: str, refresh: bool = True) -> None:
        pass


def _shows_bars() -> bool:
    call = calls.current()
    if call.in_python:
        return call.shows_progress
    return call.shows_progress and sys.stderr is not None and sys.stderr.isatty()


def progress_bar(title: str, unit: str, **options: Any) -> tqdm[Any] | _NoBar:
    """A bar that shows on a command's terminal, and wherever a Python caller asks for it.

    `options` are those of tqdm, such as `total`.
    """
    return _shown_bar(title, unit, **options) if _shows_bars() else _NoBar()


def _shown_bar(title: str, unit: str, leave: bool = False, **options: Any) -> tqdm[Any]:
    from tqdm import tqdm

    # tqdm's monitor is a thread that stays for good, and would rule out every later fork. A bar
    # that looks at the clock after each item needs none.
    unmonitored = type("Bar", (tqdm,), {"monitor_interval": 0})
    return unmonitored(desc=title, unit=unit, leave=leave, miniters=1, **options)


def progress(items: Iterable[Item], title: str, unit: str = "image") -> Iterable[Item]:
    """The same items, counted by a bar if bars are shown."""
    if _shows_bars():
        return _shown_bar(title, unit, iterable=items)
    return items


class _ThreadPool:
    """Threads, with the interface of ProcessPool."""

    def __init__(self, work: Callable[[Sequence[Any]], Any], threads: int) -> None:
        self._work = work
        self.executor = ThreadPoolExecutor(threads)

    def submit(self, chunk: Sequence[Any]) -> Future[Any]:
        # A thread must know the call that it works for.
        return self.executor.submit(contextvars.copy_context().run, self._work, chunk)

    def result_of(self, future: Future[Any]) -> Any:
        return future.result()


def map_chunks(
    work: Callable[[Sequence[Item]], Done],
    items: Iterable[Item],
    chunk_size: int,
    title: str,
    unit: str = "image",
    processes: int = 0,
    forked: bool = False,
    threads: int = 0,
    with_less_memory: str = "",
) -> Iterator[Done]:
    """`work(chunk)` for each chunk of `items`, in order. Only a few results exist at any time.

    Threads suffice for work in OpenCV, which releases the interpreter; there is one for each
    core, unless `threads` says otherwise. For other work give a number of `processes`;
    each gets its own copy of `work`, once. `forked` ones start at once and
    share this process's memory, but compute on one thread each, and not on a GPU.
    `with_less_memory` says what to do if one dies, for a job that has no option `workers`.

    >>> list(map_chunks(sum, range(5), 2, "Adding"))
    [1, 5, 4]
    """
    most_pending = _AHEAD * (processes or core_count())
    pool: ProcessPool | _ThreadPool
    if processes:
        from face_io import workers  # Most jobs need no processes, and start sooner without it.

        pool = workers.ProcessPool(work, processes, forked, core_count(), most_pending + 1)
    else:
        pool = _ThreadPool(work, threads or core_count())
    total = len(items) if isinstance(items, Sized) else None
    try:
        with progress_bar(title, unit, total=total) as bar, pool.executor:
            yield from _results_in_order(pool, _chunks(items, chunk_size), most_pending, bar)
    except BrokenExecutor:
        remedy = with_less_memory or f"Lower {calls.option('workers')}"
        raise OutOfMemory(f"a worker process died, perhaps out of memory. {remedy}.") from None


def _chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while True:
        chunk = list(itertools.islice(remaining, size))
        if not chunk:
            return
        yield chunk


def _results_in_order(
    pool: ProcessPool | _ThreadPool,
    chunks: Iterable[list[Any]],
    most_pending: int,
    bar: tqdm[Any] | _NoBar,
) -> Iterator[Any]:
    pending: deque[tuple[Future[Any], int]] = deque()  # Each with its number of items.

    def oldest() -> Any:
        future, count = pending.popleft()
        result = pool.result_of(future)
        bar.update(count)
        return result

    try:
        for chunk in chunks:
            pending.append((pool.submit(chunk), len(chunk)))
            if len(pending) > most_pending:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        # A job that is stopped should not first do all the work that was queued.
        for future, _ in pending:
            future.cancel()
