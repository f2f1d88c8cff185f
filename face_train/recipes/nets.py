"""The train_val and deploy nets of each recipe: data, a backbone, and a loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Collection

import caffe
from caffe import layers as L
from caffe.proto import caffe_pb2
from face_io.images import Shape
from face_io.preprocessing import Preprocessing
from face_train.backbones import BACKBONES
from face_train.backbones.parts import FROZEN, NetSpec, Top, our_layer
from face_train.recipes.losses import Losses
from face_train.recipes.settings import Settings

PREPROCESSING = Preprocessing()
JITTER = {"scale": 0.08, "rotation": 8, "shift": 0.05, "brightness": 0.3}


@dataclass(frozen=True)
class Source:
    """Where a data layer reads, and how its batches are made up."""

    path: str
    batch_size: int
    images_per_person: int | None = None
    random_negatives: int = 0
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
        feature = self._backbone(net)
        if self.settings.recipe == "triplet":
            net.embedding = our_layer("L2Normalize", feature)
        return self._named(net)

    def train_val(self) -> caffe_pb2.NetParameter:
        settings, net = self.settings, caffe.NetSpec()
        training = {
            "pairs": settings.recipe == "deepid2" or None,
            "flip": True,
            "jitter": JITTER if settings.jitter else None,
            "balance": settings.balance and list(settings.balance),
            "member": settings.member,
        }
        own = {
            "name": self._fresh("train_data"),
            "include": {"phase": caffe.TRAIN},
            "param": [FROZEN],
        }
        net.data, net.label = self._data(self.train, own, training)
        Losses(net, settings, self.classes, bool(self.val), self._fresh).add(self._backbone(net))

        definition = self._named(net)
        if self.val:  # A NetSpec cannot hold two tops of one name.
            test, own = caffe.NetSpec(), {"name": "val_data", "include": {"phase": caffe.TEST}}
            test.data, test.label = self._data(self.val, own, {})
            definition.layer.insert(1, test.to_proto().layer[0])
        return definition

    def _backbone(self, net: NetSpec) -> Top:
        return BACKBONES[self.settings.net](net, net.data, self.shape, self.settings.feature_size)

    def _data(self, source: Source, fields: dict[str, Any], training: dict[str, Any]) -> Any:
        options = {
            "source": source.path,
            "root": source.root,
            "batch_size": source.batch_size,
            "images_per_person": source.images_per_person,
            "random_negatives": source.random_negatives or None,
            "patch": self.settings.patch,
            **training,
            "mean": PREPROCESSING.mean[0],
            "scale": PREPROCESSING.scale,
            "seed": self.settings.seed,
            "shape": list(self.shape),
            "classes": None if self.settings.recipe == "triplet" else self.classes,
        }
        return our_layer("FaceData", options=options, ntop=2, **fields)

    def _fresh(self, name: str) -> str:
        """Caffe loads weights by layer name, so a name that the old model lacks starts afresh."""
        while name in self.taken_names:
            name += "_new"
        return name

    def _named(self, net: NetSpec) -> caffe_pb2.NetParameter:
        definition = net.to_proto()
        definition.name = f"{self.settings.net}_{self.settings.recipe}"
        return definition
