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


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # The peak memory of its largest process.


def real_data() -> Path:
    if "FACECAFFE_DATA" not in os.environ:
        sys.exit("Set FACECAFFE_DATA to the folder that docs/contributing.md describes.")
    return Path(os.environ["FACECAFFE_DATA"]).resolve()


def run(bin_folder: Path, program: str, *arguments: object) -> Finished:
    if not (bin_folder / program).exists():
        sys.exit(f"{bin_folder / program} is missing. Run `make install stock-caffe peers`.")
    # These two pin OpenBLAS to an older processor's kernels, which would slow the peer.
    pins = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in pins}
    environment.update(
        PATH=f"{bin_folder}{os.pathsep}{os.environ['PATH']}", PYTHONPATH=str(CHECKOUT)
    )
    command = [str(bin_folder / program), *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = "".join(process.stdout or ())
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed:\n{output[-3000:]}")
    return Finished(output, time.perf_counter() - start, usage.ru_maxrss / 1000)


def tool(name: str, *arguments: object, bin_folder: Path = ENGINE) -> Finished:
    return run(bin_folder, "python", CHECKOUT / "tools" / f"{name}.py", *arguments)


def figures(name: str, *arguments: object) -> Any:
    """What a tool writes as --json."""
    with tempfile.TemporaryDirectory() as folder:
        tool(name, *arguments, "--json", Path(folder, "out.json"))
        return json.loads(Path(folder, "out.json").read_bytes())


def model_flags(folder: Path) -> list[object]:
    """Name the best weights in a recipe's folder or, if there are none, the last."""
    newest = max(folder.glob("*.caffemodel"), key=lambda path: path.stat().st_mtime)
    weights = next(folder.glob("*_best.caffemodel"), newest)
    return ["--model", folder / "deploy.prototxt", "--weights", weights]
