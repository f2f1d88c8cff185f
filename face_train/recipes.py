"""The train_val and deploy nets of each recipe: data, a backbone, and a loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Collection

import caffe
from caffe import layers as L
from caffe.proto import caffe_pb2
from caffe_layers.options import format_options
from face_io.images import Shape
from face_io.preprocessing import Preprocessing
from face_train.backbones import BACKBONES, BIAS, FROZEN, WEIGHT, XAVIER, NetSpec, Top
from face_train.settings import Settings

PREPROCESSING = Preprocessing()
JITTER = {"scale": 0.08, "rotation": 8, "shift": 0.05, "brightness": 0.3}
TRIPLET_MARGIN = 0.2

_IN_TRAIN, _IN_TEST = {"phase": caffe.TRAIN}, {"phase": caffe.TEST}


@dataclass(frozen=True)
class Source:
    """Where a data layer reads, and how many images at a time."""

    path: str
    batch_size: int
    images_per_person: int | None = None
    root: str | None = None


@dataclass(frozen=True)
class Nets:
    settings: Settings
    shape: Shape
    classes: int
    train: Source
    val: Source | None = None
    taken_names: Collection[str] = ()  # The layers of a model to fine-tune from.

    def deploy(self) -> caffe_pb2.NetParameter:
        net = caffe.NetSpec()
        net.data = L.Input(shape={"dim": [1, *self.shape]})
        feature = BACKBONES[self.settings.net](net, net.data, self.shape)
        if self.settings.recipe == "triplet":
            net.embedding = _python("L2Normalize", feature)
        return self._named(net)

    def train_val(self) -> caffe_pb2.NetParameter:
        settings, net = self.settings, caffe.NetSpec()
        augmentation: dict[str, Any] = {
            "flip": True,
            **({"jitter": JITTER} if settings.jitter else {}),
        }
        augmentation.update(
            balance=settings.balance and list(settings.balance), member=settings.member
        )
        own = {"name": self._fresh("train_data"), "include": _IN_TRAIN, "param": [FROZEN]}
        net.data, net.label = self._data(self.train, own, augmentation)
        feature = dropped = BACKBONES[settings.net](net, net.data, self.shape)
        if settings.dropout:
            dropped = net.dropped = L.Dropout(feature, dropout_ratio=settings.dropout)
        if settings.recipe == "triplet":
            self._add_triplet_loss(net, dropped)
        else:
            self._add_softmax_loss(net, dropped)
        if settings.recipe == "center":
            self._add_center_loss(net, feature)

        definition = self._named(net)
        if self.val:  # A NetSpec cannot hold two tops of one name.
            test = caffe.NetSpec()
            test.data, test.label = self._data(
                self.val, {"name": "val_data", "include": _IN_TEST}, {}
            )
            definition.layer.insert(1, test.to_proto().layer[0])
        return definition

    def _data(self, source: Source, fields: dict[str, Any], augmentation: dict[str, Any]) -> Any:
        options = {
            "source": source.path,
            "root": source.root,
            "batch_size": source.batch_size,
            "images_per_person": source.images_per_person,
            "patch": self.settings.patch,
            **augmentation,
            "mean": PREPROCESSING.mean[0],
            "scale": PREPROCESSING.scale,
            "seed": self.settings.seed,
            "shape": list(self.shape),
            "classes": None if self.settings.recipe == "triplet" else self.classes,
        }
        given = {key: value for key, value in options.items() if value is not None}
        return _python("FaceData", options=given, ntop=2, **fields)

    def _add_softmax_loss(self, net: NetSpec, feature: Top) -> None:
        scores = L.InnerProduct(
            feature, num_output=self.classes, weight_filler=XAVIER, param=[WEIGHT, BIAS]
        )
        net[self._fresh("fc6")] = scores
        net.softmax_loss = L.SoftmaxWithLoss(scores, net.label)
        if self.val:
            net.accuracy = L.Accuracy(scores, net.label, include=_IN_TEST)

    def _add_center_loss(self, net: NetSpec, feature: Top) -> None:
        net.center_loss = _python(
            "CenterLoss",
            feature,
            net.label,
            options={"classes": self.classes, "seed": self.settings.seed},
            name=self._fresh("center_loss"),
            param=[{"lr_mult": 1, "decay_mult": 2}],
            loss_weight=self.settings.center_weight,
        )

    def _add_triplet_loss(self, net: NetSpec, feature: Top) -> None:
        net.embedding = _python("L2Normalize", feature)
        names = [
            "triplet_loss",
            "accuracy",
            "active_share",
            "positive_distance",
            "negative_distance",
        ]
        options = {"margin": TRIPLET_MARGIN, "mining": "semihard"}
        weights = [1] + [0] * (len(names) - 1)
        tops = _python(
            "TripletLoss",
            net.embedding,
            net.label,
            options=options,
            ntop=len(names),
            loss_weight=weights,
        )
        for name, top in zip(names, tops):
            net[name] = top

    def _fresh(self, name: str) -> str:
        """Caffe loads weights by layer name, so a name that the old model lacks starts afresh."""
        while name in self.taken_names:
            name += "_new"
        return name

    def _named(self, net: NetSpec) -> caffe_pb2.NetParameter:
        definition = net.to_proto()
        definition.name = f"{self.settings.net}_{self.settings.recipe}"
        return definition


def _python(layer: str, *bottoms: Top, options: dict[str, Any] | None = None, **fields: Any) -> Any:
    described = {"param_str": format_options(**options)} if options else {}
    return L.Python(*bottoms, module="caffe_layers", layer=layer, **described, **fields)
