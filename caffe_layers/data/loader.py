"""BatchLoader: has the coming batches made in other processes while the net computes.

Stock Caffe holds the interpreter's lock while it computes, which rules out threads, and inside its
binary `multiprocessing` starts the wrong Python and leaves workers behind. So workers are plain
subprocesses, which write into a shared, unlinked file and exit when their input pipe closes.
"""

from __future__ import annotations

import contextlib
import math
import mmap
import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections import deque
from typing import IO, Protocol, Sequence, cast

import numpy as np

from face_io.errors import InputError

SLOTS_PER_WORKER = 2


class BatchSource(Protocol):
    """Picklable. What `fill` writes depends on the step alone."""

    @property
    def shapes(self) -> list[tuple[int, ...]]: ...

    def fill(self, step: int, arrays: Sequence[np.ndarray]) -> None: ...


def slot_bytes(source: BatchSource) -> int:
    return 4 * sum(map(math.prod, source.shapes))


def slot_arrays(memory: mmap.mmap | bytearray, source: BatchSource, slot: int) -> list[np.ndarray]:
    arrays, offset = [], slot * slot_bytes(source)
    for shape in source.shapes:
        arrays.append(np.ndarray(shape, np.float32, memory, offset))
        offset += arrays[-1].nbytes
    return arrays


class BatchLoader:
    def __init__(self, source: BatchSource, workers: int) -> None:
        self._source, self._worker_count = source, workers
        self._workers: list[_Worker] = []
        self._pending: deque[int] = deque()  # Consecutive steps that have been asked for.

    def batch(self, step: int) -> list[np.ndarray]:
        """The arrays of that step, valid until the next call. Steps may come in any order."""
        if not self._worker_count:
            arrays = slot_arrays(bytearray(slot_bytes(self._source)), self._source, 0)
            self._source.fill(step, arrays)
            return arrays
        if not self._workers:  # Only now is it known where a resumed run starts.
            self._workers = [_Worker(self._source) for _ in range(self._worker_count)]
            for worker in self._workers:
                worker.send(self._source)
        while self._pending and self._pending[0] != step:
            with contextlib.suppress(InputError):  # It will be raised if that step is ever used.
                self._collect()
        while len(self._pending) < SLOTS_PER_WORKER * len(self._workers):
            self._pending.append(step + len(self._pending))
            worker, slot = self._place(self._pending[-1])
            worker.send((self._pending[-1], slot))
        return self._collect()

    def _place(self, step: int) -> tuple[_Worker, int]:
        turn, worker = divmod(step, len(self._workers))
        return self._workers[worker], turn % SLOTS_PER_WORKER

    def _collect(self) -> list[np.ndarray]:
        worker, slot = self._place(self._pending.popleft())
        worker.wait()
        return slot_arrays(worker.memory, self._source, slot)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._workers, self._pending = [], deque()


class _Worker:
    def __init__(self, source: BatchSource) -> None:
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        with tempfile.TemporaryFile() as file:
            file.truncate(SLOTS_PER_WORKER * slot_bytes(source))
            self.memory = mmap.mmap(file.fileno(), 0)
            self._process = subprocess.Popen(
                [_interpreter(), "-m", "caffe_layers.data.worker", str(file.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[file.fileno()],
                start_new_session=True,  # Ctrl-C is for the solver, which wants to snapshot first.
                env={**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.stop = weakref.finalize(self, _stop, self._process)

    def send(self, message: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # `wait` reports a dead worker.
            pickle.dump(message, self._requests)
            self._requests.flush()

    def wait(self) -> None:
        try:
            problem = pickle.load(self._replies)
        except EOFError:
            status = self._process.wait()
            raise InputError(f"a loader process died with status {status}; see above") from None
        if problem:
            raise InputError(problem)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with contextlib.suppress(BrokenPipeError), process:
        pass


def _interpreter() -> str:
    """Inside the stock binary, `sys.executable` is merely the first python3 on PATH."""
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    candidates = (os.path.join(prefix, "bin", name) for prefix in (sys.prefix, sys.base_prefix))
    return next(filter(os.path.exists, candidates), sys.executable)
