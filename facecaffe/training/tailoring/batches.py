"""What fitting any recipe to its data involves: image shapes, batch sizes and the rate."""

from __future__ import annotations

import math
from dataclasses import replace

from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.pixels.images import describe_shape
from facecaffe.training.recipes.settings import RecipeSettings, default_settings
from facecaffe.training.tailoring.request import Request


def check_shapes(training: FaceSet, val: FaceSet | None) -> None:
    """Raise unless the images are grey or colour, and of one shape in both sets."""
    if training.shape[0] not in (1, 3):
        raise InputError(
            f"{training.source} holds {describe_shape(training.shape)} images, not grey or colour"
        )
    if val and val.shape != training.shape:
        raise InputError(
            f"{val.source} holds {describe_shape(val.shape)} images, "
            f"but {training.source} {describe_shape(training.shape)}. "
            f"Build both with the same {option('resize')} and {option('gray')}."
        )


def even_batches(images: int, largest_size: int) -> tuple[int, int]:
    """Return the size and the number of test batches that count the fewest images twice."""
    batches = math.ceil(images / largest_size)
    return math.ceil(images / batches), batches


def at_batch_size(settings: RecipeSettings, request: Request, batch_size: int) -> RecipeSettings:
    """Return the settings with this batch size, and with the rate that goes with it.

    The rate falls in step with a batch that is smaller than the recipe's own. It stays under Adam
    and AdaGrad, which the gradients' scale does not affect.
    """
    rate = settings.base_lr
    if settings.solver in ("SGD", "Nesterov"):
        usual_size = default_settings(request.recipe, request.net).batch_size
        rate *= min(1, batch_size / usual_size)
    rounded_rate = float(f"{rate:.3g}")
    return replace(settings, batch_size=batch_size, base_lr=request.lr or rounded_rate)
