"""Runs a script in a fork of a process that has imported PyTorch, which saves a second."""

import faulthandler
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    [
        "torch",
        "caffe.solvers",
        "facecaffe.recognition.extraction",
        "facecaffe.recognition.runtimes.compiling",
        "matplotlib.figure",
        "sklearn",
        __name__,
    ]
)


def run(words, env, cwd):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("out", "err")]
        child = _SERVER.Process(target=_become, args=(words, env, cwd or os.getcwd(), streams))
        child.start()
        child.join(600)
        child.kill()
        texts = (path.read_text(errors="replace") for path in streams)
        return subprocess.CompletedProcess(words, child.exitcode, *texts)


def _become(words, env, cwd, streams):
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    faulthandler.enable(2)  # A crash in native code would otherwise leave no word.
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv, sys.path[:0] = words, [os.path.dirname(words[0]), *env["PYTHONPATH"].split(":")]
    runpy.run_path(words[0], run_name="__main__")
