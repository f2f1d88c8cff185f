"""One rank's part of `caffe train`, once it has its device."""

from __future__ import annotations

import signal
from argparse import Namespace
from contextlib import ExitStack

from caffe import glog, runtime
from caffe.cli.recording import RecordedSolver
from caffe.errors import as_caffe_errors
from caffe.formats import files
from caffe.proto.caffe_pb2 import SolverParameter
from caffe.solvers.snapshots import prefix_of
from caffe.solvers.solver import SignalEffect, Solver
from facecaffe_files import solver_note
from facecaffe_files.snapshot_writer import SnapshotWriter, writing


def solve(flags: Namespace, param: SolverParameter, weights: list[str]) -> None:
    """Train from -snapshot, from these models, or from the start, with signals as the flags say."""
    is_first_rank = runtime.solver_rank() == 0  # The others need no weights, and write nothing.
    with ExitStack() as stack:
        writer = None
        with as_caffe_errors():
            note = solver_note.parse(files.text_of(flags.solver), flags.solver)
            if is_first_rank and not weights and not flags.snapshot:
                noted = note.starting_weights(flags.solver)
                weights = [noted] if noted else []
            if is_first_rank and (param.snapshot or param.snapshot_after_train):
                writer = stack.enter_context(writing(prefix_of(param), glog.notice))
        solver = RecordedSolver(flags.solver, param)
        solver.shows_diffs = False
        if note.final_momentum is not None:
            _follow_momentum(solver, note.final_momentum)
        if is_first_rank:
            _load(solver, flags.snapshot, weights)
        if writer:
            _tell_start(writer, solver, flags.snapshot, weights)
            stack.enter_context(solver.recording(writer, flags, weights, note.final_momentum))
        _run(solver, flags)
    glog.info("Optimization Done.")


def _run(solver: Solver, flags: Namespace) -> None:
    if runtime.solver_count() > 1:
        glog.info(f"Training on {runtime.solver_count()} ranks, each with its own batch")
        solver.join_ranks()
    _on_signal(signal.SIGINT, flags.sigint_effect, solver)
    _on_signal(signal.SIGHUP, flags.sighup_effect, solver)
    _on_signal(signal.SIGTERM, "stop", solver)
    glog.info("Starting Optimization")
    solver.solve()


def _follow_momentum(solver: Solver, final: float) -> None:
    """Have the momentum move towards `final` as the solver goes on."""
    with as_caffe_errors():
        schedule = solver_note.MomentumSchedule(solver.param, final, solver.path)
    glog.info(f"The momentum goes from {solver.param.momentum:g} towards {final:g}")

    def set_momentum() -> None:
        solver.param.momentum = schedule.at(solver.iter)

    solver.add_callback(set_momentum, lambda: None)


def _load(solver: Solver, state: str | None, weights: list[str]) -> None:
    if state:
        glog.info(f"Resuming from {state}")
        solver.restore(state)
    for path in weights:
        glog.info(f"Finetuning from {path}")
        for net in [solver.net, *solver.test_nets]:
            net.copy_from(path)


def _tell_start(
    writer: SnapshotWriter, solver: Solver, state: str | None, weights: list[str]
) -> None:
    """Tell the writer how the run starts, so that it knows which files are of an earlier run."""
    with as_caffe_errors():
        if state and solver.restored_weights:
            writer.resume(state, [solver.restored_weights])
        else:
            writer.start_afresh(weights)


def _on_signal(number: int, effect: SignalEffect, solver: Solver) -> None:
    signal.signal(number, lambda *_: solver.requests.append(effect))
