"""Fits a recipe to the user's data, and to a model to fine-tune from, and writes its files."""

from __future__ import annotations

import math
import shlex
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from caffe_layers.data.sampling import people_for_groups
from data_prep.patches import patch_named, patch_shape
from face_io.datasets import open_faces
from face_io.datasets.base import FaceSet
from face_io.errors import InputError
from face_io.images import describe_shape
from face_io.models import weights
from face_io.models.runner import load_net
from face_io.outputs import staged
from face_train.recipes.nets import Nets, Source
from face_train.recipes.prototxts import DEPLOY, SOLVER, final_weights, prototxts
from face_train.recipes.settings import MARGIN_RECIPES, RECIPES, Settings, default_settings


@dataclass(frozen=True)
class Request:
    """make_prototxt's arguments. What is None takes the recipe's default."""

    recipe: str
    data: Path
    out: Path
    net: str | None = None
    val: Path | None = None
    root: Path | None = None
    max_iter: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    dropout: float | None = None
    jitter: bool | None = None
    balance: tuple[int, int] | None = None
    member: int | None = None
    patch: str | None = None
    feature_size: int | None = None
    images_per_person: int | None = None
    center_weight: float | None = None
    margin: float | None = None
    logit_scale: float | None = None
    sample_rate: float | None = None
    verification: str | None = None
    verification_weight: float | None = None
    finetune: Path | None = None
    seed: int = 0
    force: bool = False


def write_recipe(request: Request) -> str:
    """Returns what to tell the user."""
    faces = open_faces(request.data, request.root)
    if faces.classes < 2 or faces.shape[0] not in (1, 3):
        raise InputError(
            f"{request.data} has {faces.classes} classes of {describe_shape(faces.shape)} images, "
            "but training needs two people or more, in grey or colour"
        )
    settings = settings_for(request)
    if settings.net == "deepid2" and not settings.patch and max(faces.shape[1:]) > 64:
        settings = replace(settings, patch="face-5")  # The whole face, at the net's own size.
    train = _source(request, faces, settings, settings.batch_size)
    # The rate falls in step with a smaller batch, except AdaGrad's, which no scale affects.
    usual = default_settings(request.recipe, request.net).batch_size
    share = min(1, train.batch_size / usual) if settings.solver == "SGD" else 1
    rate = request.lr or float(f"{settings.base_lr * share:.3g}")
    settings = replace(settings, batch_size=train.batch_size, base_lr=rate)
    val, test_batches = _validation(request, faces, settings) if request.val else (None, 0)
    stored = weights.read_shapes(request.finetune) if request.finetune else {}
    shape = patch_shape(patch_named(settings.patch) if settings.patch else None, faces.shape)
    nets = Nets(settings, shape, faces.classes, train, val, taken_names=stored)
    files = prototxts(nets, request.out, test_batches)
    if request.finetune:
        _check_backbone(files[DEPLOY], request.finetune, stored)
    with ExitStack() as stack:
        for name, text in files.items():
            stack.enter_context(staged(request.out / name, request.force)).write_text(text, "utf-8")
    return _summary(request, nets, len(faces))


# The recipes that each of these settings means something for.
_APPLIES_TO = {
    "balance": set(RECIPES) - {"triplet", "deepid2"},
    "images_per_person": {"triplet"},
    "center_weight": set(RECIPES) - {"triplet"},
    "margin": {"triplet", "cosface", "arcface", "sphereface"},
    "logit_scale": {"normface", "cosface", "arcface"},
    "sample_rate": set(MARGIN_RECIPES),
    "verification": {"deepid2"},
    "verification_weight": {"deepid2"},
}


def settings_for(request: Request) -> Settings:
    settings = default_settings(request.recipe, request.net)
    given = {
        name: value
        for name, value in vars(request).items()
        if value is not None and hasattr(settings, name)
    }
    for name in given:
        if request.recipe not in _APPLIES_TO.get(name, RECIPES):
            raise InputError(
                f"--{name.replace('_', '-')} is for {', '.join(sorted(_APPLIES_TO[name]))}"
            )
    if request.member and not request.balance:
        raise InputError("--member needs --balance, the number of images per person")
    if request.recipe == "sphereface" and (request.margin or 0) % 1:
        raise InputError(f"SphereFace's margin is a whole number, not {request.margin}")
    settings = replace(settings, **given)
    return settings.for_finetuning() if request.finetune else settings


def _source(request: Request, faces: FaceSet, settings: Settings, batch_size: int) -> Source:
    path, root = faces.source.as_posix(), request.root.as_posix() if request.root else None
    if not settings.images_per_person:
        in_pairs = settings.recipe == "deepid2"
        return Source(path, batch_size + batch_size % 2 * in_pairs, root=root)
    available = len(people_for_groups(faces.labels, 2))
    negatives = round(settings.negative_share * batch_size)
    images_each = min(settings.images_per_person, (batch_size - negatives) // 2)
    if available < 2 or images_each < 2:
        raise InputError(
            "triplets need two people with two images each, in the data and in a batch; "
            f"the batch is {batch_size}, and {faces.source} has {available} such people"
        )
    people = min(available, (batch_size - negatives) // images_each)
    return Source(path, people * images_each + negatives, images_each, negatives, root)


def _validation(request: Request, training: FaceSet, settings: Settings) -> tuple[Source, int]:
    """The validation source, and how many of its batches cover it."""
    assert request.val
    faces = open_faces(request.val, request.root)
    if faces.shape != training.shape:
        raise InputError(
            f"{request.val} holds {describe_shape(faces.shape)} images, but {request.data} "
            f"{describe_shape(training.shape)}. Build both with the same --resize and --gray."
        )
    if settings.images_per_person:  # Triplets have no classifier, so any people will do.
        source = _source(request, faces, settings, settings.batch_size)
        grouped = len(people_for_groups(faces.labels, 2)) * (source.images_per_person or 1)
        return source, math.ceil(grouped / (source.batch_size - source.random_negatives))
    names, training_names = faces.names, training.names
    renumbered = names and training_names and names != training_names[: len(names)]
    if faces.classes > training.classes or renumbered:
        raise InputError(
            f"the labels of {request.val} do not stand for the same people as those of "
            f"{request.data}. Build both in one run, with build_lmdb --val."
        )
    batches = math.ceil(len(faces) / settings.batch_size)
    # Evenly filled batches, so that as few images as possible are counted twice.
    return _source(request, faces, settings, math.ceil(len(faces) / batches)), batches


def _check_backbone(deploy: str, model: Path, stored: weights.LayerShapes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, DEPLOY)
        path.write_text(deploy, "utf-8")
        remedy = "To fine-tune, use the --net and the image size that it was trained with."
        weights.check_covers(model, stored, load_net(path), remedy)


def _summary(request: Request, nets: Nets, images: int) -> str:
    settings = nets.settings
    train = ["caffe", "train", "-solver", str(request.out / SOLVER)]
    train += ["-weights", str(request.finetune)] if request.finetune else []
    epochs = settings.max_iter * settings.batch_size / images
    return (
        f"{request.out}: {settings.recipe} on the {settings.net} net, for {nets.classes:,} classes "
        f"of {describe_shape(nets.shape)} images\n"
        f"{settings.max_iter:,} steps of {settings.batch_size} images ({epochs:,.1f} epochs), "
        f"from a rate of {settings.base_lr:g}\n"
        f"Train:   {shlex.join(train)}\n"
        f"Result:  {final_weights(request.out, settings.max_iter)}, for {request.out / DEPLOY}"
    )
