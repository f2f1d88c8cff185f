"""The settings that follow from the data. Every such rule is here, and an option overrides each.

docs/recipes.md gives the rules in words, and docs/accuracy.md what they reach.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facecaffe.training.recipes.settings import (
    IDENTITY_RECIPES,
    MARGIN_RECIPES,
    RecipeSettings,
    default_settings,
)
from facecaffe.training.tailoring.request import Request

_USUAL_PEOPLE = 10_000  # The papers' settings, and the small net's, are for about so many.
_FEWEST_STEPS = 200
_MOMENTUM_GAIN = 10  # A momentum of 0.9 applies each gradient ten times over.


class Census(NamedTuple):
    """What the rules need to know of a training set."""

    images: int
    people: int = 0  # It is 0 unless the net learns who is shown.


def is_gentle(request: Request) -> bool:
    """Whether the run starts from features that are worth keeping, or from a foreign net."""
    return bool(request.finetune and (request.recipe in IDENTITY_RECIPES or request.deployed))


def batch_size_for(settings: RecipeSettings, request: Request, images: int) -> int:
    """A small set gains more from many steps than from large ones."""
    if request.batch_size:
        return request.batch_size
    if is_gentle(request) and images < 20_000 and not settings.negative_share:
        return 32
    if settings.images_per_person:  # Triplets are found within a batch, so it stays large.
        return settings.batch_size
    eighth_of_set = 2 ** int(math.log2(max(1, images / 8)))
    return min(settings.batch_size, max(32, eighth_of_set))


def group_size(usual: int, images_each: np.ndarray, batch_size: int) -> int:
    """Return how many images of a person go into a triplet batch.

    That is no more than most people have, and leaves room for several people.
    """
    most = min(usual, max(4, batch_size // 8))
    of_the_usable = images_each[images_each >= 2]
    return min(most, int(np.median(of_the_usable))) if len(of_the_usable) else most


def balance_of_people(images_each: np.ndarray) -> tuple[int, int] | None:
    """Return the range of each person's images in an epoch, if a few would swamp the rest."""
    most = max(20, 5 * int(np.median(images_each)))
    return (1, most) if images_each.max() > 2 * most else None


def balance_of_classes(images_each: np.ndarray) -> tuple[int, int] | None:
    """The same for a task's classes, where a net could get far by always naming the commonest."""
    rarest = int(images_each.min())
    if images_each.max() < 4 * rarest:
        return None
    even_share = int(images_each.mean())
    return min(even_share, 20 * rarest), even_share  # More repeats would be learned by heart.


def fit_to_data(
    settings: RecipeSettings, request: Request, census: Census, batch_size: int
) -> RecipeSettings:
    """Return the settings for a run on this set, in batches of this size."""
    usual = default_settings(settings.recipe, settings.net)
    steps = _steps(usual, request, census.images, batch_size)
    settings = replace(settings, batch_size=batch_size, max_iter=steps)
    if is_gentle(request):
        settings = _for_fine_tuning(settings, census)
    else:
        settings = _with_rate(settings, usual, is_trained=bool(request.finetune))
        if settings.net == "small" and census.people:
            settings = _for_the_small_net(settings, census)
    if settings.recipe in MARGIN_RECIPES:
        settings = _with_margins(settings, request, census)
    if settings.net in ("alexnet", "vgg16"):
        # From their published fillers, the signal fades so much that thousands of steps are lost.
        settings = replace(settings, xavier_fillers=True)
    if settings.center_weight:
        # Left to the solver, the centre of a person who seldom comes up would decay meanwhile.
        settings = replace(settings, center_alpha=0.5)
    if census.people:
        settings = _with_jitter_for(settings, epochs=steps * batch_size / census.images)
    return replace(settings, base_lr=request.lr or _rounded(settings.base_lr))


