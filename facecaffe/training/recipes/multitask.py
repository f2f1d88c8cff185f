"""Heads for labels such as pose or gender: alone, or beside identity (Yin and Liu, TIP 2018)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Sequence

import caffe
from caffe import layers as L
from face_io.labels.tasks import MISSING, Task
from face_io.models.deploy import IDENTITY, Head, Outputs, probabilities_of
from facecaffe.training.backbones.parts import (
    BIAS,
    WEIGHT,
    NetSpec,
    Top,
    fully_connected,
    name_tops,
    only_the_first_is_a_loss,
    our_layer,
)
from facecaffe.training.recipes.identity import FaceNets
from facecaffe.training.recipes.nets import Feed, Goals


@dataclass(frozen=True)
class TaskNets(FaceNets):
    """A classifier for each task and none for identity, as for gender."""

    tasks: Sequence[Task] = ()

    def goals(self) -> Goals:
        return Goals(tasks=self.tasks)

    def identity_classes(self) -> int | None:
        return None

    def data_tops(self) -> list[str]:
        labels = [f"{task.name}_label" for task in self.tasks]
        if not self.train.labels:  # With no table, the set's own labels are the one task's.
            return ["data", *labels]
        return ["data", "label", *labels]

    def data_options(self, feed: Feed, training: bool) -> dict[str, Any]:
        options = super().data_options(feed, training)
        if feed.labels:
            options["labels"] = feed.labels
            options["tasks"] = list(self.tasks)
        return options

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        dropped = self.with_dropout(net, feature)
        for task in self.tasks:
            self._add_task(net, dropped, task, weight=1)
        if self.train.labels:
            net.no_identity = L.Silence(net.label, ntop=0)

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        for task in self.tasks:
            scores = self._add_scores(net, feature, task.name, len(task.classes))
            net[probabilities_of(task)] = L.Softmax(scores)
        heads = tuple(Head(name, self._classifier_of(name)) for name in self._head_names())
        return Outputs(self._feature_blob(net), tuple(self.tasks), heads)

    def _feature_blob(self, net: NetSpec) -> str:
        """Layers that work in place keep their bottom's name, so ask what a classifier reads."""
        layers = {layer.name: layer for layer in net.to_proto().layer}
        first_classifier = layers[self._classifier_of(self.tasks[0].name)]
        return str(first_classifier.bottom[0])

    def _head_names(self) -> list[str]:
        return [task.name for task in self.tasks]

    def _classifier_of(self, head: str) -> str:
        return self.fresh(f"{head}_scores")

    def _add_task(self, net: NetSpec, x: Top, task: Task, weight: float, **fields: Any) -> Top:
        """Add the task's classifier, which takes the `fields`, and return its loss."""
        scores = self._add_scores(net, x, task.name, len(task.classes), **fields)
        labels = net[f"{task.name}_label"]
        loss = _add_softmax_loss(net, task.name, scores, labels, weight)
        if self.val:
            _add_accuracy(net, task.name, scores, labels)
        return loss

    def _add_scores(self, net: NetSpec, x: Top, head: str, classes: int, **fields: Any) -> Top:
        scores = fully_connected(x, classes, name=self._classifier_of(head), **fields)
        net[f"{head}_scores"] = scores
        return scores


