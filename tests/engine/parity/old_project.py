"""What the project in tests/engine/old_project leaves behind, on either Caffe."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import caffe
from caffe.proto import caffe_pb2
from tests.engine.parity.commands import messages
from tests.engine.parity.programs import records_in, run_program
from tests.engine.parity.suite import CommandSuite
from tests.support.caffes import ENGINE, Caffe
from tests.support.checks import saved_weights

SOURCES = Path(__file__).parents[1] / "old_project"


def _write_data(folder: Path) -> None:
    """Write noisy images, every other one with a bright mouth, and a model to start from."""
    random = np.random.RandomState(0)
    (folder / "images").mkdir(parents=True)
    lines = []
    for number in range(16):
        image = random.randint(0, 200, (24, 24, 3), np.uint8)
        image[16:20, 6:18] += np.uint8(55 * (number % 2))
        cv2.imwrite(str(folder / f"images/{number}.png"), image)
        lines.append(f"{number}.png {number % 2}\n")
    (folder / "train.txt").write_text("".join(lines[:10]))
    (folder / "val.txt").write_text("".join(lines[10:]))
    model = caffe_pb2.NetParameter()
    blobs = [
        caffe.io.array_to_blobproto(random.randn(*shape) / 3) for shape in [(4, 3, 3, 3), (4,)]
    ]
    model.layer.add(name="conv1", blobs=blobs)
    (folder / "pretrained.caffemodel").write_bytes(model.SerializeToString())


def _lay_out_root(one: Caffe, root: Path) -> None:
    if one is ENGINE:
        run_program(ENGINE, "make_root", root)
        return
    (root / "build/tools").mkdir(parents=True)
    for name in ("caffe", "convert_imageset", "compute_image_mean", "extract_features"):
        for ending in ("", ".bin"):
            (root / f"build/tools/{name}{ending}").symlink_to(one.bin / name)
    (root / "build/tools/upgrade_net_proto_text").symlink_to(one.bin / "upgrade_net_proto_text")


def _training(log: Path) -> dict[str, Any]:
    # Where stock Caffe writes these lines depends on how its threads are timed.
    text = re.sub(r".*(Restarting data prefetching|Waiting for data).*\n", "", log.read_text())
    return messages(text, "Solving")


def run_project(one: Caffe) -> dict[str, Any]:
    """Run the project from start to end, with nothing but CAFFE_ROOT and PATH to tell the Caffe."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(SOURCES, Path(name, "smiles")))
        root = Path(name, "caffe")
        _write_data(folder / "data")
        _lay_out_root(one, root)
        environment = {**one.env, "CAFFE_ROOT": str(root), "PYTHONPATH": ""}
        done = subprocess.run(
            ["sh", "run_all.sh"], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return {
            "log": _training(folder / "train.log"),
            "log file": _training(folder / "logs/caffe.INFO"),
            "deploy": (folder / "models/deploy.prototxt").read_text(),
            "weights": saved_weights(folder / "snapshots/smiles_iter_8.caffemodel"),
            "features": records_in(folder / "features"),
            "predictions": np.loadtxt(folder / "predictions.txt"),
        }


OLD_PROJECT = CommandSuite("old_project", run_project, {"smiles": []})
