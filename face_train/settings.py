"""Each recipe's training settings. It imports no Caffe, so that --help is quick."""

from __future__ import annotations

from dataclasses import dataclass, replace

RECIPES = ("softmax", "center", "triplet")


@dataclass(frozen=True)
class Settings:
    recipe: str
    net: str
    batch_size: int
    max_iter: int
    base_lr: float
    weight_decay: float
    rate_drops: tuple[float, ...]  # The shares of max_iter at which the rate falls tenfold.
    center_weight: float
    jitter: bool
    images_per_person: int | None = None
    balance: tuple[int, int] | None = None
    member: int | None = None
    patch: str | None = None
    dropout: float = 0
    seed: int = 0


_BY_NET = {
    # caffe-face's published solver and loss weight.
    "resnet": Settings("", "resnet", 256, 28_000, 0.1, 0.0005, (16 / 28, 24 / 28), 0.008, False),
    "small": Settings("", "small", 128, 4_000, 0.1, 0.005, (0.6, 0.85), 0.008, True),
}
NETS = tuple(_BY_NET)


def default_settings(recipe: str, net: str) -> Settings:
    settings = replace(_BY_NET[net], recipe=recipe)
    if recipe == "triplet":
        return replace(settings, images_per_person=4, base_lr=0.05)
    return settings
