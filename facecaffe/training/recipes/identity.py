"""The recipes that learn who is shown, and what each puts after the feature."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import caffe
from caffe import layers as L
from caffe_layers.classifiers import SphereFaceOptions
from caffe_layers.maths.triplet import TripletReport
from face_io.models.deploy import Outputs
from facecaffe.training.backbones.parts import (
    BIAS,
    FROZEN,
    UNDECAYED,
    NetSpec,
    Top,
    fully_connected,
    name_tops,
    only_the_first_is_a_loss,
    our_layer,
)
from facecaffe.training.recipes.nets import Feed, Goals, Nets
from facecaffe.training.recipes.settings import MARGIN_RECIPES

_PAIRS_PER_MARGIN = 200_000  # DeepID2's authors set their margin anew after so many pairs.
_LAMBDA_FALL = SphereFaceOptions.base / SphereFaceOptions.lambda_min


@dataclass(frozen=True)
class FaceNets(Nets):
    """Nets that the FaceData layer feeds."""

    classes: int = 0  # The number of rows that a classifier of people needs.
    people: int = 0  # The number of those whom it trains on.

    data_layer = "FaceData"

    def data_tops(self) -> list[str]:
        return ["data", "label"]

    def data_options(self, feed: Feed, training: bool) -> dict[str, Any]:
        settings = self.settings
        options: dict[str, Any] = {
            "root": feed.root,
            "images_per_person": feed.images_per_person,
            "random_negatives": feed.random_negatives or None,
            "patch": settings.patch,
            "people_from": feed.people_from,
            "hold_out": feed.hold_out,
        }
        if training:
            if settings.recipe == "deepid2":
                options["pairs"] = True
            options["balance"] = settings.balance
            options["balance_task"] = settings.balance_task
            options["member"] = settings.member
        options["classes"] = self.identity_classes()
        return options

    def identity_classes(self) -> int | None:
        """Return the size of the classifier of people, or None if the net has none."""
        return None if self.settings.recipe == "triplet" else self.classes

    def classifier_params(self) -> list[dict[str, Any]]:
        """Return how the solver treats the weights and the biases of a classifier of people."""
        settings = self.settings
        weights = {"lr_mult": settings.classifier_lr_mult}
        return [{**weights, "decay_mult": settings.classifier_decay_mult}, BIAS]


class IdentityNets(FaceNets):
    """Softmax, center loss, triplets, the margin losses and DeepID2."""

    @property
    def centres_unit_features(self) -> bool:
        """Margin losses leave the feature's length free, so center loss would only shrink it."""
        return self.settings.recipe in MARGIN_RECIPES

    def goals(self) -> Goals:
        return Goals(people=self.people)

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        if self.settings.recipe == "triplet":
            _add_embedding(net, feature)
        return Outputs()

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        settings = self.settings
        dropped = self.with_dropout(net, feature)
        if settings.recipe == "triplet":
            self._add_triplet_loss(net, dropped)
            return

        # caffe-face calls the classifier fc6, a name that the ImageNet nets have taken already.
        classifier = self.fresh("fc8" if "fc6" in net.tops else "fc6")
        if settings.recipe in MARGIN_RECIPES:
            scores, labels = self._add_margin_classifier(net, classifier, dropped)
            self._add_softmax_loss(net, scores, labels)
        else:
            net[classifier] = fully_connected(dropped, self.classes, param=self.classifier_params())
            self._add_softmax_loss(net, net[classifier], net.label)

        if settings.center_weight:
            self._add_center_loss(net, feature)
        if settings.recipe == "deepid2" and settings.verification_weight:
            self._add_verification_loss(net, feature)

    def _add_softmax_loss(self, net: NetSpec, scores: Top, labels: Top) -> None:
        fields = {}
        if labels is not net.label:
            # Sampled labels come from a layer with weights, so Caffe would want their gradient.
            fields["propagate_down"] = [True, False]
        net.softmax_loss = L.SoftmaxWithLoss(scores, labels, **fields)
        if self.val:
            net.accuracy = L.Accuracy(scores, labels, include={"phase": caffe.TEST})

    def _add_margin_classifier(self, net: NetSpec, name: str, feature: Top) -> tuple[Top, Top]:
        """Return its scores, and the labels that go with them."""
        settings = self.settings
        margin = settings.margin
        if settings.recipe == "sphereface" and margin:
            margin = int(margin)
        options = {
            "classes": self.classes,
            "scale": settings.logit_scale,
            "margin": margin,
            **self._margin_schedule(),
            "sample_rate": settings.sample_rate,
            "seed": settings.seed,
        }
        tops = our_layer(
            MARGIN_RECIPES[settings.recipe],
            feature,
            net.label,
            options=options,
            ntop=2 if settings.sample_rate else 1,
            name=name,
            param=self._margin_classifier_params(),
        )
        if not settings.sample_rate:
            net.logits = tops
            return net.logits, net.label
        net.logits, net.sampled_label = tops
        return net.logits, net.sampled_label

    def _margin_schedule(self) -> dict[str, Any]:
        steps = self.settings.margin_steps
        if not steps:
            return {}
        if self.settings.recipe == "sphereface":  # Its lambda then falls to its floor in that time.
            return {"gamma": float(f"{_LAMBDA_FALL / steps:.3g}")}
        return {"margin_steps": steps}

    def _margin_classifier_params(self) -> list[dict[str, Any]]:
        """Return how the solver treats each of the classifier's blobs."""
        settings = self.settings
        is_normface = settings.recipe == "normface"
        decay = 0 if is_normface else settings.classifier_decay_mult
        params: list[dict[str, Any]] = [
            {"lr_mult": settings.classifier_lr_mult, "decay_mult": decay}
        ]
        if is_normface:
            params.append(UNDECAYED)  # This blob is the scale, which NormFace learns.
        if settings.recipe == "sphereface" or settings.sample_rate or settings.margin_steps:
            params.append(FROZEN)  # This blob counts the steps.
        return params

    def _add_center_loss(self, net: NetSpec, feature: Top) -> None:
        if self.centres_unit_features:
            feature = _add_embedding(net, feature)
        alpha = self.settings.center_alpha
        net.center_loss = our_layer(
            "CenterLoss",
            feature,
            net.label,
            options={"classes": self.classes, "seed": self.settings.seed, "alpha": alpha},
            name=self.fresh("center_loss"),
            param=[FROZEN if alpha else {"lr_mult": 1, "decay_mult": 2}],
            loss_weight=self.settings.center_weight,
        )

    def _add_triplet_loss(self, net: NetSpec, feature: Top) -> None:
        names = ["triplet_loss", *TripletReport._fields[1:]]
        tops = our_layer(
            "TripletLoss",
            _add_embedding(net, feature),
            net.label,
            options={"margin": self.settings.margin, "mining": "semihard"},
            ntop=len(names),
            loss_weight=only_the_first_is_a_loss(1, len(names)),
        )
        name_tops(net, names, tops)

    def _add_verification_loss(self, net: NetSpec, feature: Top) -> None:
        settings = self.settings
        options: dict[str, Any] = {"kind": settings.verification}
        if settings.verification == "cosine":
            params = [UNDECAYED]
        else:
            params = [FROZEN, FROZEN]
            # In a short run too, the margin must be set often enough to follow the features.
            hundredth_of_run = max(1, settings.max_iter * settings.batch_size // 100)
            options["reset_every"] = min(_PAIRS_PER_MARGIN, hundredth_of_run)
        net.verification_loss = our_layer(
            "VerificationLoss",
            feature,
            net.label,
            options=options,
            name=self.fresh("verification_loss"),
            param=params,
            loss_weight=settings.verification_weight,
            include={"phase": caffe.TRAIN},
        )


def _add_embedding(net: NetSpec, feature: Top) -> Top:
    """Add the feature at unit length."""
    net.embedding = our_layer("L2Normalize", feature)
    return net.embedding
