"""Whole steps of `caffe train`, with data and update."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks.commands import ENGINE, STOCK, Finished, run, tool
from benchmarks.speed.race import Contender, Race, peer
from face_io.lists.list_files import images_under

WARM_UP = 2


def per_step(done: Finished) -> Finished:
    """The run with its median seconds per step, from the log's lines on the learning rate."""
    found = re.findall(r"(\d\d:\d\d:\d\d\.\d+).*Iteration (\d+), lr", done.output)[WARM_UP:]
    times = [datetime.strptime(moment, "%H:%M:%S.%f").timestamp() for moment, _ in found]
    steps = np.diff([int(step) for _, step in found])
    return done._replace(seconds=float(np.median(np.diff(times) / steps)))


def training(
    solver: Path, steps: int, bin_folder: Path, *flags: object, every: int = 1
) -> Contender:
    def contender(out: Path) -> Finished:
        text = re.sub(r"(?m)^(max_iter|display|snapshot):.*", "", solver.read_text())
        out.write_text(f"{text} max_iter: {steps} display: {every} snapshot_after_train: false")
        return per_step(run(bin_folder, "caffe", "train", "-solver", out, *flags))

    return contender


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
    ]:
        title = f"A step of {net_title}, batch {batch}"
        if not race.wants(title):
            continue
        data = database(race, 64 if name == "triplet" else 10_575, size)
        solver = recipe(race, name, data, "--net", net, "--batch-size", batch)
        peers = {"stock": training(solver, 6, STOCK)}
        if net == "resnet":
            peers["eager PyTorch"] = _eager(data, 10_575, batch, 8, "cpu")
        race.run(title, ours(solver, 10), peers)


def _eager(*arguments: object) -> Contender:
    return lambda _: per_step(peer("eager", *arguments))
