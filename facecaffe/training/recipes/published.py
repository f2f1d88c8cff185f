"""The committed prototxt/ folders. `make prototxt` writes them again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from face_io.labels.points import Points
from face_io.labels.sides import other_side
from face_io.labels.tasks import MISSING, Task
from face_io.pixels.images import Shape
from facecaffe.training.recipes.identity import IdentityNets
from facecaffe.training.recipes.keypoints import KeypointNets
from facecaffe.training.recipes.multitask import MultiTaskNets, TaskNets
from facecaffe.training.recipes.nets import Feed, Nets
from facecaffe.training.recipes.prototxts import prototxts
from facecaffe.training.recipes.settings import RecipeSettings, default_settings

KAGGLE_POINTS = (
    "left_eye_center",
    "right_eye_center",
    "left_eye_inner_corner",
    "left_eye_outer_corner",
    "right_eye_inner_corner",
    "right_eye_outer_corner",
    "left_eyebrow_inner_end",
    "left_eyebrow_outer_end",
    "right_eyebrow_inner_end",
    "right_eyebrow_outer_end",
    "nose_tip",
    "mouth_left_corner",
    "mouth_right_corner",
    "mouth_center_top_lip",
    "mouth_center_bottom_lip",
)
_CASIA_WEBFACE_PEOPLE = 10_572  # This is how caffe-face counts them.
_MULTI_PIE_POSE_GROUPS = ((0, 1, 2, 3), (4, 5, 6, 7, 8), (9, 10, 11, 12))
_DATA = "data/train_lmdb"
_LABELS = "data/faces.csv"


def published_files() -> dict[Path, str]:
    """Return the text of every committed file, by its path from the root of the checkout."""
    files = {}
    for name, nets in _nets_by_folder().items():
        folder = Path("prototxt", name)
        for file, text in prototxts(nets, folder).items():
            files[folder / file] = text
    return files


def _nets_by_folder() -> dict[str, Nets]:
    folders: dict[str, Nets] = {}
    for recipe in ("softmax", "center", "triplet", "cosface", "arcface", "sphereface"):
        folders[recipe] = _identity(default_settings(recipe))
    # NormFace fine-tunes, at a hundredth of the rate for all but the new classifier.
    normface = replace(default_settings("normface"), base_lr=0.001, classifier_lr_mult=100)
    folders["normface"] = _identity(normface)
    folders["facenet"] = _identity(default_settings("triplet", "nn2"), (3, 224, 224), people=0)
    folders["deepid2"] = _identity(default_settings("deepid2"), (3, 55, 47), people=8192)
    folders["multitask"] = _multi_pie("multitask", pose_groups=())
    folders["pose_directed"] = _multi_pie("pose_directed", _MULTI_PIE_POSE_GROUPS)
    folders["gender"] = _gender()
    folders["keypoints"] = _kaggle_keypoints()
    return folders


def _identity(
    settings: RecipeSettings, shape: Shape = (3, 112, 96), people: int = _CASIA_WEBFACE_PEOPLE
) -> Nets:
    negatives = round(settings.negative_share * settings.batch_size)
    feed = Feed(_DATA, settings.batch_size, settings.images_per_person, negatives)
    return IdentityNets(settings, shape, feed, classes=people)


def _multi_pie(recipe: str, pose_groups: tuple[tuple[int, ...], ...]) -> Nets:
    tasks = [
        _numbered_task("pose", 13, mirror=tuple(reversed(range(13)))),
        _numbered_task("illumination", 19, mirror=(MISSING,) * 19),
        _numbered_task("expression", 6),
    ]
    settings = replace(default_settings(recipe), batch_size=4, max_iter=20 * 124_725)
    feed = Feed(_DATA, settings.batch_size, labels=_LABELS)
    return MultiTaskNets(
        settings, (1, 100, 100), feed, classes=200, tasks=tasks, pose_groups=pose_groups
    )


def _gender() -> Nets:
    settings = default_settings("gender")
    feed = Feed(_DATA, settings.batch_size, labels=_LABELS)
    return TaskNets(settings, (3, 227, 227), feed, tasks=[_numbered_task("gender", 2)])


def _kaggle_keypoints() -> Nets:
    settings = replace(default_settings("keypoints"), mean=(0.0,), scale=1 / 255)
    mirror = tuple(KAGGLE_POINTS.index(other_side(name)) for name in KAGGLE_POINTS)
    points = Points(KAGGLE_POINTS, mirror, origin=0)
    feed = Feed("data/train.h5", settings.batch_size)
    return KeypointNets(settings, (1, 96, 96), feed, points=points)


def _numbered_task(name: str, classes: int, mirror: tuple[int, ...] = ()) -> Task:
    return Task(name, tuple(str(label) for label in range(classes)), mirror)


if __name__ == "__main__":
    for path, text in published_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
