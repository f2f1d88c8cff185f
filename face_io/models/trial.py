"""Stock Caffe aborts the process on a net that it cannot build, so another process tries first."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from face_io.digests import digest
from face_io.errors import InputError

_BUILD = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import caffe
caffe.Net(sys.argv[1], int(sys.argv[2]))
"""
# Both are lines of glog's, which is all that an aborted Caffe leaves.
_CREATING = re.compile(r"\] Creating layer (.*)")
_FATAL = re.compile(r"^F\d{4} [^\]]*\] (.*)", re.MULTILINE)

_survived: set[tuple[str, int]] = set()  # The digest and the phase of each net that was tried.


def require_no_abort(path: Path, phase: int, prefix: str = "") -> None:
    """Raise InputError, whose message starts with `prefix`, if building this net would abort.

    Any other failure is left for the real build, which raises it with its own message.
    """
    key = (digest(path), phase)
    if key in _survived:
        return
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    environment = {**os.environ, "GLOG_minloglevel": "0", "PYTHONPATH": search_path}
    trial = subprocess.run(
        [sys.executable, "-c", _BUILD, str(path), str(phase)],
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    fatal = _FATAL.search(trial.stderr)
    if trial.returncode == -signal.SIGABRT and fatal:
        layers = _CREATING.findall(trial.stderr)
        place = f"layer {layers[-1]!r}: " if layers else ""
        raise InputError(f"{prefix}{place}stock Caffe cannot build it: {fatal[1].strip()}")
    _survived.add(key)
