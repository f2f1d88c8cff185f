"""Whole steps of `caffe train`, with data and update."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks.commands import ENGINE, STOCK, Finished, run, tool
from benchmarks.speed.race import Contender, Race, peer
from face_io.lists.list_files import images_under
from face_io.pixels.opencv import keeping_variable

WARM_UP = 2
_STEPPING = """
import sys, caffe
solver = caffe.get_solver(sys.argv[1])
while solver.iter < solver.param.max_iter:
    solver.step(1)
"""


def per_step(done: Finished) -> Finished:
    """The run with its median seconds per step, from the log's lines on the learning rate."""
    found = re.findall(r"(\d\d:\d\d:\d\d\.\d+).*Iteration (\d+), lr", done.output)[WARM_UP:]
    times = [datetime.strptime(moment, "%H:%M:%S.%f").timestamp() for moment, _ in found]
    steps = np.diff([int(step) for _, step in found])
    return done._replace(seconds=float(np.median(np.diff(times) / steps)))


def _short_solver(solver: Path, steps: int, every: int, out: Path) -> Path:
    text = re.sub(r"(?m)^(max_iter|display|snapshot|snapshot_prefix):.*", "", solver.read_text())
    text += f'max_iter: {steps} display: {every} snapshot_prefix: "{out}" '
    out.write_text(f"{text} snapshot_after_train: false")
    return out


def training(
    solver: Path, steps: int, bin_folder: Path, *flags: object, every: int = 1
) -> Contender:
    def contender(out: Path) -> Finished:
        short = _short_solver(solver, steps, every, out)
        return per_step(run(bin_folder, "caffe", "train", "-solver", short, *flags))

    return contender


def _other_interfaces(solver: Path, steps: int) -> dict[str, Contender]:
    def stepping(out: Path) -> Finished:
        short = _short_solver(solver, steps, 1, out)
        return per_step(run(ENGINE, "python", "-c", _STEPPING, short))

    def command(out: Path) -> Finished:
        short = _short_solver(solver, steps, 1, out)
        with keeping_variable("GLOG_minloglevel", "0"):
            return per_step(tool("train", solver=short))

    return {"solver.step(1)": stepping, "facecaffe train": command}


def database(race: Race, classes: int, size: str = "112x96") -> Path:
    """512 real faces under labels that run up to `classes`, which build_lmdb would renumber."""
    faces = race.lfw_faces(512)
    out = race.folder / f"db{classes}_{size}"
    if not out.exists():
        labels = np.linspace(0, classes - 1, 512).astype(int)
        listed = race.folder / "list"
        paths = images_under(faces)[0]
        listed.write_text("".join(f"{path} {label}\n" for path, label in zip(paths, labels)))
        height, width = size.split("x")
        resize = ["--resize_height", height, "--resize_width", width]
        run(STOCK, "convert_imageset", "--shuffle", *resize, f"{faces}/", listed, out)
    return out


def recipe(race: Race, name: str, data: Path, *flags: object) -> Path:
    out = race.folder / "_".join(map(str, [name, data.name, *flags]))
    tool("make_prototxt", name, "--data", data, "--out", out, "--lr", 0.001, "--force", *flags)
    return out / "solver.prototxt"


def ours(solver: Path, steps: int, *flags: object, every: int = 1) -> dict[str, Contender]:
    return {
        name: training(solver, steps, ENGINE, "-precision", name, *flags, every=every)
        for name in ("float32", "bf16")
    }


def measure(race: Race) -> None:
    for net_title, name, net, size, batch in [
        ("Face-ResNet", "center", "resnet", "112x96", 32),
        ("MobileFaceNet", "center", "mobilefacenet", "112x96", 32),
        ("AlexNet", "softmax", "alexnet", "227x227", 32),
        ("NN2", "triplet", "nn2", "224x224", 16),
        ("CASIA's net", "softmax", "casia", "100x100", 32),
    ]:
        title = f"A step of {net_title}, batch {batch}"
        if not race.wants(title):
            continue
        data = database(race, 64 if name == "triplet" else 10_575, size)
        solver = recipe(race, name, data, "--net", net, "--batch-size", batch)
        peers = {"stock": training(solver, 6, STOCK)}
        if net == "resnet":
            peers["eager PyTorch"] = _timed("eager", data, 10_575, batch, 8, "cpu")
        contenders = ours(solver, 10)
        if net == "mobilefacenet":
            contenders.update(_other_interfaces(solver, 10))
        race.run(title, contenders, peers)
    _against_a_loop(race)


def _against_a_loop(race: Race) -> None:
    """The small net with its data layer and jitter, against a loop that has its data in memory."""
    classes, batch, steps = 8_638, 128, 50
    for size in "56x48", "112x96":
        title = f"A step of the small net, batch {batch}, on faces of {size}"
        if not race.wants(title):
            continue
        flags = ["--net", "small", "--batch-size", batch, "--jitter"]
        solver = recipe(race, "cosface", database(race, classes, size), *flags)
        peers = {
            f"loop, {precision}": _timed("small", size, classes, batch, steps, precision)
            for precision in ("float32", "bf16")
        }
        race.run(title, ours(solver, steps), peers)


def _timed(program: str, *arguments: object) -> Contender:
    return lambda _: per_step(peer(program, *arguments))
