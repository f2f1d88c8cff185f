"""The committed prototxt/ folders. `make prototxt` writes them again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Iterator

from face_io.labels.points import Points
from face_io.labels.sides import other_side
from face_io.labels.tasks import MISSING, Task
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.keypoints import KeypointNets
from facecaffe.training.recipes.multitask import MultiTaskNets, TaskNets
from facecaffe.training.recipes.nets import Nets, Source
from facecaffe.training.recipes.prototxts import prototxts
from facecaffe.training.recipes.settings import IDENTITY_RECIPES, default_settings

CASIA_WEBFACE_CLASSES = 10_572  # As caffe-face counts them.
_DATA, _LABELS = "data/train_lmdb", "data/faces.csv"
KAGGLE_POINTS = (
    *(f"{side}_eye_center" for side in ("left", "right")),
    *(f"{s}_eye_{end}_corner" for s in ("left", "right") for end in ("inner", "outer")),
    *(f"{s}_eyebrow_{end}_end" for s in ("left", "right") for end in ("inner", "outer")),
    *("nose_tip", "mouth_left_corner", "mouth_right_corner"),
    *("mouth_center_top_lip", "mouth_center_bottom_lip"),
)


def _identity_folders() -> Iterator[tuple[str, Nets]]:
    folders = {
        name: (default_settings(name, None), (3, 112, 96), CASIA_WEBFACE_CLASSES)
        for name in IDENTITY_RECIPES
    }
    folders["normface"] = (folders["normface"][0].for_finetuning(), *folders["normface"][1:])
    folders["facenet"] = default_settings("triplet", "nn2"), (3, 224, 224), 0
    folders["deepid2"] = default_settings("deepid2", None), (3, 55, 47), 8192
    for name, (settings, shape, classes) in folders.items():
        negatives = round(settings.negative_share * settings.batch_size)
        source = Source(_DATA, settings.batch_size, settings.images_per_person, negatives)
        yield name, IdentityNets(settings, shape, source, classes=classes)


def _other_folders() -> Iterator[tuple[str, Nets]]:
    def numbered(name: str, count: int, mirror: tuple[int, ...] = ()) -> Task:
        return Task(name, tuple(map(str, range(count))), mirror)

    multi_pie = [
        numbered("pose", 13, tuple(range(12, -1, -1))),
        numbered("illumination", 19, (MISSING,) * 19),
        numbered("expression", 6),
    ]
    thirds = tuple(tuple(range(*ends)) for ends in [(0, 4), (4, 9), (9, 13)])
    for name, groups in [("multitask", ()), ("pose_directed", thirds)]:
        settings = replace(default_settings(name, None), batch_size=4, max_iter=20 * 124_725)
        common = settings, (1, 100, 100), Source(_DATA, 4, labels=_LABELS)
        yield name, MultiTaskNets(*common, classes=200, tasks=multi_pie, pose_groups=groups)

    settings = default_settings("gender", None)
    source = Source(_DATA, settings.batch_size, labels=_LABELS)
    yield "gender", TaskNets(settings, (3, 227, 227), source, tasks=[numbered("gender", 2)])

    settings = replace(default_settings("keypoints", None), mean=(0.0,), scale=1 / 255)
    mirror = tuple(KAGGLE_POINTS.index(other_side(name)) for name in KAGGLE_POINTS)
    source, points = Source("data/train.h5", settings.batch_size), Points(KAGGLE_POINTS, mirror, 0)
    yield "keypoints", KeypointNets(settings, (1, 96, 96), source, points=points)


def published_files() -> dict[Path, str]:
    files = {}
    for name, nets in [*_identity_folders(), *_other_folders()]:
        folder = Path("prototxt", name)
        files.update({folder / file: text for file, text in prototxts(nets, folder).items()})
    return files


if __name__ == "__main__":
    for path, text in published_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
