"""The committed prototxt/ folders. `python -m face_train.published` writes them again."""

from __future__ import annotations

from pathlib import Path

from face_train.prototxts import prototxts
from face_train.recipes import Nets, Source
from face_train.settings import RECIPES, default_settings

CASIA_WEBFACE_CLASSES = 10_572  # As caffe-face counts them.


def published_files() -> dict[Path, str]:
    files = {}
    for recipe in RECIPES:
        settings, folder = default_settings(recipe, "resnet"), Path("prototxt", recipe)
        source = Source("data/train_lmdb", settings.batch_size, settings.images_per_person)
        nets = Nets(settings, (3, 112, 96), CASIA_WEBFACE_CLASSES, source)
        files.update({folder / name: text for name, text in prototxts(nets, folder).items()})
    return files


if __name__ == "__main__":
    for path, text in published_files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
