"""Fits a recipe to the user's data, and to a model to fine-tune from, and writes its files."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import ContextManager, Sequence

from face_io import inputs
from face_io.log import log
from face_io.models.extras import as_input_errors
from face_io.writing.staging import staged
from facecaffe.training.recipes.prototxts import (
    DEPLOY,
    SOLVER,
    START,
    TRAIN_VAL,
    final_weights,
    prefix_in,
    prototxts,
)
from facecaffe.training.tailoring import own_prototxts, starting_point
from facecaffe.training.tailoring.earlier_snapshots import move_misfits
from facecaffe.training.tailoring.keypoints import specialist_requests
from facecaffe.training.tailoring.planning import Plan, plans_for
from facecaffe.training.tailoring.request import Request, with_model_files
from facecaffe.training.tailoring.results import Recipe
from facecaffe.training.tailoring.sizes import needs_h5_snapshots
from facecaffe_files.snapshot_writer import SnapshotWriter, writing


def write_recipe(request: Request) -> Recipe:
    """Write the three prototxts into `request.out`, or into a folder there for each specialist."""
    request = with_model_files(request)
    if request.specialists and request.recipe == "keypoints":
        recipes = _write_all(specialist_requests(request))
        return replace(recipes[0], specialists={one.folder.name: one for one in recipes})
    return _write_all([request])[0]


def _write_all(requests: Sequence[Request]) -> list[Recipe]:
    plans = plans_for(requests)
    with as_input_errors(), ExitStack() as claims:
        # Every folder is claimed first, so that a refusal leaves all as they were.
        writers = [_claim(plan, claims) for plan in plans]
        return [_write(plan, writer) for plan, writer in zip(plans, writers)]


def _claim(plan: Plan, claims: ExitStack) -> SnapshotWriter:
    """Raise if the folder's files may not be replaced, or if a trainer is using it."""
    request = plan.request
    names = [TRAIN_VAL, DEPLOY, SOLVER]
    if plan.heads:
        names.append(START)
    for name in names:
        own_prototxts.check_replaceable(request.out / name, request.force)
        inputs.note_output(request.out / name)
    return claims.enter_context(writing(prefix_in(request.out), log.info))


def _write(plan: Plan, writer: SnapshotWriter) -> Recipe:
    request = plan.request
    as_h5 = needs_h5_snapshots(plan.nets)
    aside = move_misfits(writer, plan.nets, request.finetune)
    kept = [aside] if aside else []
    start = _starting_weights(request, aside)
    nets = replace(plan.nets, started_from=start.as_posix() if start else None)

    if start and plan.heads:
        model, start = start, request.out / START
        with _replacing(start, request.force, kept) as new:
            starting_point.save_start(nets, model, plan.heads, new)
    for name, text in prototxts(nets, request.out, start, as_h5).items():
        with _replacing(request.out / name, request.force, kept) as new:
            new.write_text(text, "utf-8")
    return _recipe_of(plan, start, as_h5, kept)


def _replacing(file: Path, force: bool, kept: list[Path]) -> ContextManager[Path]:
    """Stage a file. One that is not as we wrote it gets another name first, which joins `kept`."""
    edited = own_prototxts.keep_if_edited(file)
    if edited:
        kept.append(edited)
    return staged(file, force, own_prototxts.LAYOUT)


def _starting_weights(request: Request, aside: Path | None) -> Path | None:
    """Training may replace a snapshot of this very folder, so its copy in `aside` is preferred."""
    if not request.finetune or not aside:
        return request.finetune
    original = request.finetune.resolve()
    copy = aside / original.name
    if original.parent == request.out.resolve() and copy.exists():
        return copy
    return request.finetune


def _recipe_of(plan: Plan, start: Path | None, as_h5: bool, kept: list[Path]) -> Recipe:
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
        net=str(plan.request.net or settings.net),
        shape=plan.nets.shape,
        images=plan.nets.images,
        people=goals.people,
        max_iter=settings.max_iter,
        batch_size=settings.batch_size,
        epochs=settings.max_iter * settings.batch_size / plan.nets.images,
        lr=settings.base_lr,
        solver_type=settings.solver,
        is_rate_relative=settings.relative_rate,
        warm_up=settings.warm_up,
        weight_decay=settings.weight_decay,
        margin=settings.margin,
        margin_steps=settings.margin_steps,
        logit_scale=settings.logit_scale,
        jitter=dict(settings.jitter_limits) if settings.jitter else {},
        balance=settings.balance,
        images_per_person=plan.nets.train.images_per_person,
        held_out=plan.request.hold_out or 0,
        preprocessing=plan.nets.preprocessing,
        frozen=plan.nets.frozen,
        keeps_statistics=settings.fixed_statistics,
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
