"""The committed prototxt/ folders. `make prototxt` writes them again."""

from __future__ import annotations

from pathlib import Path

from face_train.recipes.nets import Nets, Source
from face_train.recipes.prototxts import prototxts
from face_train.recipes.settings import RECIPES, default_settings

CASIA_WEBFACE_CLASSES = 10_572  # As caffe-face counts them.


def published_files() -> dict[Path, str]:
    folders = {
        name: (default_settings(name, None), (3, 112, 96), CASIA_WEBFACE_CLASSES)
        for name in RECIPES
    }
    folders["normface"] = (folders["normface"][0].for_finetuning(), *folders["normface"][1:])
    folders["facenet"] = default_settings("triplet", "nn2"), (3, 224, 224), 0
    folders["deepid2"] = default_settings("deepid2", None), (3, 55, 47), 8192
    files = {}
    for name, (settings, shape, classes) in folders.items():
        negatives = round(settings.negative_share * settings.batch_size)
        source = Source(
            "data/train_lmdb", settings.batch_size, settings.images_per_person, negatives
        )
        folder = Path("prototxt", name)
        texts = prototxts(Nets(settings, shape, classes, source), folder)
        files.update({folder / file: text for file, text in texts.items()})
    return files


if __name__ == "__main__":
    for path, text in published_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
