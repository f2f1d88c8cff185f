"""Pools of worker processes, which start from any script or notebook and end with their parent."""

from __future__ import annotations

import functools
import logging
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from logging.handlers import QueueHandler
from typing import Any, Callable, NamedTuple, Sequence

from face_io import calls
from face_io.handover import Tray
from face_io.log import log
from face_io.watched_executor import WatchedExecutor

_SECONDS_TO_FINISH = 10
_SECONDS_BETWEEN_LOOKS = 0.05


class _Orders(NamedTuple):
    """What a worker is told once, when it starts."""

    work: Callable[[Sequence[Any]], Any]
    parent_id: int
    in_python: bool
    log_level: int
    trays: Sequence[Tray]  # Only a forked worker can share these.


class _Reply(NamedTuple):
    result: Any  # A Parcel, if there is a tray.
    tray: int | None
    logged: list[logging.LogRecord]


class ProcessPool:
    """Processes that each hold a copy of `work`, and apply it to the chunks that they are sent.

    Forked workers compute on one thread each, and new ones share `cores` among them.
    """

    def __init__(
        self,
        work: Callable[[Sequence[Any]], Any],
        processes: int,
        forked: bool,
        cores: int,
        most_results: int,
    ) -> None:
        """`most_results` is the number of chunks that may have been sent, and not yet taken."""
        forked = forked and sys.platform == "linux"
        self._trays = [Tray() for _ in range(most_results if forked else 0)]
        self._free_trays = list(range(len(self._trays)))
        in_python = calls.current().in_python
        orders = _Orders(work, os.getpid(), in_python, log.getEffectiveLevel(), self._trays)
        if forked:
            self.executor = _forked_processes(orders, processes)
        else:
            self.executor = _new_processes(orders, processes, threads=max(1, cores // processes))

    def submit(self, chunk: Sequence[Any]) -> Future[_Reply]:
        tray = self._free_trays.pop() if self._free_trays else None
        return self.executor.submit(_answer, chunk, tray)

    def result_of(self, future: Future[_Reply]) -> Any:
        """Wait for a chunk's result, and log here what its worker logged."""
        reply = future.result()
        for record in reply.logged:
            log.handle(record)
        if reply.tray is None:
            return reply.result
        result = self._trays[reply.tray].take(reply.result)
        self._free_trays.append(reply.tray)
        return result


def _forked_processes(orders: _Orders, processes: int) -> Executor:
    context = multiprocessing.get_context("fork")
    return WatchedExecutor(processes, context, _start_forked, (orders,))


def _new_processes(orders: _Orders, processes: int, threads: int) -> Executor:
    # Unlike those of multiprocessing, loky's processes do not run the user's script again, and
    # take an environment of their own. Its executor is not used, since that replaces workers whose
    # memory grows, and prints warnings.
    from loky.backend.context import LokyContext

    environment = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}
    context = LokyContext()
    context.Process = functools.partial(context.Process, env=environment)
    return WatchedExecutor(processes, context, _start, (orders,))


# All that follows runs in a worker.

_orders: _Orders
_logged: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
_for_life = ExitStack()


def _start_forked(orders: _Orders) -> None:
    from threadpoolctl import threadpool_limits  # Importing it sets an environment variable.

    threadpool_limits(1)
    _start(orders)


def _start(orders: _Orders) -> None:
    global _orders
    _orders = orders
    _for_life.enter_context(calls.entered(orders.in_python, shows_progress=False))

    # The parent logs for its workers, since it alone knows where the user wants the log.
    log.handlers = [QueueHandler(_logged)]
    log.propagate = False
    log.setLevel(orders.log_level)

    # The parent answers signals, or a stop would look to it like a worker's death.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _exit_soon)
    threading.Thread(target=_exit_with_parent, args=[orders.parent_id], daemon=True).start()


def _exit_soon(_signal_number: int, _frame: object) -> None:
    """A pool that is broken already ends its other workers with SIGTERM, and waits for them."""
    timer = threading.Timer(_SECONDS_TO_FINISH, os._exit, [1])
    timer.daemon = True
    timer.start()


def _exit_with_parent(parent_id: int) -> None:
    """A pool's workers would otherwise wait for ever after the parent is killed."""
    while os.getppid() == parent_id:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)


def _answer(chunk: Sequence[Any], tray: int | None) -> _Reply:
    result = _orders.work(chunk)
    if tray is not None:
        result = _orders.trays[tray].put(result)
    logged = [_logged.get() for _ in range(_logged.qsize())]
    return _Reply(result, tray, logged)
