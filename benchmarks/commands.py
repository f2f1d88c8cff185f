"""Running the real commands of either Caffe."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
ENGINE = Path(sys.executable).parent
STOCK = Path(os.environ.get("FACECAFFE_STOCK", CHECKOUT / ".stock-caffe"), "bin")

# The first two pin OpenBLAS to an older processor's kernels, which would slow the peer. The last
# has a checkout compiled anew in every run, where pip compiles what it installs once.
_HINDRANCES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # The peak memory of its largest process.


class Model(NamedTuple):
    deploy: Path
    weights: Path

    @property
    def flags(self) -> list[object]:
        return ["--model", self.deploy, "--weights", self.weights]


def real_data() -> Path:
    if "FACECAFFE_DATA" not in os.environ:
        sys.exit("Set FACECAFFE_DATA to the folder that docs/contributing.md describes.")
    return Path(os.environ["FACECAFFE_DATA"]).resolve()


def mobilefacenet() -> Model:
    folder = real_data() / "models/mobilefacenet"
    return Model(folder / "deploy.prototxt", folder / "mobilefacenet.caffemodel")


def trained_in(folder: Path) -> Model:
    """The model in a recipe's folder, with its best weights or, if there are none, its last."""
    newest = max(folder.glob("*.caffemodel"), key=lambda path: path.stat().st_mtime)
    weights = next(folder.glob("*_best.caffemodel"), newest)
    return Model(folder / "deploy.prototxt", weights)


def run(bin_folder: Path, program: str, *arguments: object) -> Finished:
    """Run a program of the environment whose programs are in `bin_folder`."""
    if not (bin_folder / program).exists():
        sys.exit(f"{bin_folder / program} is missing. Run `make install stock-caffe peers`.")
    environment = {name: value for name, value in os.environ.items() if name not in _HINDRANCES}
    environment["PATH"] = f"{bin_folder}{os.pathsep}{os.environ['PATH']}"
    environment["PYTHONPATH"] = str(CHECKOUT)
    command = [str(bin_folder / program), *map(str, arguments)]

    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = "".join(process.stdout or ())
        _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start

    if process.returncode:
        sys.exit(f"{command} failed:\n{output[-3000:]}")
    return Finished(output, seconds, usage.ru_maxrss / 1000)


def tool(name: str, *words: object, bin_folder: Path = ENGINE, **options: object) -> Finished:
    """Run one of our commands. Flags among `words` come last on its line, and so override."""
    script = CHECKOUT / "tools" / f"{name}.py"
    positional = []
    for word in words:
        if str(word).startswith("--"):
            break
        positional.append(word)
    flags = [*as_flags(**options), *words[len(positional) :]]
    return run(bin_folder, "python", script, *positional, *flags)


def as_flags(**options: object) -> list[object]:
    """`max_iter=5, force=True, val=None` becomes `--max-iter 5 --force`."""
    words: list[object] = []
    for name, value in options.items():
        if value is None:
            continue
        words.append("--" + name.replace("_", "-"))
        if isinstance(value, list):
            words += value
        elif value is not True:
            words.append(value)
    return words


def figures(name: str, *words: object, **options: Any) -> Any:
    """What a command writes as --json."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "out.json")
        tool(name, *words, json=file, **options)
        return json.loads(file.read_bytes())


def caffe_train(folder: Path, precision: str) -> Finished:
    """Train the recipe in `folder` with the engine's command."""
    solver = folder / "solver.prototxt"
    return run(ENGINE, "caffe", "train", "-solver", solver, "-precision", precision)
