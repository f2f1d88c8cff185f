"""`caffe.Timer`: a stopwatch that waits for the GPU."""

from __future__ import annotations

import time

from caffe import glog
from caffe.runtime import settings


class Timer:
    """Measures the time from `start` to `stop`. For example::

    timer = caffe.Timer()
    timer.start()
    net.forward()
    timer.stop()
    print(timer.ms)
    """

    def __init__(self) -> None:
        self._started_at: float | None = None  # This is None while the timer stands still.
        self._seconds: float | None = None

    def start(self) -> None:
        """Start from zero, unless the timer is already running."""
        if self._started_at is None:
            self._started_at = _now()

    def stop(self) -> None:
        """Stop, if the timer is running."""
        if self._started_at is not None:
            self._seconds = _now() - self._started_at
            self._started_at = None

    @property
    def ms(self) -> float:
        """The milliseconds of the last run. Reading this stops the timer."""
        self.stop()
        if self._seconds is None:
            glog.warning("The timer was read before it was ever started.")
            return 0.0
        return 1000 * self._seconds


def _now() -> float:
    if settings.device.startswith("cuda"):
        import torch

        torch.cuda.synchronize(settings.device)
    return time.perf_counter()
