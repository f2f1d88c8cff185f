"""Run commands and Python functions on either Caffe."""

from __future__ import annotations

import io
import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support import warm

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Caffe:
    """An environment whose `bin` folder holds `caffe` and `python`."""

    name: str
    bin: Path

    @property
    def env(self):
        path = f"{self.bin}{os.pathsep}{os.environ['PATH']}"
        return {**os.environ, "PATH": path, "PYTHONPATH": str(CHECKOUT)}

    def run(self, program, *args, check=True, cwd=None):
        """Run a program of this environment, such as caffe, python or convert_imageset."""
        command = [str(self.bin / program), *map(str, args)]
        script = command[program == "python" :]
        if self is ENGINE and script[0].endswith(("/caffe", ".py")):
            done = warm.run(script, self.env, cwd)
        else:
            done = subprocess.run(
                command, env=self.env, cwd=cwd, capture_output=True, text=True, timeout=600
            )
        ending = f"status {done.returncode}\n{done.stdout}{done.stderr[-4000:]}\n{command}"
        assert not check or done.returncode == 0, ending
        return done

    def tool(self, name, *args, **options):
        return self.run("python", CHECKOUT / "tools" / f"{name}.py", *args, **options)

    def start(self, program, *args, **options):
        """A process of its own, to be signalled or limited."""
        command = [str(self.bin / program), *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=self.env, **pipes, **options)

    def call(self, function, *args):
        """function(*args) on this Caffe. The function must live in a module of tests.support."""
        if self is ENGINE:
            return function(*args)
        with tempfile.TemporaryDirectory() as folder:
            message = Path(folder, "message")
            _save(message, (function, args))
            self.run("python", "-c", f"import {__name__} as m; m._answer({str(message)!r})")
            return pickle.loads(message.read_bytes())


ENGINE = Caffe("engine", Path(sys.executable).parent)
STOCK = Caffe("stock", Path(os.environ.get("FACECAFFE_STOCK", CHECKOUT / ".stock-caffe"), "bin"))


def _answer(path):
    os.environ["GLOG_minloglevel"] = "2"  # noqa: SIM112
    function, args = pickle.loads(Path(path).read_bytes())
    _save(path, function(*args))


def _from_npy(content):
    return np.load(io.BytesIO(content))[()]


class _Pickler(pickle.Pickler):
    """NumPy 1.24 cannot read NumPy 2's pickles, but both read .npy."""

    def reducer_override(self, value):
        if not isinstance(value, (np.ndarray, np.generic)):
            return NotImplemented
        content = io.BytesIO()
        np.save(content, value)
        return _from_npy, (content.getvalue(),)


def _save(path, value):
    with open(path, "wb") as file:
        _Pickler(file, protocol=4).dump(value)
