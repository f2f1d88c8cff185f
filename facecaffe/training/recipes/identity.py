"""The recipes that learn who is shown, and what each puts after the feature."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import caffe
from caffe import layers as L
from caffe_layers.maths.triplet import TripletReport
from face_io.models.deploy import Outputs
from facecaffe.training.backbones.parts import (
    FROZEN,
    UNDECAYED,
    NetSpec,
    Top,
    fully_connected,
    our_layer,
)
from facecaffe.training.recipes.nets import Nets, Source
from facecaffe.training.recipes.settings import MARGIN_RECIPES


@dataclass(frozen=True)
class FaceNets(Nets):
    """Nets that FaceData feeds."""

    classes: int = 0

    data_layer = "FaceData"

    def data_tops(self) -> list[str]:
        return ["data", "label"]

    def data_options(self, source: Source, training: bool) -> dict[str, Any]:
        settings = self.settings
        sampling = {
            "pairs": settings.recipe == "deepid2" or None,
            "balance": settings.balance,
            "member": settings.member,
        }
        return {
            "root": source.root,
            "images_per_person": source.images_per_person,
            "random_negatives": source.random_negatives or None,
            "patch": settings.patch,
            "people_from": source.people_from,
            **(sampling if training else {}),
            "classes": None if settings.recipe == "triplet" else self.classes,
        }


class IdentityNets(FaceNets):
    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        if self.settings.recipe == "triplet":
            net.embedding = our_layer("L2Normalize", feature)
        return Outputs()

    def describe(self) -> str:
        return f"{self.classes:,} people"

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        settings, dropped = self.settings, self.dropped(net, feature)
        classifier = self.fresh("fc8" if "fc6" in net.tops else "fc6")
        if settings.recipe == "triplet":
            self._triplet(net, dropped)
            return
        if settings.recipe in MARGIN_RECIPES:
            self._softmax(net, *self._margin_classifier(net, classifier, dropped))
        else:
            scores = net[classifier] = fully_connected(dropped, self.classes)
            self._softmax(net, scores, net.label)
        if settings.center_weight:
            if settings.recipe in MARGIN_RECIPES:  # These leave the feature's length free.
                feature = net.embedding = our_layer("L2Normalize", feature)
            self._center(net, feature)
        if settings.recipe == "deepid2" and settings.verification_weight:
            self._verification(net, feature)

    def _softmax(self, net: NetSpec, scores: Top, labels: Top) -> None:
        # Sampled labels come from a layer with weights, so Caffe would want a gradient for them.
        only_scores = {} if labels is net.label else {"propagate_down": [True, False]}
        net.softmax_loss = L.SoftmaxWithLoss(scores, labels, **only_scores)
        if self.val:
            net.accuracy = L.Accuracy(scores, labels, include={"phase": caffe.TEST})

    def _margin_classifier(self, net: NetSpec, name: str, feature: Top) -> tuple[Top, Top]:
        settings = self.settings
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
            name=name,
            param=[weights, *[UNDECAYED] * is_norm, *[FROZEN] * counts],
        )
        if not settings.sample_rate:
            net.logits = tops
            return tops, net.label
        net.logits, net.sampled_label = tops
        return net.logits, net.sampled_label

    def _center(self, net: NetSpec, feature: Top) -> None:
        net.center_loss = our_layer(
            *("CenterLoss", feature, net.label),
            options={"classes": self.classes, "seed": self.settings.seed},
            name=self.fresh("center_loss"),
            param=[{"lr_mult": 1, "decay_mult": 2}],
            loss_weight=self.settings.center_weight,
        )

    def _triplet(self, net: NetSpec, feature: Top) -> None:
        names = ["triplet_loss", *TripletReport._fields[1:]]
        net.embedding = our_layer("L2Normalize", feature)
        tops = our_layer(
            *("TripletLoss", net.embedding, net.label),
            options={"margin": self.settings.margin, "mining": "semihard"},
            ntop=len(names),
            loss_weight=[1] + [0] * (len(names) - 1),
        )
        for name, top in zip(names, tops):
            net[name] = top

    def _verification(self, net: NetSpec, feature: Top) -> None:
        settings, is_cosine = self.settings, self.settings.verification == "cosine"
        # The paper's 200,000 pairs, but often enough to follow the features in a short run too.
        every = min(200_000, max(1, settings.max_iter * settings.batch_size // 100))
        net.verification_loss = our_layer(
            *("VerificationLoss", feature, net.label),
            options={"kind": settings.verification, "reset_every": None if is_cosine else every},
            name=self.fresh("verification_loss"),
            param=[UNDECAYED] if is_cosine else [FROZEN] * 2,
            loss_weight=settings.verification_weight,
            include={"phase": caffe.TRAIN},
        )
