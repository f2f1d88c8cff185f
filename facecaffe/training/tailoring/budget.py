"""How many steps this machine does in a given time."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import perf_counter

import caffe
from face_io.log import log
from face_io.models.extras import as_input_errors
from facecaffe.training.data_layers import close_data_layers
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.prototxts import SOLVER, prototxts

_UNTIMED_STEPS = 2  # The first ones start the loaders and allocate the memory.
_FEWEST_TIMED_STEPS = 3
_TIMED_SECONDS = 4
_SHARE_FOR_STEPS = 0.95  # The rest is for starting, snapshots and checks.


def steps_in(minutes: float, nets: Nets) -> int:
    """Time a few real steps, in the precision and on the device that Caffe is set to."""
    log.info("Timing a few steps")
    steps = _SHARE_FOR_STEPS * 60 * minutes / _seconds_per_step(nets)
    return max(1, int(steps))


def _seconds_per_step(nets: Nets) -> float:
    # At a rate of 0, weights that are random in place of trained ones cannot blow up.
    settings = replace(nets.settings, base_lr=0, max_iter=2**31 - 1)
    trial = replace(nets, settings=settings, val=None, test_batches=0)
    with tempfile.TemporaryDirectory() as name, as_input_errors():
        folder = Path(name)
        for file, text in prototxts(trial, folder).items():
            (folder / file).write_text(text, "utf-8")
        solver = caffe.get_solver(str(folder / SOLVER))
        try:
            solver.step(_UNTIMED_STEPS)
            times: list[float] = []
            while len(times) < _FEWEST_TIMED_STEPS or sum(times) < _TIMED_SECONDS:
                start = perf_counter()
                solver.step(1)
                float(solver.net.blobs[solver.net.outputs[0]].data.sum())  # A GPU must finish.
                times.append(perf_counter() - start)
        finally:
            close_data_layers([solver.net])
    return median(times)
