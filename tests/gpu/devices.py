"""What a test does with a GPU, whether that is real or the stand-in."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch

import caffe
from caffe import runtime
from tests.gpu import stand_in
from tests.support.caffes import CHECKOUT, ENGINE


class Gpu:
    def available(self):
        """The block may choose GPU 0, and leaves no trace."""
        return runtime.settings_kept()

    def for_subprocesses(self):
        """So may the processes that start in the block."""
        return mock.patch.dict(os.environ, PYTHONPATH=str(CHECKOUT))

    def run(self, program, *args):
        """Return the log of a program that may choose it. A forked process could not start CUDA."""
        with self.for_subprocesses():
            done = subprocess.run(
                [ENGINE.bin / program, *map(str, args)], capture_output=True, text=True, timeout=300
            )
        assert done.returncode == 0, done.stderr
        return done.stderr

    @contextmanager
    def in_use(self, precision="float32"):
        with runtime.settings_kept():
            caffe.set_mode_gpu()
            caffe.set_precision(precision)
            yield

    def work_done(self):
        """A number that grows whenever this process computes on it."""
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    @contextmanager
    def never_waiting(self):
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode("default")


class StandIn(Gpu):
    @contextmanager
    def available(self):
        with runtime.settings_kept(), stand_in.installed():
            yield

    def for_subprocesses(self):
        folders = [Path(__file__).with_name("for_subprocesses"), CHECKOUT]
        return mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(map(str, folders)))

    def work_done(self):
        return len(stand_in.waits)  # No result reaches the host without one.

    @contextmanager
    def never_waiting(self):
        before = len(stand_in.waits)
        yield
        assert stand_in.waits[before:] == [], "the host waits"


def the_gpu():
    return Gpu() if torch.cuda.is_available() else StandIn()
