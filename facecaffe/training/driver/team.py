"""Training on several ranks. The first runs as it would alone, and the others step when it does."""

from __future__ import annotations

import enum
import os
import signal
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Sequence

import caffe
from face_io.errors import InputError, Stopped
from face_io.models.extras import as_input_errors, engine_ranks, is_engine
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.driver.stopping import StopRequests


class _Order(enum.IntEnum):
    """What the first rank tells the others."""

    NONE = 0
    NEXT_SOLVER = 1
    STEP = 2
    END = 3


class Team:
    """The ranks that follow this process. This base class has none."""

    size = 1
    lost: tuple[type[Exception], ...] = ()  # The errors which say that another rank is gone.

    def announce_solver(self) -> None:
        """Have the others build the next solver."""

    def share_state(self, solver: Any) -> None:
        """Give them this solver's weights and state."""

    def announce_step(self, momentum: float, stop: StopRequests) -> None:
        """Have them make a step. A signal that one of them has got goes into `stop`."""


class _Followers(Team):
    def __init__(self, size: int) -> None:
        self.size = size
        self.lost = (engine_ranks().RankLost,)
        self.await_an_order = True

    def announce_solver(self) -> None:
        self.await_an_order = False
        _exchange(_Order.NEXT_SOLVER)

    def share_state(self, solver: Any) -> None:
        solver.join_ranks()
        self.await_an_order = True

    def announce_step(self, momentum: float, stop: StopRequests) -> None:
        _, _, number = _exchange(_Order.STEP, momentum)
        if number:
            stop.receive(KeyboardInterrupt() if number == signal.SIGINT else Stopped(int(number)))


def gpu_of_this_rank(first_gpu: int | None) -> int | None:
    """The ranks of one machine take its GPUs in turn."""
    if first_gpu is None or _launched_ranks() == 1:
        return first_gpu
    return first_gpu + int(os.environ.get("LOCAL_RANK", 0))


@contextmanager
def team_for(solvers: Sequence[Path]) -> Iterator[Team]:
    """Only the first rank enters the block. The others follow it, and then exit."""
    size = _launched_ranks()
    if size == 1:
        yield Team()
        return
    if not is_engine():
        raise InputError("only facecaffe's engine trains on several ranks. Start one process.")

    interruption = None
    with as_input_errors(), engine_ranks().joined():
        is_first = caffe.solver_rank() == 0
        if is_first:
            followers = _Followers(size)
            try:
                yield followers
            except KeyboardInterrupt as error:  # The run is saved, so the others end in good order.
                if not followers.await_an_order:
                    raise
                interruption = error
            _exchange(_Order.END)
        else:
            _follow(solvers)
    if interruption:
        raise interruption
    if not is_first:
        raise SystemExit(0)


def _launched_ranks() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def _follow(solvers: Sequence[Path]) -> None:
    remaining = iter(solvers)
    solver: Any = None
    stop = StopRequests()
    try:
        with stop.catching_signals():
            while True:
                order, momentum, _ = _exchange(signal_number=_number_of(stop.received))
                if order == _Order.END:
                    return
                if order == _Order.NEXT_SOLVER:
                    _close(solver)
                    solver = caffe.get_solver(str(next(remaining)))
                    solver.shows_diffs = False
                    solver.join_ranks()
                else:
                    solver.param.momentum = momentum
                    solver.step(1)
    finally:
        _close(solver)


def _close(solver: Any) -> None:
    if solver is not None:
        close_data_layers([solver.net])


def _number_of(reason: BaseException | None) -> int:
    if reason is None:
        return 0
    return reason.signal_number if isinstance(reason, Stopped) else signal.SIGINT


def _exchange(
    order: _Order = _Order.NONE, momentum: float = 0, signal_number: int = 0
) -> list[float]:
    """Each rank gives what it knows, and gets all three."""
    return engine_ranks().highest(order, momentum, signal_number)
