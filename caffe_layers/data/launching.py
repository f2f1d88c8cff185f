"""What a loader process needs, to run the same code as its parent."""

from __future__ import annotations

import importlib.util
import os
import sys
import sysconfig
from pathlib import Path

_OUR_PACKAGES = ("caffe", "caffe_layers", "face_io", "facecaffe_files")


def command() -> list[str]:
    """The interpreter and the worker's file.

    With `python -m`, the current folder would lead the search path, and a random.py there would
    take the place of Python's own.
    """
    return [_interpreter(), os.path.abspath(Path(__file__).with_name("worker.py"))]


def environment() -> dict[str, str]:
    """Our environment, adjusted for a process that reads images on one thread."""
    variables = dict(os.environ)
    variables.pop("PYTHONPATH", None)  # `search_path` has its folders, in a safer order.
    variables["OPENBLAS_NUM_THREADS"] = "1"
    variables.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # face_io/h5.py looks for itself.
    return variables


def search_path() -> list[str]:
    """Our `sys.path`, with the standard library first and the current folder last.

    We may have imported a module before the user's file of the same name came into reach. The
    worker imports everything afresh, and must not take that file.
    """
    standard = os.path.realpath(sysconfig.get_path("stdlib"))
    standard_folders = (standard, os.path.join(standard, "lib-dynload"))
    current_folder = os.path.realpath(os.curdir)

    def rank(folder: str) -> int:
        if folder in standard_folders:
            return 0
        return 2 if folder == current_folder else 1

    return sorted((os.path.realpath(entry) for entry in sys.path), key=rank)


def package_folders() -> dict[str, str]:
    """The folder in which we found each of our packages, which need not be on `sys.path` now."""
    folders = {}
    for name in _OUR_PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            folders[name] = str(Path(os.path.abspath(spec.origin)).parents[1])
    return folders


def _interpreter() -> str:
    """Inside the stock binary, `sys.executable` is merely the first python3 on PATH."""
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for prefix in (sys.prefix, sys.base_prefix):
        candidate = os.path.join(prefix, "bin", name)
        if os.path.exists(candidate):
            return candidate
    return sys.executable
