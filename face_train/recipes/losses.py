"""What each recipe puts after the feature."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import caffe
from caffe import layers as L
from caffe_layers.maths.triplet import TripletReport
from face_train.backbones.parts import (
    FROZEN,
    UNDECAYED,
    NetSpec,
    Top,
    fully_connected,
    our_layer,
)
from face_train.recipes.settings import MARGIN_RECIPES, Settings


@dataclass(frozen=True)
class Losses:
    net: NetSpec
    settings: Settings
    classes: int
    validated: bool
    fresh: Callable[[str], str]  # Gives a layer a name that a model to fine-tune from lacks.

    def add(self, feature: Top) -> None:
        settings, net, dropped = self.settings, self.net, feature
        if settings.dropout:
            dropped = net.dropped = L.Dropout(feature, dropout_ratio=settings.dropout)
        if settings.recipe == "triplet":
            self._triplet(dropped)
            return
        if settings.recipe in MARGIN_RECIPES:
            self._softmax(*self._margin_classifier(dropped))
        else:
            scores = net[self.fresh("fc6")] = fully_connected(dropped, self.classes)
            self._softmax(scores, net.label)
        if settings.center_weight:
            if settings.recipe in MARGIN_RECIPES:  # These leave the feature's length free.
                feature = net.embedding = our_layer("L2Normalize", feature)
            self._center(feature)
        if settings.recipe == "deepid2" and settings.verification_weight:
            self._verification(feature)

    def _softmax(self, scores: Top, labels: Top) -> None:
        # Sampled labels come from a layer with weights, so Caffe would want a gradient for them.
        only_scores = {} if labels is self.net.label else {"propagate_down": [True, False]}
        self.net.softmax_loss = L.SoftmaxWithLoss(scores, labels, **only_scores)
        if self.validated:
            self.net.accuracy = L.Accuracy(scores, labels, include={"phase": caffe.TEST})

    def _margin_classifier(self, feature: Top) -> tuple[Top, Top]:
        settings, net = self.settings, self.net
        is_sphere, is_norm = settings.recipe == "sphereface", settings.recipe == "normface"
        margin = int(settings.margin) if is_sphere and settings.margin else settings.margin
        options = {"classes": self.classes, "scale": settings.logit_scale, "margin": margin}
        options.update(sample_rate=settings.sample_rate, seed=settings.seed)
        weights = {"lr_mult": settings.classifier_lr_mult, "decay_mult": int(not is_norm)}
        counts = is_sphere or bool(settings.sample_rate)
        tops = our_layer(
            *(MARGIN_RECIPES[settings.recipe], feature, net.label),
            options=options,
            ntop=2 if settings.sample_rate else 1,
            name=self.fresh("fc6"),
            param=[weights, *[UNDECAYED] * is_norm, *[FROZEN] * counts],
        )
        if not settings.sample_rate:
            net.logits = tops
            return tops, net.label
        net.logits, net.sampled_label = tops
        return net.logits, net.sampled_label

    def _center(self, feature: Top) -> None:
        self.net.center_loss = our_layer(
            *("CenterLoss", feature, self.net.label),
            options={"classes": self.classes, "seed": self.settings.seed},
            name=self.fresh("center_loss"),
            param=[{"lr_mult": 1, "decay_mult": 2}],
            loss_weight=self.settings.center_weight,
        )

    def _triplet(self, feature: Top) -> None:
        net, names = self.net, ["triplet_loss", *TripletReport._fields[1:]]
        net.embedding = our_layer("L2Normalize", feature)
        tops = our_layer(
            *("TripletLoss", net.embedding, net.label),
            options={"margin": self.settings.margin, "mining": "semihard"},
            ntop=len(names),
            loss_weight=[1] + [0] * (len(names) - 1),
        )
        for name, top in zip(names, tops):
            net[name] = top

    def _verification(self, feature: Top) -> None:
        settings, is_cosine = self.settings, self.settings.verification == "cosine"
        # The paper's 200,000 pairs, but often enough to follow the features in a short run too.
        every = min(200_000, max(1, settings.max_iter * settings.batch_size // 100))
        self.net.verification_loss = our_layer(
            *("VerificationLoss", feature, self.net.label),
            options={"kind": settings.verification, "reset_every": None if is_cosine else every},
            name=self.fresh("verification_loss"),
            param=[UNDECAYED] if is_cosine else [FROZEN] * 2,
            loss_weight=settings.verification_weight,
            include={"phase": caffe.TRAIN},
        )
