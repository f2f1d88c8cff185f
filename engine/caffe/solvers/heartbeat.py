"""Telling a rank that is busy from one that is gone, which a collective operation cannot."""

from __future__ import annotations

import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import torch.distributed as dist

from caffe.errors import CaffeError

PATIENCE_VARIABLE = "FACECAFFE_RANK_TIMEOUT"

_USUAL_PATIENCE = 60
_SURELY_SILENT = 3  # A rank that is alive never misses so many beats, unless it is swamped.
_PATIENCE_ONCE_TOLD_TO_STOP = 10
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


class Heartbeat:
    """Each rank counts up in the store every second, on a thread, whatever else it is doing.

    Silence is counted in the seconds that this process was awake for, so a job that is suspended
    as a whole wakes up unharmed.
    """

    def __init__(self, store: dist.Store, rank: int, count: int) -> None:
        self._patience = _patience()
        # A connection serves one request at a time.
        self._store = store.clone()  # type: ignore[attr-defined]
        self._rank = rank
        self._keys = [f"beats/{one}" for one in range(count)]
        self._beats = [b""] * count
        self._silences = {one: 0 for one in range(count) if one != rank}
        self._is_over = threading.Event()

        store.set(self._keys[rank], "0")
        store.set(f"host/{rank}", socket.gethostname())
        self._hosts = store.multi_get([f"host/{one}" for one in range(count)])

    @contextmanager
    def going(self, give_up: Callable[[str], None]) -> Iterator[None]:
        """Beat during the block. If a rank falls silent, another thread calls `give_up`."""
        with _signals_that_come() as signals:
            threads = [
                threading.Thread(target=self._beat, daemon=True),
                threading.Thread(target=self._listen, args=(signals, give_up), daemon=True),
            ]
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                self._is_over.set()
                for thread in threads:
                    thread.join(2)  # A store that is out of reach never lets go of its thread.

    def who_is_gone(self) -> str | None:
        """After a connection has broken, wait a moment to name the rank that is silent, if any."""
        time.sleep(_SURELY_SILENT + 1.5)
        name, silence = self._most_silent()
        return name if silence >= _SURELY_SILENT else None

    def _beat(self) -> None:
        with suppress(RuntimeError):  # Without the store, all fall silent.
            while not self._is_over.is_set():
                self._store.add(self._keys[self._rank], 1)
                self._beats = self._store.multi_get(self._keys)
                self._is_over.wait(0.5)

    def _listen(self, signals: socket.socket, give_up: Callable[[str], None]) -> None:
        heard = self._beats
        while not self._is_over.wait(1):
            earlier, heard = heard, self._beats
            for rank, silence in self._silences.items():
                self._silences[rank] = silence + 1 if heard[rank] == earlier[rank] else 0
            has_signals, _, _ = select.select([signals], [], [], 0)
            if has_signals and _STOP_SIGNALS.intersection(signals.recv(64)):
                self._patience = min(self._patience, _PATIENCE_ONCE_TOLD_TO_STOP)
            name, silence = self._most_silent()
            if silence >= self._patience:
                give_up(f"{name} has given no sign of life for {silence} seconds")

    def _most_silent(self) -> tuple[str, int]:
        """Of equals it is the lowest, since all seem silent once the first rank's store is gone."""
        rank, silence = max(self._silences.items(), key=lambda item: item[1])
        return f"rank {rank} on {self._hosts[rank].decode()}", silence


def _patience() -> int:
    text = os.environ.get(PATIENCE_VARIABLE) or str(_USUAL_PATIENCE)
    if not text.isdecimal() or int(text) < _SURELY_SILENT:
        raise CaffeError(f"{PATIENCE_VARIABLE} is {text!r}; give {_SURELY_SILENT} or more seconds")
    return int(text)


@contextmanager
def _signals_that_come() -> Iterator[socket.socket]:
    """Yield a socket that gets each signal's number as a byte.

    Python's own handlers cannot run while the main thread waits for another rank.
    """
    reader, writer = socket.socketpair()
    with reader, writer, ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            writer.setblocking(False)
            earlier = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
            restoring.callback(signal.set_wakeup_fd, earlier)
        yield reader
