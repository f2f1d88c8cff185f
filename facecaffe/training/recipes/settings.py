"""Each recipe's settings, before they meet any data. It imports no Caffe, so --help is quick."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Mapping

# Each of these recipes, with its classifier in caffe_layers.
MARGIN_RECIPES = {
    "normface": "NormFace",
    "cosface": "CosFace",
    "arcface": "ArcFace",
    "sphereface": "SphereFace",
}
IDENTITY_RECIPES = ("softmax", "center", "triplet", *MARGIN_RECIPES, "deepid2")
TASK_RECIPES = ("multitask", "pose_directed", "gender")
RECIPES = (*IDENTITY_RECIPES, *TASK_RECIPES, "keypoints")
WEIGHTINGS = ("single", "fixed", "dynamic", "published")
VERIFICATION_LOSSES = ("l2", "l2+", "l2-", "l1", "cosine")
DEPLOYED = "deployed"  # This stands for any deploy file, where a net's name is needed.
_JITTER = {"scale": 0.08, "rotation": 8, "shift": 0.05, "brightness": 0.3}


@dataclass(frozen=True)
class RecipeSettings:
    """All that shapes a recipe's prototxts, apart from the data.

    The defaults are caffe-face's published ones, and None leaves a layer's own default.
    """

    recipe: str
    net: str
    feature_size: int = 128
    batch_size: int = 256
    max_iter: int = 28_000
    usual_images: int = 500_000  # The size of the set that those steps are meant for.
    solver: str = "SGD"
    base_lr: float = 0.1
    weight_decay: float = 0.0005
    rate_drops: tuple[float, ...] = (16 / 28, 24 / 28)  # The rate falls tenfold at these shares.
    linear_rate: bool = False  # If set, the rate falls evenly to 0 and has no drops.
    final_momentum: float | None = None  # The momentum rises from 0.9 to this.
    warm_up: int = 0  # The backbone's rate rises over this many steps.
    classifier_lr_mult: float = 1
    classifier_decay_mult: float = 1
    relative_rate: bool = False  # If set, the rate is a share of the size of each layer's weights.
    fixed_statistics: bool = False  # If set, BatchNorm keeps the statistics that it starts with.
    xavier_fillers: bool = False  # If set, they replace Gaussian ones after the first layer.
    seed: int = 0

    mean: tuple[float, ...] = (127.5,)
    scale: float = 1 / 128
    rgb: bool = False
    flip: bool = True
    jitter: bool = False
    jitter_limits: Mapping[str, float] = field(default_factory=lambda: _JITTER)
    balance: tuple[int, int] | None = None
    balance_task: str | None = None  # The task whose classes are balanced, in place of people.
    member: int | None = None
    patch: str | None = None
    images_per_person: int | None = None
    negative_share: float = 0  # This share of a triplet batch is drawn at random.

    dropout: float = 0
    center_weight: float = 0
    center_alpha: float | None = None  # The centres' own rate. None leaves them to the solver.
    margin: float | None = None
    margin_steps: int = 0  # The margin comes in over this many steps.
    logit_scale: float | None = None
    sample_rate: float | None = None
    verification: str = "l2"
    verification_weight: float = 0.05
    weighting: str = "dynamic"
    side_weight: float = 0.1  # This is the weight of all side tasks together.
    quick_heads: bool = False  # If set, side classifiers learn as if that weight were 1.


# The tables below override the defaults: first by net, then by recipe, and then by both.
_SHORT = {"batch_size": 128, "max_iter": 4000, "rate_drops": (0.6, 0.85), "jitter": True}
# The published ImageNet weights expect these pixels.
_IMAGENET = {
    "feature_size": 4096,
    "dropout": 0.5,
    "base_lr": 0.01,
    "mean": (104, 117, 123),
    "scale": 1,
}
# These are the settings of Nouri's tutorial on Kaggle's facial keypoints.
_NOURI = {
    "solver": "Nesterov",
    "batch_size": 128,
    "weight_decay": 0,
    "linear_rate": True,
    "base_lr": 0.03,
    "final_momentum": 0.999,
    "usual_images": 1712,
}
_BY_NET: dict[str, dict[str, Any]] = {
    "resnet": {"feature_size": 512},
    "small": {**_SHORT, "weight_decay": 0.005, "usual_images": 9500},
    "mobilefacenet": {"weight_decay": 4e-5},
    "nn1": {"base_lr": 0.01},  # Without BatchNorm or residuals, these do not stand 0.1.
    "nn2": {"base_lr": 0.01},
    "nn4": {},
    "deepid2": {
        **_SHORT,
        "feature_size": 160,
        "max_iter": 28_000,
        "usual_images": 160_000,
        "base_lr": 0.02,
    },
    "casia": {
        "feature_size": 320,
        "dropout": 0.4,
        "batch_size": 64,
        "base_lr": 0.01,
        "max_iter": 156_000,
        "rate_drops": (10 / 20, 13 / 20, 19 / 20),
    },
    "alexnet": _IMAGENET,
    "vgg16": {**_IMAGENET, "batch_size": 64, "base_lr": 0.0025},
    # The next three run for 400, 1,000 and 10,000 epochs of Kaggle's complete training rows.
    "hidden": {
        **_NOURI,
        "feature_size": 100,
        "max_iter": 5600,
        "base_lr": 0.01,
        "linear_rate": False,
        "rate_drops": (),
        "final_momentum": None,
    },
    "lenet": {**_NOURI, "feature_size": 500, "max_iter": 14_000},
    "dropout": {**_NOURI, "feature_size": 1000, "max_iter": 140_000},
}
NETS = tuple(_BY_NET)
_BY_NET[DEPLOYED] = {"base_lr": 0.02, "batch_size": 128}  # Few nets cannot stand this rate.
_USUAL_NETS = {
    "deepid2": "deepid2",
    "multitask": "casia",
    "pose_directed": "casia",
    "gender": "alexnet",
    "keypoints": "dropout",
}

_BY_RECIPE: dict[str, dict[str, Any]] = {
    "center": {"center_weight": 0.008},
    "triplet": {"images_per_person": 4, "base_lr": 0.05, "margin": 0.2},
    "normface": {"logit_scale": 10},
    "cosface": {"logit_scale": 30, "margin": 0.35},
    "arcface": {"logit_scale": 64, "margin": 0.5},
}
_FACENET = {
    "solver": "AdaGrad",
    "rate_drops": (),
    "batch_size": 1800,
    "images_per_person": 40,
    "negative_share": 1 / 9,
}
_ADAM = {
    "solver": "Adam",
    "base_lr": 0.003,
    "weight_decay": 0,
    "linear_rate": True,
    "batch_size": 64,
}
_BY_BOTH: dict[tuple[str, str], dict[str, Any]] = {
    ("triplet", "nn1"): _FACENET,
    ("triplet", "nn2"): _FACENET,
    ("triplet", "nn4"): _FACENET,
    ("cosface", "resnet"): {"max_iter": 30_000, "rate_drops": (16 / 30, 24 / 30, 28 / 30)},
    # In a short run, a low scale keeps the net at work on all faces, and not only on the hardest.
    ("normface", "small"): {"logit_scale": 14},
    ("cosface", "small"): {"logit_scale": 14},
    ("arcface", "small"): {"logit_scale": 14, "margin": 0.4},
    ("triplet", "small"): {"base_lr": 1},  # Its gradients are a tenth of a classifier's.
    # A short run would leave lightly weighted heads untrained.
    ("multitask", "small"): {"quick_heads": True},
    ("pose_directed", "small"): {"quick_heads": True},
    ("gender", "small"): _ADAM,
    ("keypoints", "small"): _ADAM,
}


def default_settings(recipe: str, net: str | None = None) -> RecipeSettings:
    """Return the recipe's settings on this net, or on the net that it was published with."""
    net = net or _USUAL_NETS.get(recipe, "resnet")
    overrides = dict(_BY_NET[net])
    overrides.update(_BY_RECIPE.get(recipe, {}))
    overrides.update(_BY_BOTH.get((recipe, net), {}))
    return RecipeSettings(recipe, net, **overrides)
