"""make_root: a folder with the paths of a built Caffe, which all lead to this installation."""

from __future__ import annotations

import os
import shlex
import site
import sys
import zlib
from pathlib import Path

import caffe
from caffe import glog
from caffe.cli.gflags import Parser
from caffe.errors import CaffeError
from caffe.formats import files

_PACKAGE = Path(caffe.__file__).resolve().parent
_LAUNCHER = _PACKAGE.parent / "caffe_launcher/__main__.py"

_TOOLS = (
    "caffe",
    "compute_image_mean",
    "convert_imageset",
    "extract_features",
    "upgrade_net_proto_binary",
    "upgrade_net_proto_text",
    "upgrade_solver_proto_text",
)
# Make builds into .build_release and copies to distribute, and CMake installs in build/install.
_TOOL_FOLDERS = ("build/tools", ".build_release/tools", "build/install/bin", "distribute/bin")
_PYTHON_FOLDERS = ("python", "build/install/python", "distribute/python")
_EXAMPLES = {
    "convert_mnist_data": "build/examples/mnist",
    "convert_cifar_data": "build/examples/cifar10",
}

_SHELL_SCRIPT = """#!/bin/sh
unset PYTHONHOME
export PYTHONPATH={python_folder}"${{PYTHONPATH:+:$PYTHONPATH}}"
exec {command} "$@"
"""

# The two Python files are valid in any Python, so that each can say or do the right thing.
_PYTHON_SCRIPT = """#!/usr/bin/env python3
import os
import sys

if __name__ == "__main__":
    os.execv({caffe!a}, ["caffe", {program!a}] + sys.argv[1:])
sys.path.insert(0, {python_folder!a})
from caffe.cli.programs.{module} import *
"""
_PACKAGE_INIT = '''"""Leads `import caffe` to the Caffe that facecaffe has installed."""
import site
import sys

if sys.version_info[:2] != {version!a}:
    raise ImportError("This Caffe needs another Python. Run the script with " + {python!a})
if sys.prefix != {prefix!a}:
    for folder in {site_folders!a}:
        site.addsitedir(folder)

from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location("caffe", {init!a})
sys.modules["caffe"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["caffe"])
'''


def make_root(words: list[str]) -> None:
    """Lay out a folder that old scripts can use as $CAFFE_ROOT, with build/tools and python.

    The folder may hold other files. Only those that this command wrote are ever replaced.
    """
    parser = Parser("caffe make_root", "FOLDER", make_root.__doc__)
    parser.add_argument("folder")
    root = Path(parser.start(words).folder).absolute()
    needed = _needed_files(root)
    extras = _extra_files(root)
    try:
        foreign = [name for name in {**needed, **extras} if _is_foreign(root / name)]
        in_the_way = [name for name in foreign if name in needed]
        if in_the_way:
            raise CaffeError(
                f"{root} has files that this command did not write, or that were edited since: "
                f"{', '.join(in_the_way)}. Move them away, or choose another folder."
            )
        for name, text in {**needed, **extras}.items():
            if name in foreign:
                glog.notice(f"Keeping your own {root / name}")
            else:
                _write(root / name, text)
    except OSError as error:
        raise CaffeError(f"cannot lay out {root}: {error}") from None
    sys.stdout.buffer.write(os.fsencode(f"export CAFFE_ROOT={shlex.quote(str(root))}\n"))


def _needed_files(root: Path) -> dict[str, str]:
    """Return the files in whose place another would make scripts run another Caffe."""
    places = [(name, folder) for name in _TOOLS for folder in _TOOL_FOLDERS]
    texts = {
        f"{folder}/{name}{ending}": _shell_script(root, name)
        for name, folder in [*places, *_EXAMPLES.items()]
        for ending in ("", ".bin")
    }
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    package_init = _PACKAGE_INIT.format(
        version=tuple(sys.version_info[:2]),
        python=sys.executable,
        prefix=sys.prefix,
        site_folders=[*user_site, *site.getsitepackages()],
        init=str(_PACKAGE / "__init__.py"),
    )
    return texts | {f"{folder}/caffe/__init__.py": package_init for folder in _PYTHON_FOLDERS}


def _extra_files(root: Path) -> dict[str, str]:
    """Return the files for which those of a checkout of Caffe would do as well."""
    plot = _python_script(root, "plot_training_log", "logs")
    return {
        "python/caffe/proto/caffe_pb2.py": "from caffe.proto.caffe_pb2 import *\n",
        "python/classify.py": _python_script(root, "classify", "classifying"),
        "python/draw_net.py": _python_script(root, "draw_net", "drawing"),
        "src/caffe/proto/caffe.proto": (_PACKAGE / "proto/caffe.proto").read_text("utf-8"),
        "tools/extra/extract_seconds.py": _python_script(root, "log_to_seconds", "logs"),
        "tools/extra/parse_log.py": _python_script(root, "log_to_csv", "logs"),
        "tools/extra/parse_log.sh": _shell_script(root, "log_to_tables"),
        "tools/extra/plot_training_log.py": plot,
        "tools/extra/plot_training_log.py.example": plot,
    }


def _shell_script(root: Path, program: str) -> str:
    command = [sys.executable, str(_LAUNCHER)]
    if program != "caffe":
        command.append(program)
    python_folder = shlex.quote(str(root / "python"))
    return _SHELL_SCRIPT.format(python_folder=python_folder, command=shlex.join(command))


def _python_script(root: Path, program: str, module: str) -> str:
    """Return a script that runs the program, and that gives the module's names if imported."""
    return _PYTHON_SCRIPT.format(
        caffe=str(root / "build/tools/caffe"),
        program=program,
        python_folder=str(root / "python"),
        module=module,
    )


def _last_line(path: Path, content: bytes) -> bytes:
    """Return the line by which a file is known to be ours and unedited. The launcher reads it."""
    comment = "//" if path.suffix == ".proto" else "#"
    return f"{comment} Written by `caffe make_root`, checksum {zlib.crc32(content):08x}\n".encode()


def _is_foreign(path: Path) -> bool:
    if path.is_symlink() or path.is_dir():
        return True
    if not path.exists():
        return False
    lines = path.read_bytes().splitlines(keepends=True)
    return lines[-1:] != [_last_line(path, b"".join(lines[:-1]))]


def _write(path: Path, text: str) -> None:
    content = os.fsencode(text)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.completed(path) as partial:
        partial.touch(0o777 if text.startswith("#!") else 0o666)
        partial.write_bytes(content + _last_line(path, content))
