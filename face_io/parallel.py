"""Streaming work over all cores, with a progress bar."""

from __future__ import annotations

import contextvars
import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any, Callable, Iterable, Iterator, Sequence, Sized, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from face_io import calls
from face_io.errors import OutOfMemory

_AHEAD = 6  # Chunks for each worker, to keep it busy while the reader waits for a disk.
_SECONDS_TO_FINISH = 10

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress_bar(title: str, unit: str, **options: Any) -> tqdm[Any]:
    """A bar that shows on a command's terminal, and wherever a Python caller asks for it."""
    call = calls.current()
    # To tqdm, None means that it shows only on a terminal.
    is_hidden = not call.shows_progress if call.in_python else None
    return tqdm(desc=title, unit=unit, disable=is_hidden, **{"leave": False, **options})


def progress(items: Iterable[Item], title: str, unit: str = "image") -> Iterable[Item]:
    bar = progress_bar(title, unit, iterable=items)
    return items if bar.disable else bar  # Even a hidden bar slows a list of millions.


def map_chunks(
    work: Callable[[Sequence[Item]], Result],
    items: Iterable[Item],
    chunk_size: int,
    title: str,
    unit: str = "image",
    processes: int = 0,
    forked: bool = False,
) -> Iterator[Result]:
    """`work(chunk)` for each chunk, in order. Only a few results exist at any time.

    Threads suffice for work in OpenCV, which releases the interpreter. For other work give a
    number of `processes`; each gets its own copy of `work`, once. `forked` ones start at once and
    share this process's memory, but compute on one thread each, and not on a GPU.
    """
    workers = processes or core_count()
    pool: Executor = (
        _process_pool(work, processes, forked) if processes else ThreadPoolExecutor(workers)
    )
    pending: deque[tuple[Future[Result], int]] = deque()
    total = len(items) if isinstance(items, Sized) else None
    bar = progress_bar(title, unit, total=total)

    def oldest() -> Result:
        future, count = pending.popleft()
        result = future.result()
        bar.update(count)
        return result

    remaining = iter(items)
    try:
        with bar, pool, ExitStack() as ending:
            ending.callback(_cancel, pending)
            while chunk := list(itertools.islice(remaining, chunk_size)):
                if processes:
                    future = pool.submit(_own_work, chunk)
                else:  # A thread must know the call that it works for.
                    future = pool.submit(contextvars.copy_context().run, work, chunk)
                pending.append((future, len(chunk)))
                if len(pending) > _AHEAD * workers:
                    yield oldest()
            while pending:
                yield oldest()
    except BrokenProcessPool:
        raise OutOfMemory(
            "a worker process died, perhaps out of memory. Lower --workers."
        ) from None


def _cancel(pending: Iterable[tuple[Future[Any], int]]) -> None:
    """A job that is stopped should not first do all the work that was queued."""
    for future, _ in pending:
        future.cancel()


def _process_pool(work: Callable[..., Any], processes: int, forked: bool) -> Executor:
    if forked and sys.platform == "linux":
        return ProcessPoolExecutor(
            processes, multiprocessing.get_context("fork"), _start, (work, True)
        )
    threads = str(max(1, core_count() // processes))
    os.environ.update(OMP_NUM_THREADS=threads, OPENBLAS_NUM_THREADS=threads)
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, (work,))


_work_of_this_process: Callable[..., Any]


def _start(work: Callable[..., Any], one_thread: bool = False) -> None:
    global _work_of_this_process
    if one_thread:
        threadpool_limits(1)
    _work_of_this_process = work
    # The parent answers signals, since a worker that dies amid a reply would hang the pool.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _exit_soon)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_soon(*_: object) -> None:
    """A pool that is broken already ends its other workers with SIGTERM, and waits for them."""
    timer = threading.Timer(_SECONDS_TO_FINISH, os._exit, [1])
    timer.daemon = True
    timer.start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after the parent is killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _own_work(chunk: Sequence[Any]) -> Any:
    return _work_of_this_process(chunk)
