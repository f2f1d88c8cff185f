"""What the user asks of make_prototxt, and the settings that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Sequence

from face_io.errors import InputError
from face_io.provenance.overlap import Overlaps
from facecaffe.training.recipes.settings import (
    IDENTITY_RECIPES,
    MARGIN_RECIPES,
    RECIPES,
    TASK_RECIPES,
    Settings,
    default_settings,
)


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
    labels: Path | None = None
    tasks: Sequence[str] = ()
    bins: Sequence[tuple[str, Sequence[float]]] = ()
    mirror: Sequence[tuple[str, str]] = ()
    weighting: str | None = None
    side_weight: float | None = None
    pose_groups: Sequence[str] = ()
    points: Sequence[str] = ()
    complete_only: bool = False
    specialists: bool = False
    flip: bool | None = None
    mean: tuple[float, ...] | None = None
    scale: float | None = None
    finetune: Path | None = None
    seed: int = 0
    force: bool = False
    overlaps: Overlaps = field(default_factory=Overlaps)


# The recipes that each of these settings means something for.
_APPLIES_TO = {
    "balance": set(RECIPES) - {"triplet", "deepid2", "keypoints"},
    "patch": set(RECIPES) - {"keypoints"},
    "images_per_person": {"triplet"},
    "center_weight": set(IDENTITY_RECIPES) - {"triplet"},
    "margin": {"triplet", "cosface", "arcface", "sphereface"},
    "logit_scale": {"normface", "cosface", "arcface"},
    "sample_rate": set(MARGIN_RECIPES),
    "verification": {"deepid2"},
    "verification_weight": {"deepid2"},
    **{name: set(TASK_RECIPES) for name in ("labels", "tasks", "bins", "mirror")},
    **{name: {"multitask", "pose_directed"} for name in ("weighting", "side_weight")},
    "pose_groups": {"pose_directed"},
    **{name: {"keypoints"} for name in ("points", "complete_only", "specialists")},
}


def settings_for(request: Request) -> Settings:
    settings = default_settings(request.recipe, request.net)
    given = {
        name: value
        for name, value in vars(request).items()
        if value is not None and hasattr(settings, name)
    }
    for name, recipes in _APPLIES_TO.items():
        if getattr(request, name) and request.recipe not in recipes:
            raise InputError(f"--{name.replace('_', '-')} is for {', '.join(sorted(recipes))}")
    if request.member and not request.balance:
        raise InputError("--member needs --balance, the number of images per person")
    if request.recipe == "sphereface" and (request.margin or 0) % 1:
        raise InputError(f"SphereFace's margin is a whole number, not {request.margin}")
    settings = replace(settings, **given)
    return settings.for_finetuning() if request.finetune else settings
