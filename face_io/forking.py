"""Has a fork wait for other threads to leave a Recognizer or a Gallery.

The child gets none of those threads, but it does get the locks that they hold in SQLite, OpenCV
or a runtime, and would wait for them for ever.
"""

from __future__ import annotations

import os
import threading
from collections import Counter
from contextlib import contextmanager
from typing import Iterator


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._depth_by_thread: Counter[int] = Counter()
        self._forks_waiting = 0

    @contextmanager
    def passing(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._depth_by_thread[thread] or not self._forks_waiting)
            self._depth_by_thread[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._depth_by_thread -= Counter([thread])  # This drops a count of 0.
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._forks_waiting += 1
            self._changed.wait_for(lambda: self._depth_by_thread.keys() <= {threading.get_ident()})

    def open(self) -> None:
        with self._changed:
            self._forks_waiting -= 1
            self._changed.notify_all()


_gate = _Gate()
os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.reset)
no_fork = _gate.passing  # Within `with no_fork():`, other threads' forks wait.
