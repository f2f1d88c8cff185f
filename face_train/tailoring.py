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
from face_train.prototxts import DEPLOY, SOLVER, final_weights, prototxts
from face_train.recipes import Nets, Source
from face_train.settings import Settings, default_settings


@dataclass(frozen=True)
class Request:
    """make_prototxt's arguments. What is None takes the recipe's default."""

    recipe: str
    data: Path
    out: Path
    net: str = "resnet"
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
    if (request.member and not request.balance) or (
        request.balance and request.recipe == "triplet"
    ):
        raise InputError("--member needs --balance, and triplet batches are balanced already")
    settings = _settings(request)
    train = _source(request, faces, settings.batch_size, settings.images_per_person)
    settings = replace(
        settings, batch_size=train.batch_size, base_lr=_rate(request, train.batch_size)
    )
    val, test_batches = _validation(request, faces, train) if request.val else (None, 0)
    stored = weights.read_shapes(request.finetune) if request.finetune else {}
    shape = patch_shape(patch_named(request.patch) if request.patch else None, faces.shape)
    nets = Nets(settings, shape, faces.classes, train, val, taken_names=stored)
    files = prototxts(nets, request.out, test_batches)
    if request.finetune:
        _check_backbone(files[DEPLOY], request.finetune, stored)
    with ExitStack() as stack:
        for name, text in files.items():
            stack.enter_context(staged(request.out / name, request.force)).write_text(text, "utf-8")
    return _summary(request, nets, len(faces))


def _settings(request: Request) -> Settings:
    names = ("max_iter", "batch_size", "dropout", "jitter", "balance", "member", "patch", "seed")
    given = {name: getattr(request, name) for name in names if getattr(request, name) is not None}
    return replace(default_settings(request.recipe, request.net), **given)


def _rate(request: Request, batch_size: int) -> float:
    """The recipe's rate, lowered in step with a smaller batch, and tenfold for fine-tuning."""
    default = default_settings(request.recipe, request.net)
    scaled = default.base_lr * min(1, batch_size / default.batch_size)
    return request.lr or float(f"{scaled / 10 if request.finetune else scaled:.3g}")


def _source(request: Request, faces: FaceSet, batch_size: int, images_each: int | None) -> Source:
    if images_each:
        available = len(people_for_groups(faces.labels, images_each))
        if available < 2 or batch_size < 4:
            raise InputError(
                f"triplets need a batch of 4 or more, and two people with two images each; "
                f"the batch is {batch_size}, and {faces.source} has {available} such people"
            )
        images_each = min(images_each, batch_size // 2)
        batch_size = min(available, batch_size // images_each) * images_each
    root = request.root.as_posix() if request.root else None
    return Source(faces.source.as_posix(), batch_size, images_each, root)


def _validation(request: Request, training: FaceSet, train: Source) -> tuple[Source, int]:
    """The validation source, and how many of its batches cover it."""
    assert request.val
    faces = open_faces(request.val, request.root)
    if faces.shape != training.shape:
        raise InputError(
            f"{request.val} holds {describe_shape(faces.shape)} images, but {request.data} "
            f"{describe_shape(training.shape)}. Build both with the same --resize and --gray."
        )
    if train.images_per_person:  # Triplets have no classifier, so any people will do.
        source = _source(request, faces, train.batch_size, train.images_per_person)
        people = len(people_for_groups(faces.labels, train.images_per_person))
        return source, math.ceil(people * train.images_per_person / source.batch_size)
    names, training_names = faces.names, training.names
    renumbered = names and training_names and names != training_names[: len(names)]
    if faces.classes > training.classes or renumbered:
        raise InputError(
            f"the labels of {request.val} do not stand for the same people as those of "
            f"{request.data}. Build both in one run, with build_lmdb --val."
        )
    batches = math.ceil(len(faces) / train.batch_size)
    # Evenly filled batches, so that as few images as possible are counted twice.
    return _source(request, faces, math.ceil(len(faces) / batches), None), batches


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