def _steps(usual: RecipeSettings, request: Request, images: int, batch_size: int) -> int:
    if request.max_iter:
        return request.max_iter
    if request.epochs:
        return math.ceil(request.epochs * images / batch_size)
    if is_gentle(request):
        seen = np.clip(500 * images**0.5, 2 * images, 30 * images)
        return _round_steps(seen / batch_size)

    # A set of 16 times the size gets twice the work, within limits on the number of epochs.
    usually_seen = usual.max_iter * usual.batch_size
    seen = usually_seen * (images / usual.usual_images) ** 0.25
    most_epochs = max(400, usually_seen / usual.usual_images)
    seen = np.clip(seen, 12 * images, most_epochs * images)
    return _round_steps(max(_FEWEST_STEPS, seen / batch_size))


def _with_rate(settings: RecipeSettings, usual: RecipeSettings, is_trained: bool) -> RecipeSettings:
    """Under Adam and AdaGrad the gradients' scale does not matter, so neither does the batch."""
    rate = settings.base_lr
    if settings.solver == "AdaGrad":
        # Its first step moves every weight by the whole rate, and FaceNet's 0.05 is more than most
        # weights are. Only NN4 has BatchNorm to absorb some of that.
        rate = 0.001 if settings.net == "nn4" else 0.0001
    if is_trained:
        rate /= 10
    if settings.solver not in ("SGD", "Nesterov"):
        return replace(settings, base_lr=rate)
    rate *= min(1, settings.batch_size / usual.batch_size)
    warm_up = min(math.ceil(settings.max_iter / 20), 1000)
    return replace(settings, base_lr=rate, warm_up=warm_up)


def _for_the_small_net(settings: RecipeSettings, census: Census) -> RecipeSettings:
    """Set each decay by how far it alone would shrink the weights over the whole run.

    A fixed decay that suits a few people wipes out a classifier of thousands, since each of its
    rows is pushed only in the rare steps that show that person.
    """
    epochs = settings.max_iter * settings.batch_size / census.images
    summed_rate = _MOMENTUM_GAIN * settings.base_lr * settings.max_iter / 2
    shrinking = np.clip(epochs / 8, 1, 8)
    # A cosine classifier's decay only speeds it up, but a plain one's keeps it from overfitting.
    lr_mult, decay_mult = (2, 0.25) if settings.recipe in MARGIN_RECIPES else (1, 2)
    return replace(
        settings,
        linear_rate=True,
        weight_decay=_rounded(min(shrinking / summed_rate, 0.02)),
        classifier_lr_mult=lr_mult,
        classifier_decay_mult=decay_mult,
    )


def _for_fine_tuning(settings: RecipeSettings, census: Census) -> RecipeSettings:
    """Move each weight by a small share of its layer's usual size, whatever that size is.

    The fewer the people, the less they say about faces in general, and the smaller that share.
    """
    share_of_usual_people = min(1, max(census.people, 10) / _USUAL_PEOPLE)
    has_own_statistics = census.people >= 1000 and settings.batch_size >= 32
    return replace(
        settings,
        solver="Adam",
        base_lr=0.01 * share_of_usual_people**0.5,
        relative_rate=True,
        linear_rate=True,
        weight_decay=0,  # It would pull the weights towards 0, and not towards where they were.
        final_momentum=None,
        fixed_statistics=not has_own_statistics,
    )


def _with_margins(settings: RecipeSettings, request: Request, census: Census) -> RecipeSettings:
    """A random net cannot meet the full margin, and few people need no great scale."""
    scale = settings.logit_scale
    if scale and not request.logit_scale:
        share = math.log(census.people) / math.log(_USUAL_PEOPLE)
        scale = round(scale * max(0.5, share))
    is_ramped = settings.recipe != "normface" and not request.finetune
    margin_steps = math.ceil(settings.max_iter / 2) if is_ramped else 0
    return replace(settings, logit_scale=scale, margin_steps=margin_steps)


def _with_jitter_for(settings: RecipeSettings, epochs: float) -> RecipeSettings:
    """Aligned faces vary little, so moving them pays only once they would be learned by heart."""
    strength = np.clip(epochs / 50, 0.2, 1)
    limits = dict(settings.jitter_limits)
    for kind in ("scale", "rotation", "shift"):
        limits[kind] = _rounded(limits[kind] * strength)
    return replace(settings, jitter_limits=limits)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _round_steps(steps: float) -> int:
    """Two digits give the snapshots plain names, and the test interval something to divide."""
    return max(1, int(float(f"{steps:.2g}")))
