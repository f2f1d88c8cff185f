"""Ctrl-C, SIGTERM and SIGHUP wait for the end of a step, so that it can be snapshotted."""

from __future__ import annotations

import signal
from contextlib import contextmanager
from typing import Any, Iterator

from face_io.errors import Stopped


class StopRequests:
    def __init__(self) -> None:
        self.received: KeyboardInterrupt | None = None
        self._at_once = False
        self._earlier_handlers: dict[int, Any] = {}

    def __enter__(self) -> StopRequests:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # nohup has SIGHUP ignored on purpose. A shell does so to SIGINT in any background job.
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
                self._earlier_handlers[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)

    def _receive(self, number: int, _frame: object) -> None:
        if self.received:
            return
        self.received = KeyboardInterrupt() if number == signal.SIGINT else Stopped(number)
        if self._at_once:
            raise self.received

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For long work that changes no weights: a signal raises KeyboardInterrupt in it."""
        self._at_once = True
        try:
            if self.received:
                raise self.received
            yield
        finally:
            self._at_once = False
