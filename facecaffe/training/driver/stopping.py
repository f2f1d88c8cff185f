"""Ctrl-C, SIGTERM and SIGHUP wait for the end of a step, so that it can be snapshotted."""

from __future__ import annotations

import signal
import threading
from contextlib import ExitStack, contextmanager
from typing import Iterator

from face_io.errors import Stopped


class StopRequests:
    """Holds back the first signal or exception that would end a run, until the run is saved."""

    def __init__(self) -> None:
        self.received: BaseException | None = None
        self._raises_at_once = False

    def receive(self, reason: BaseException) -> None:
        """Have the run stop and then raise `reason`, unless an earlier reason has come."""
        if self.received is None:
            self.received = reason

    def raise_received(self) -> None:
        """Raise what was held back, if anything was."""
        if self.received is not None:
            raise self.received

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Within the block, a signal is only noted. Afterwards the handlers are as before."""
        with ExitStack() as restoring:
            for number in _signals_to_catch():
                earlier_handler = signal.signal(number, self._on_signal)
                restoring.callback(signal.signal, number, earlier_handler)
            yield

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Let a signal raise KeyboardInterrupt in the block, which must change no weights."""
        self._raises_at_once = True
        try:
            self.raise_received()
            yield
        finally:
            self._raises_at_once = False

    def _on_signal(self, number: int, _frame: object) -> None:
        if self.received is not None:  # A second signal must not cost the snapshot.
            return
        self.receive(KeyboardInterrupt() if number == signal.SIGINT else Stopped(number))
        if self._raises_at_once:
            self.raise_received()


def _signals_to_catch() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []  # Python lets no other thread set a handler.
    numbers: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        handler = signal.getsignal(number)
        # nohup has SIGHUP ignored on purpose, but a shell ignores SIGINT in any background job.
        is_ignored_on_purpose = handler == signal.SIG_IGN and number != signal.SIGINT
        can_be_put_back = handler is not None  # None stands for a handler that C code has set.
        if can_be_put_back and not is_ignored_on_purpose:
            numbers.append(number)
    return numbers
