"""Fits a recipe to the user's data, and to a model to fine-tune from, and writes its files."""

from __future__ import annotations

import shlex
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from face_io.models import weights
from face_io.models.extras import as_input_errors
from face_io.pixels.images import describe_shape
from face_io.writing.staging import staged
from facecaffe.training.recipes.nets import Nets
from facecaffe.training.recipes.prototxts import (
    DEPLOY,
    SOLVER,
    TRAIN_VAL,
    final_weights,
    prefix_in,
    prototxts,
)
from facecaffe.training.recipes.settings import TASK_RECIPES
from facecaffe.training.tailoring import own_prototxts
from facecaffe.training.tailoring.earlier_snapshots import move_misfits
from facecaffe.training.tailoring.keypoints import keypoint_nets, specialist_requests
from facecaffe.training.tailoring.people import identity_nets
from facecaffe.training.tailoring.request import Request
from facecaffe.training.tailoring.sizes import load_backbone, needs_h5_snapshots
from facecaffe.training.tailoring.tasks import task_nets
from facecaffe_files.snapshot_writer import SnapshotWriter, writing

_FILES = (TRAIN_VAL, DEPLOY, SOLVER)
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
        remedy = "To fine-tune, use the --net and the image size that it was trained with."
        weights.check_covers(request.finetune, stored, load_backbone(all_nets[0]), remedy)

    with as_input_errors(), ExitStack() as stack:
        # Every folder is claimed first, so that a refusal leaves all as they were.
        claims = [_claim(one, stack) for one in requests]
        summaries = list(map(_write, requests, all_nets, claims))
    return "\n\n".join(summaries)


class _Claim(NamedTuple):
    writer: SnapshotWriter
    news: list[str]  # What the writer has to tell the user.


def _claim(request: Request, stack: ExitStack) -> _Claim:
    for name in _FILES:
        own_prototxts.check_replaceable(request.out / name, request.force)
    news: list[str] = []
    return _Claim(stack.enter_context(writing(prefix_in(request.out), news.append)), news)


def _write(request: Request, nets: Nets, claim: _Claim) -> str:
    as_h5 = needs_h5_snapshots(nets)
    start = request.finetune
    aside = move_misfits(claim.writer, nets, start)
    if aside and start and start.resolve().parent == request.out.resolve():
        copy = aside / start.resolve().name
        if copy.exists():  # It is a snapshot of this folder, which training may replace.
            start = copy
    started_from = start.as_posix() if start else None
    nets = replace(nets, started_from=started_from, allows_overlap=request.overlaps.allowed)
    for name, text in prototxts(nets, request.out, start, as_h5).items():
        claim.news.extend(own_prototxts.keep_if_edited(request.out / name))
        with staged(request.out / name, request.force, own_prototxts.LAYOUT) as new:
            new.write_text(text, "utf-8")
    summary = _summary(replace(request, finetune=start), nets, as_h5)
    return "\n".join([*claim.news, summary, *request.overlaps.lines()])


def _summary(request: Request, nets: Nets, as_h5: bool) -> str:
    settings = nets.settings
    train = ["caffe", "train", "-solver", str(request.out / SOLVER)]
    if request.finetune:  # Only stock Caffe's command needs to be told.
        train += ["-weights", str(request.finetune)]
    epochs = settings.max_iter * settings.batch_size / nets.images
    result = final_weights(request.out, settings.max_iter, as_h5)
    lines = [
        f"{request.out}: {settings.recipe} on the {settings.net} net, for "
        f"{describe_shape(nets.shape)} images",
        nets.describe(),
        *nets.notes,
        f"{settings.max_iter:,} steps of {settings.batch_size} images ({epochs:,.1f} epochs), "
        f"from a rate of {settings.base_lr:g}",
        f"Train:   {shlex.join(train)}",
        f"Result:  {result}, for {request.out / DEPLOY}",
    ]
    if as_h5:
        lines.append("Snapshots are HDF5 files, since this net is over protobuf's limit of 2 GiB.")
    if settings.final_momentum:
        lines.append(
            f"The momentum rises to {settings.final_momentum}. On stock Caffe, that takes "
            "tools/train.py."
        )
    return "\n".join(lines)
