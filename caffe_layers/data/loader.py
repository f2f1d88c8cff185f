"""BatchLoader: has the coming batches made in other processes while the net computes.

Stock Caffe holds the interpreter's lock while it computes, which rules out threads, and inside its
binary `multiprocessing` starts the wrong Python and leaves workers behind. So workers are plain
subprocesses, which write into a shared, unlinked file and exit when their input pipe closes.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import pickle
import subprocess
import tempfile
import weakref
from collections import deque
from typing import IO, Iterator, cast

import numpy as np

from caffe_layers import messages
from caffe_layers.data import launching
from caffe_layers.data.slots import BatchSource, slot_arrays, slot_bytes
from face_io import calls
from face_io.errors import InputError

SLOTS_PER_WORKER = 2


class BatchLoader:
    """Gives the batches of `source`. With 0 `workers`, it makes them in this process."""

    def __init__(self, source: BatchSource, workers: int) -> None:
        self._source = source
        self._worker_count = workers
        self._workers: list[_Worker] = []
        self._pending: deque[int] = deque()  # Consecutive steps that have been asked for.

    def batch(self, step: int) -> list[np.ndarray]:
        """The arrays of that step, valid until the next call. Steps may come in any order."""
        if not self._worker_count:
            return self._make_here(step)
        if not self._workers:  # Only now is it known where a resumed run starts.
            self._start_workers()
        self._drop_batches_before(step)
        self._ask_ahead_from(step)
        return self._collect()

    def close(self) -> None:
        """Stop the workers. Asking for another batch would start new ones."""
        for worker in self._workers:
            worker.stop()
        self._workers.clear()
        self._pending.clear()

    def _make_here(self, step: int) -> list[np.ndarray]:
        memory = bytearray(slot_bytes(self._source))
        arrays = slot_arrays(memory, self._source, 0)
        self._source.fill(step, arrays)
        return arrays

    def _start_workers(self) -> None:
        calls.until_the_end(_closing(weakref.ref(self)))
        # Sending waits until a worker reads, so all are started first, and load side by side.
        self._workers = [_Worker(self._source) for _ in range(self._worker_count)]
        for worker in self._workers:
            worker.send(self._source)

    def _drop_batches_before(self, step: int) -> None:
        while self._pending and self._pending[0] != step:
            with contextlib.suppress(InputError):  # It will be raised if that step is ever used.
                self._collect()

    def _ask_ahead_from(self, step: int) -> None:
        while len(self._pending) < SLOTS_PER_WORKER * len(self._workers):
            coming_step = step + len(self._pending)
            self._pending.append(coming_step)
            worker, slot = self._place_of(coming_step)
            worker.send((coming_step, slot))

    def _collect(self) -> list[np.ndarray]:
        worker, slot = self._place_of(self._pending.popleft())
        worker.wait()
        return slot_arrays(worker.memory, self._source, slot)

    def _place_of(self, step: int) -> tuple[_Worker, int]:
        """The worker that makes this step's batch, and its slot for it."""
        turn, worker_number = divmod(step, len(self._workers))
        return self._workers[worker_number], turn % SLOTS_PER_WORKER


@contextlib.contextmanager
def _closing(reference: weakref.ref[BatchLoader]) -> Iterator[None]:
    """The reference is weak, so that a call which trains many nets keeps no finished loader."""
    try:
        yield
    finally:
        loader = reference()
        if loader is not None:
            loader.close()


class _Worker:
    """A loader process, as its parent sees it. worker.py is the other side."""

    def __init__(self, source: BatchSource) -> None:
        in_python = calls.current().in_python
        # Under a command, the worker shares our stderr. In Python nothing may be printed.
        self._printed = tempfile.TemporaryFile() if in_python else None  # noqa: SIM115
        self._bytes_logged = 0
        with tempfile.TemporaryFile() as shared:
            shared.truncate(SLOTS_PER_WORKER * slot_bytes(source))
            self.memory = mmap.mmap(shared.fileno(), 0)
            self._process = subprocess.Popen(
                [*launching.command(), str(shared.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._printed,
                pass_fds=[shared.fileno()],
                start_new_session=True,  # Ctrl-C is for the solver, which wants to snapshot first.
                env=launching.environment(),
            )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.stop = weakref.finalize(self, _stop, self._process, self._printed)
        self.send(
            {
                "search_path": launching.search_path(),
                "package_folders": launching.package_folders(),
                "in_python": in_python,
            }
        )

    def send(self, message: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # `wait` reports a dead worker.
            pickle.dump(message, self._requests)
            self._requests.flush()

    def wait(self) -> None:
        """Return once the oldest batch that was asked for is in its slot."""
        try:
            problem = pickle.load(self._replies)
        except EOFError:
            raise InputError(self._cause_of_death()) from None
        for line in self._newly_printed().splitlines():
            messages.warning(f"a loader process says: {line}")
        if problem:
            raise InputError(problem)

    def _cause_of_death(self) -> str:
        cause = f"a loader process died with status {self._process.wait()}"
        if self._printed is None:
            return f"{cause}; see above"
        last_words = self._newly_printed().strip()
        if last_words:
            return f"{cause}, and said:\n{last_words}"
        return f"{cause}, perhaps out of memory. Lower the data layer's `workers`."

    def _newly_printed(self) -> str:
        if self._printed is None:
            return ""
        number = self._printed.fileno()
        # A plain read would move the position in the file, which the worker shares.
        new = os.pread(number, os.fstat(number).st_size - self._bytes_logged, self._bytes_logged)
        self._bytes_logged += len(new)
        return new.decode(errors="replace")


def _stop(process: subprocess.Popen[bytes], printed: IO[bytes] | None) -> None:
    process.kill()
    with contextlib.suppress(BrokenPipeError), process:
        pass  # Leaving the block closes the pipes, and waits for the process.
    if printed is not None:
        printed.close()
