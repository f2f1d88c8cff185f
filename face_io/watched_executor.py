"""A process pool that fails, and does not hang, whenever a worker dies."""

from __future__ import annotations

import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import connection
from typing import Any

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_OF_GRACE = 1  # At an ordinary end, the other workers follow the first within this time.


class WatchedExecutor(ProcessPoolExecutor):
    """Python's own waits for ever for the rest of a reply whose sender was killed amid it."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._is_over = threading.Event()
        # There is no public way to the workers, or to their pipe.
        internals = (self._processes, self._result_queue._writer)  # type: ignore[attr-defined]
        self._watcher = threading.Thread(target=self._watch, args=internals, daemon=True)

    def submit(self, *task: Any) -> Future[Any]:  # type: ignore[override]
        future = super().submit(*task)
        if self._watcher.ident is None:  # Only now, since the first task has the workers forked.
            self._watcher.start()
        return future

    def __exit__(self, *_error: object) -> None:
        self.shutdown()
        self._is_over.set()
        if self._watcher.is_alive():
            self._watcher.join()

    def _watch(self, workers: dict[int, Any], replies: connection.Connection) -> None:
        """Once no process holds the pipe open, its reader learns that no more will come."""
        while not any(map(_has_ended, list(workers.values()))):
            if self._is_over.wait(_SECONDS_BETWEEN_LOOKS):
                return
        if self._is_over.wait(_SECONDS_OF_GRACE):
            return
        for worker in list(workers.values()):
            if not _has_ended(worker):
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, signal.SIGKILL)
        replies.close()


def _has_ended(worker: Any) -> bool:
    """Its `is_alive` would reap it, which is for the executor's own thread to do."""
    return bool(connection.wait([worker.sentinel], timeout=0))
