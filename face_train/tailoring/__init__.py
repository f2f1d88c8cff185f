"""Fits a recipe to the user's data, and to a model to fine-tune from, and writes its files."""

from __future__ import annotations

import shlex
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from face_io.images import describe_shape
from face_io.models import weights
from face_io.models.runner import load_net
from face_io.writing.staging import staged
from face_train.recipes.nets import Nets
from face_train.recipes.prototxts import DEPLOY, SOLVER, final_weights, prototxts
from face_train.recipes.settings import TASK_RECIPES
from face_train.tailoring.keypoints import keypoint_nets, specialist_requests
from face_train.tailoring.people import identity_nets
from face_train.tailoring.request import Request
from face_train.tailoring.tasks import task_nets

_FITTERS = {"keypoints": keypoint_nets, **dict.fromkeys(TASK_RECIPES, task_nets)}


def write_recipe(request: Request) -> str:
    """Returns what to tell the user."""
    requests = (
        specialist_requests(request)
        if request.specialists and request.recipe == "keypoints"
        else [request]
    )
    stored = weights.read_shapes(request.finetune) if request.finetune else {}
    fit = _FITTERS.get(request.recipe, identity_nets)
    all_nets = [replace(fit(one), taken_names=stored) for one in requests]
    if request.finetune:
        _check_backbone(all_nets[0].deploy(with_head=False).text(), request.finetune, stored)
    with ExitStack() as stack:
        for one, nets in zip(requests, all_nets):
            for name, text in prototxts(nets, one.out).items():
                stack.enter_context(staged(one.out / name, one.force)).write_text(text, "utf-8")
    return "\n\n".join(map(_summary, requests, all_nets))


def _check_backbone(deploy: str, model: Path, stored: weights.LayerShapes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, DEPLOY)
        path.write_text(deploy, "utf-8")
        remedy = "To fine-tune, use the --net and the image size that it was trained with."
        weights.check_covers(model, stored, load_net(path), remedy)


def _summary(request: Request, nets: Nets) -> str:
    settings = nets.settings
    train = ["caffe", "train", "-solver", str(request.out / SOLVER)]
    train += ["-weights", str(request.finetune)] if request.finetune else []
    epochs = settings.max_iter * settings.batch_size / nets.images
    lines = [
        f"{request.out}: {settings.recipe} on the {settings.net} net, for "
        f"{describe_shape(nets.shape)} images",
        nets.describe(),
        *nets.notes,
        f"{settings.max_iter:,} steps of {settings.batch_size} images ({epochs:,.1f} epochs), "
        f"from a rate of {settings.base_lr:g}",
        f"Train:   {shlex.join(train)}",
        f"Result:  {final_weights(request.out, settings.max_iter)}, for {request.out / DEPLOY}",
    ]
    if settings.final_momentum:
        lines.append(f"With tools/train.py, the momentum also rises to {settings.final_momentum}.")
    return "\n".join(lines)
