"""Training on a GPU against an eager PyTorch loop. It needs no outside data, and no other Caffe."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from benchmarks.commands import ENGINE, run
from benchmarks.speed.race import Race
from benchmarks.speed.training import ours, per_step, recipe
from data_prep.synthetic import write_faces
from face_io.lists.list_files import images_under

_CLASSES = 90_000
_BATCH = 256


def _database(folder: Path) -> Path:
    """512 drawn faces, under labels that run up to the number of classes."""
    faces = folder / "faces"
    write_faces(faces, people=64, images_each=8)
    paths, _ = images_under(faces)
    labels = np.linspace(0, _CLASSES - 1, len(paths)).astype(int)
    listed = folder / "list"
    listed.write_text("".join(f"{path} {label}\n" for path, label in zip(paths, labels)))
    run(ENGINE, "convert_imageset", "--shuffle", f"{faces}/", listed, folder / "db")
    return folder / "db"


def measure(race: Race) -> None:
    if race.gpu is None:
        return
    data = _database(race.folder)
    solver = recipe(race, "center", data, "--batch-size", _BATCH)
    # The peer takes our PyTorch, which is known to suit this GPU.
    eager = ["-m", "benchmarks.peers.eager", data, _CLASSES, _BATCH, 60, f"cuda:{race.gpu}"]
    race.run(
        f"A step of Face-ResNet on the GPU, batch {_BATCH}, {_CLASSES:,} classes",
        ours(solver, 200, "-gpu", race.gpu, every=20),
        {"eager PyTorch": lambda _: per_step(run(ENGINE, "python", *eager))},
    )
