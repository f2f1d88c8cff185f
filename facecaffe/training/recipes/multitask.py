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
    our_layer,
)
from facecaffe.training.recipes.identity import FaceNets
from facecaffe.training.recipes.nets import Source


@dataclass(frozen=True)
class TaskNets(FaceNets):
    """A classifier for each task and none for identity, as for gender."""

    tasks: Sequence[Task] = ()

    def data_tops(self) -> list[str]:
        labels = [f"{task.name}_label" for task in self.tasks]
        # With no table, the one task's classes are the set's own labels.
        return ["data", "label", *labels] if self.train.labels else ["data", *labels]

    def data_options(self, source: Source, training: bool) -> dict[str, Any]:
        options = {**super().data_options(source, training), "classes": None}
        return {**options, "labels": source.labels, "tasks": source.labels and list(self.tasks)}

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        dropped = self.dropped(net, feature)
        for task in self.tasks:
            self.add_task(net, dropped, task, 1)
        if self.train.labels:
            net.no_identity = L.Silence(net.label, ntop=0)

    def add_task(self, net: NetSpec, x: Top, task: Task, weight: float, **fields: Any) -> Top:
        scores = self.add_scores(net, x, task.name, len(task.classes), **fields)
        return self.add_softmax(net, task.name, scores, net[f"{task.name}_label"], weight)

    def add_scores(self, net: NetSpec, x: Top, name: str, classes: int, **fields: Any) -> Top:
        net[f"{name}_scores"] = fully_connected(x, classes, name=self.layer_of(name), **fields)
        return net[f"{name}_scores"]

    def layer_of(self, name: str) -> str:
        return self.fresh(f"{name}_scores")

    def add_softmax(
        self, net: NetSpec, name: str, scores: Top, labels: Top, weight: float, test: bool = True
    ) -> Top:
        ignored = {"ignore_label": MISSING}
        net[f"{name}_loss"] = L.SoftmaxWithLoss(
            scores, labels, loss_weight=weight, loss_param=ignored
        )
        if self.val and test:
            only_test = {"phase": caffe.TEST}
            net[f"{name}_accuracy"] = L.Accuracy(scores, labels, **ignored, include=only_test)
        return net[f"{name}_loss"]

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        for task in self.tasks:
            scores = self.add_scores(net, feature, task.name, len(task.classes))
            net[probabilities_of(task)] = L.Softmax(scores)
        # Layers that work in place keep the name of the blob that they started from.
        blob = next(
            one.bottom[0]
            for one in net.to_proto().layer
            if one.name == self.layer_of(self.tasks[0].name)
        )
        return Outputs(
            blob, tuple(self.tasks), tuple(Head(n, self.layer_of(n)) for n in self.heads())
        )

    def heads(self) -> list[str]:
        return [task.name for task in self.tasks]

    def describe(self) -> str:
        return "\n".join(task.describe() for task in self.tasks)


@dataclass(frozen=True)
class MultiTaskNets(TaskNets):
    """With `pose_groups`, it is pose-directed: each group has a classifier of people too."""

    pose_groups: tuple[tuple[int, ...], ...] = ()  # of the first task's classes
    knows_val_people: bool = True

    def data_options(self, source: Source, training: bool) -> dict[str, Any]:
        return {**super().data_options(source, training), "classes": self.classes}

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        settings, dropped = self.settings, self.dropped(net, feature)
        dynamic = settings.weighting in ("dynamic", "published")
        main_weight = 1 if not self.pose_groups else 0 if dynamic else 0.5
        scores = self.add_scores(net, dropped, IDENTITY, self.classes)
        main = {
            IDENTITY: self.add_softmax(
                net, IDENTITY, scores, net.label, main_weight, self.knows_val_people
            )
        }
        if self.pose_groups:
            main["groups"] = self._add_groups(net, dropped, main_weight)
            if dynamic:
                self._add_dynamic(net, "main", dropped, main, 1)

        dynamic &= len(self.tasks) > 1
        weight = 0 if dynamic else settings.side_weight / len(self.tasks)
        # Single-task: the side heads learn to read the feature, and leave it alone.
        fields: dict[str, Any] = (
            {"propagate_down": [False]} if settings.weighting == "single" else {}
        )
        if settings.quick_heads and (boost := round(1 / settings.side_weight, 3)) > 1:
            fields["param"] = [
                {"lr_mult": boost, "decay_mult": 1 / boost},
                {**BIAS, "lr_mult": 2 * boost},
            ]
        side = {
            task.name: self.add_task(net, dropped, task, weight, **fields) for task in self.tasks
        }
        if dynamic:
            self._add_dynamic(net, "side", dropped, side, settings.side_weight)

    def _group_names(self) -> list[str]:
        return [f"group{number}" for number in range(1, len(self.pose_groups) + 1)]

    def _add_groups(self, net: NetSpec, x: Top, weight: float) -> Top:
        names, poses, losses = self._group_names(), net[f"{self.tasks[0].name}_label"], []
        options = {"groups": self.pose_groups}
        routed = our_layer(
            "RouteByPose", net.label, poses, options=options, ntop=len(names), name="route"
        )
        for name, labels in zip(names, routed):
            net[f"{name}_label"] = labels
            scores = self.add_scores(net, x, name, self.classes)
            losses.append(self.add_softmax(net, name, scores, labels, 0, test=False))
        net.groups_loss = L.Eltwise(*losses, loss_weight=weight)
        return net.groups_loss

    def _add_dynamic(
        self, net: NetSpec, name: str, x: Top, losses: dict[str, Top], weight: float
    ) -> None:
        """With no filler, the weights start equal."""
        net[f"{name}_logits"] = L.InnerProduct(
            x, num_output=len(losses), param=[WEIGHT, BIAS], name=self.fresh(f"{name}_logits")
        )
        shown = [f"{task}_{what}" for what in ("weight", "own_loss") for task in losses]
        tops = our_layer(
            *("DynamicWeights", net[f"{name}_logits"], *losses.values()),
            options={"barrier": 0 if self.settings.weighting == "published" else None},
            ntop=1 + len(shown),
            loss_weight=[weight] + [0] * len(shown),
        )
        for top_name, top in zip([f"{name}_loss", *shown], tops):
            net[top_name] = top

    def heads(self) -> list[str]:
        return [IDENTITY, *super().heads(), *self._group_names()]

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        return replace(super().add_outputs(net, feature), pose_groups=self.pose_groups)

    def describe(self) -> str:
        pose = self.tasks[0]
        lines = [f"{self.classes:,} people", super().describe()]
        groups = [", ".join(pose.classes[n] for n in group) for group in self.pose_groups]
        if groups:
            lines.append(f"Groups by {pose.name}: {' | '.join(groups)}")
        return "\n".join([*lines, f"Weighting: {self.settings.weighting}"])
