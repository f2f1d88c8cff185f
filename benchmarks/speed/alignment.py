"""align_faces beside facenet-pytorch's MTCNN: the same three nets, sizes and thresholds."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import real_data, tool
from benchmarks.speed.race import Race, peer


def _race(race: Race, photos: Path, count: int, models: Path) -> None:
    race.run(
        f"{count:,} photos of 250x250",
        {"align_faces": lambda out: tool("align_faces", photos, out, "--mtcnn", models)},
        {"facenet-pytorch": lambda out: peer("align", photos, out)},
    )


def measure(race: Race) -> None:
    models = race.folder / "mtcnn"
    models.mkdir()
    for file in (real_data() / "models/mtcnn").glob("det[123].*"):  # The peer has no L-Net.
        (models / file.name).symlink_to(file)
    few = race.lfw_faces(10, "original_fold1")
    tool("align_faces", few, race.folder / "warming", "--mtcnn", models)  # This fills the cache.
    for count in 10, 1500:
        _race(race, race.lfw_faces(count, "original_fold1"), count, models)
