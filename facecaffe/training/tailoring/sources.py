"""What fitting any recipe to its data involves: image shapes, batch sizes and the rate."""

from __future__ import annotations

import math
from dataclasses import replace

from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.pixels.images import describe_shape
from facecaffe.training.recipes.settings import Settings, default_settings
from facecaffe.training.tailoring.request import Request


def check_shapes(training: FaceSet, val: FaceSet | None) -> None:
    if training.shape[0] not in (1, 3):
        raise InputError(
            f"{training.source} holds {describe_shape(training.shape)} images, not grey or colour"
        )
    if val and val.shape != training.shape:
        raise InputError(
            f"{val.source} holds {describe_shape(val.shape)} images, but {training.source} "
            f"{describe_shape(training.shape)}. Build both with the same --resize and --gray."
        )


def even_batches(images: int, most: int) -> tuple[int, int]:
    """The size and number of test batches that count as few images as possible twice."""
    batches = math.ceil(images / most)
    return math.ceil(images / batches), batches


def at_batch_size(settings: Settings, request: Request, batch_size: int) -> Settings:
    """The rate falls in step with a smaller batch, unless no scale affects the solver."""
    usual = default_settings(request.recipe, request.net).batch_size
    share = min(1, batch_size / usual) if settings.solver in ("SGD", "Nesterov") else 1
    rate = request.lr or float(f"{settings.base_lr * share:.3g}")
    return replace(settings, batch_size=batch_size, base_lr=rate)
