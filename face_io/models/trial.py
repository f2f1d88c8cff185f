"""Stock Caffe aborts the process on a bad net or a missing GPU, so another process tries first."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from face_io.calls import option
from face_io.digests import digest
from face_io.errors import InputError

_START = """
import sys
del sys.path[0]  # The working folder, whose caffe.py or random.py must not run.
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import caffe
"""
# Both are lines of glog's, which is all that an aborted Caffe leaves.
_CREATING = re.compile(r"\] Creating layer (.*)")
_FATAL = re.compile(r"^F\d{4} [^\]]*\] (.*)", re.MULTILINE)

_survived: set[tuple[str, ...]] = set()  # What has been tried, and need not be again.


class _Abort(NamedTuple):
    reason: str
    layer: str | None  # The last that Caffe began to build.


def require_buildable(path: Path, phase: int, prefix: str = "") -> None:
    """Raise InputError, whose message starts with `prefix`, if building this net would abort.

    Any other failure is left for the real build, which raises it with its own message.
    """
    abort = _try("caffe.Net(sys.argv[1], int(sys.argv[2]))", str(path), str(phase), digest(path))
    if abort:
        place = f"layer {abort.layer!r}: " if abort.layer else ""
        raise InputError(f"{prefix}{place}stock Caffe cannot build it: {abort.reason}")


def require_gpu(gpu: int) -> None:
    """Raise InputError if this Caffe was built without CUDA, or has no GPU of that number."""
    abort = _try("caffe.set_device(int(sys.argv[1]))", str(gpu))
    if abort:
        raise InputError(f"stock Caffe cannot use {option('gpu', gpu)}: {abort.reason}")


def _try(statement: str, *arguments: str) -> _Abort | None:
    key = (statement, *arguments)
    if key in _survived:
        return None
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    trial = subprocess.run(
        [sys.executable, "-c", _START + statement, *arguments],
        env={**os.environ, "GLOG_minloglevel": "0", "PYTHONPATH": search_path},
        capture_output=True,
        text=True,
        errors="replace",
    )
    fatal = _FATAL.search(trial.stderr)
    if trial.returncode == -signal.SIGABRT and fatal:
        layers = _CREATING.findall(trial.stderr)
        return _Abort(fatal[1].strip(), layers[-1] if layers else None)
    _survived.add(key)
    return None
