"""Fits a recipe to the user's data, and to a model to fine-tune from, and writes its files."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Sequence

from face_io.calls import option
from face_io.log import log
from face_io.models import weights
from face_io.models.extras import as_input_errors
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
from facecaffe.training.tailoring.results import ClassTally, Recipe
from facecaffe.training.tailoring.sizes import load_backbone, needs_h5_snapshots
from facecaffe.training.tailoring.tasks import task_nets
from facecaffe_files.snapshot_writer import SnapshotWriter, writing


class _Plan(NamedTuple):
    """What is to be written into one folder."""

    request: Request
    nets: Nets
    tallies: Sequence[ClassTally]


def write_recipe(request: Request) -> Recipe:
    """Write the three prototxts into `request.out`, or into a folder there for each specialist."""
    if request.specialists and request.recipe == "keypoints":
        recipes = _write_all(specialist_requests(request))
        return replace(recipes[0], specialists={one.folder.name: one for one in recipes})
    return _write_all([request])[0]


def _write_all(requests: Sequence[Request]) -> list[Recipe]:
    """The requests differ only in their folders and their points."""
    finetune = requests[0].finetune
    stored = weights.read_shapes(finetune) if finetune else {}
    plans = [_plan(request, stored) for request in requests]
    if finetune:
        remedy = (
            f"To fine-tune, use the {option('net')} and the image size that it was trained with."
        )
        weights.check_covers(finetune, stored, load_backbone(plans[0].nets), remedy)

    with as_input_errors(), ExitStack() as claims:
        # Every folder is claimed first, so that a refusal leaves all as they were.
        writers = [_claim(request, claims) for request in requests]
        return [_write(plan, writer) for plan, writer in zip(plans, writers)]


def _plan(request: Request, stored: weights.LayerShapes) -> _Plan:
    """`stored` has the layers of the model to fine-tune from."""
    tallies: Sequence[ClassTally] = ()
    if request.recipe in TASK_RECIPES:
        nets, tallies = task_nets(request)
    elif request.recipe == "keypoints":
        nets = keypoint_nets(request)
    else:
        nets = identity_nets(request)
    nets = replace(nets, taken_names=stored, allows_overlap=request.overlaps.allowed)
    return _Plan(request, nets, tallies)


def _claim(request: Request, claims: ExitStack) -> SnapshotWriter:
    """Raise if the folder's prototxts may not be replaced, or if a trainer is using it."""
    for name in (TRAIN_VAL, DEPLOY, SOLVER):
        own_prototxts.check_replaceable(request.out / name, request.force)
    return claims.enter_context(writing(prefix_in(request.out), log.info))


def _write(plan: _Plan, writer: SnapshotWriter) -> Recipe:
    request = plan.request
    as_h5 = needs_h5_snapshots(plan.nets)
    aside = move_misfits(writer, plan.nets, request.finetune)
    kept = [aside] if aside else []
    start = _starting_weights(request, aside)
    nets = replace(plan.nets, started_from=start.as_posix() if start else None)

    for name, text in prototxts(nets, request.out, start, as_h5).items():
        edited = own_prototxts.keep_if_edited(request.out / name)
        if edited:
            kept.append(edited)
        with staged(request.out / name, request.force, own_prototxts.LAYOUT) as new:
            new.write_text(text, "utf-8")
    return _recipe_of(plan, start, as_h5, kept)


def _starting_weights(request: Request, aside: Path | None) -> Path | None:
    """Training may replace a snapshot of this very folder, so its copy in `aside` is preferred."""
    if not request.finetune or not aside:
        return request.finetune
    original = request.finetune.resolve()
    copy = aside / original.name
    if original.parent == request.out.resolve() and copy.exists():
        return copy
    return request.finetune


def _recipe_of(plan: _Plan, start: Path | None, as_h5: bool, kept: list[Path]) -> Recipe:
    folder = plan.request.out
    settings = plan.nets.settings
    goals = plan.nets.goals()
    return Recipe(
        solver=folder / SOLVER,
        deploy=folder / DEPLOY,
        train_val=folder / TRAIN_VAL,
        folder=folder,
        final_weights=final_weights(folder, settings.max_iter, as_h5),
        name=settings.recipe,
        net=settings.net,
        shape=plan.nets.shape,
        images=plan.nets.images,
        people=goals.people,
        max_iter=settings.max_iter,
        batch_size=settings.batch_size,
        epochs=settings.max_iter * settings.batch_size / plan.nets.images,
        lr=settings.base_lr,
        final_momentum=settings.final_momentum,
        finetune=start,
        tasks=goals.tasks,
        class_tallies=plan.tallies,
        pose_groups=goals.pose_groups,
        weighting=goals.weighting,
        points=goals.points,
        kept=kept,
        notes=plan.request.overlaps.lines(),
    )