@dataclass(frozen=True)
class MultiTaskNets(TaskNets):
    """A classifier of people, beside those of the side tasks.

    With `pose_groups` it is pose-directed: each group has a classifier of people too.
    """

    pose_groups: tuple[tuple[int, ...], ...] = ()  # Each group's classes of the first task.
    knows_val_people: bool = True  # If not, identity has no accuracy on the validation set.

    def goals(self) -> Goals:
        poses = self.tasks[0].classes
        groups = []
        for group in self.pose_groups:
            groups.append([poses[label] for label in group])
        return Goals(self.people, self.tasks, groups, self.settings.weighting)

    def identity_classes(self) -> int | None:
        return self.classes

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        dropped = self.with_dropout(net, feature)
        if self.pose_groups:
            self._add_pose_directed_identity(net, dropped)
        else:
            self._add_identity(net, dropped, weight=1)
        self._add_side_tasks(net, dropped)

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        return replace(super().add_outputs(net, feature), pose_groups=self.pose_groups)

    @property
    def _learns_weights(self) -> bool:
        return self.settings.weighting in ("dynamic", "published")

    def _head_names(self) -> list[str]:
        return [IDENTITY, *super()._head_names(), *self._group_names()]

    def _group_names(self) -> list[str]:
        return [f"group{number}" for number in range(1, len(self.pose_groups) + 1)]

    def _add_identity(self, net: NetSpec, x: Top, weight: float) -> Top:
        """Add the classifier of people in all poses, and return its loss."""
        scores = self._add_scores(net, x, IDENTITY, self.classes, param=self.classifier_params())
        loss = _add_softmax_loss(net, IDENTITY, scores, net.label, weight)
        if self.val and self.knows_val_people:
            _add_accuracy(net, IDENTITY, scores, net.label)
        return loss

    def _add_pose_directed_identity(self, net: NetSpec, x: Top) -> None:
        # Losses whose weights are learned count only through the layer that mixes them.
        weight = 0 if self._learns_weights else 0.5
        losses = {
            IDENTITY: self._add_identity(net, x, weight),
            "groups": self._add_groups(net, x, weight),
        }
        if self._learns_weights:
            self._add_learned_mix(net, "main", x, losses, weight=1)

    def _add_groups(self, net: NetSpec, x: Top, weight: float) -> Top:
        """Add a classifier of people for each pose group, and return the sum of their losses."""
        names = self._group_names()
        routed_labels = our_layer(
            "RouteByPose",
            net.label,
            net[f"{self.tasks[0].name}_label"],
            options={"groups": self.pose_groups},
            ntop=len(names),
            name="route",
        )
        losses = []
        for name, labels in zip(names, routed_labels):
            net[f"{name}_label"] = labels
            scores = self._add_scores(net, x, name, self.classes, param=self.classifier_params())
            losses.append(_add_softmax_loss(net, name, scores, labels, weight=0))
        net.groups_loss = L.Eltwise(*losses, loss_weight=weight)
        return net.groups_loss

    def _add_side_tasks(self, net: NetSpec, x: Top) -> None:
        side_weight = self.settings.side_weight
        is_mixed = self._learns_weights and len(self.tasks) > 1
        weight = 0 if is_mixed else side_weight / len(self.tasks)
        fields = self._side_classifier_fields()
        losses = {}
        for task in self.tasks:
            losses[task.name] = self._add_task(net, x, task, weight, **fields)
        if is_mixed:
            self._add_learned_mix(net, "side", x, losses, side_weight)

    def _side_classifier_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.settings.weighting == "single":
            # The side heads learn to read the feature, and leave it alone.
            fields["propagate_down"] = [False]
        boost = round(1 / self.settings.side_weight, 3)
        if self.settings.quick_heads and boost > 1:
            fields["param"] = [
                {"lr_mult": boost, "decay_mult": 1 / boost},
                {**BIAS, "lr_mult": 2 * boost},
            ]
        return fields

    def _add_learned_mix(
        self, net: NetSpec, name: str, x: Top, losses: dict[str, Top], weight: float
    ) -> None:
        """Add a weighted sum of the losses, whose weights are learned from the feature."""
        # With no filler, the logits start at 0 and so the weights start equal.
        logits = L.InnerProduct(
            x, num_output=len(losses), param=[WEIGHT, BIAS], name=self.fresh(f"{name}_logits")
        )
        net[f"{name}_logits"] = logits

        names = [f"{name}_loss"]
        names += [f"{task}_weight" for task in losses]
        names += [f"{task}_own_loss" for task in losses]
        tops = our_layer(
            "DynamicWeights",
            logits,
            *losses.values(),
            options={"barrier": 0 if self.settings.weighting == "published" else None},
            ntop=len(names),
            loss_weight=only_the_first_is_a_loss(weight, len(names)),
        )
        name_tops(net, names, tops)


def _add_softmax_loss(net: NetSpec, head: str, scores: Top, labels: Top, weight: float) -> Top:
    loss = L.SoftmaxWithLoss(
        scores, labels, loss_weight=weight, loss_param={"ignore_label": MISSING}
    )
    net[f"{head}_loss"] = loss
    return loss


def _add_accuracy(net: NetSpec, head: str, scores: Top, labels: Top) -> None:
    net[f"{head}_accuracy"] = L.Accuracy(
        scores, labels, ignore_label=MISSING, include={"phase": caffe.TEST}
    )
