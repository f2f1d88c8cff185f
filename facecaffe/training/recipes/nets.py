"""What the train_val and deploy nets of all recipes share: data, a backbone, and then a head."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Collection, Sequence

import caffe
from caffe import layers as L
from caffe.proto import caffe_pb2
from face_io.models.deploy import Deploy, Outputs
from face_io.pixels.images import Shape
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.training.backbones import BACKBONES
from facecaffe.training.backbones.parts import FROZEN, NetSpec, Top, our_layer
from facecaffe.training.recipes.settings import Settings


@dataclass(frozen=True)
class Source:
    """Where a data layer reads, and how its batches are made up."""

    path: str
    batch_size: int
    images_per_person: int | None = None
    random_negatives: int = 0
    root: str | None = None
    labels: str | None = None
    people_from: str | None = None
    mark: str | None = None


@dataclass(frozen=True)
class Nets:
    settings: Settings
    shape: Shape
    train: Source
    images: int = 0  # How many it trains on.
    val: Source | None = None
    test_batches: int = 0
    taken_names: Collection[str] = ()  # The layers of a model to fine-tune from.
    notes: Sequence[str] = ()  # For the user.
    started_from: str | None = None
    allows_overlap: bool = False

    data_layer: ClassVar[str]

    def data_tops(self) -> list[str]:
        raise NotImplementedError

    def data_options(self, source: Source, training: bool) -> dict[str, Any]:
        """Beyond those that all data layers take."""
        raise NotImplementedError

    def add_losses(self, net: NetSpec, feature: Top) -> None:
        raise NotImplementedError

    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        raise NotImplementedError

    def describe(self) -> str:
        """What the net learns, for the user."""
        raise NotImplementedError

    @property
    def preprocessing(self) -> Preprocessing:
        settings, mean = self.settings, self.settings.mean
        mean = mean if self.shape[0] == len(mean) else (round(sum(mean) / len(mean), 2),)
        return Preprocessing(mean, settings.scale, patch=settings.patch)

    def deploy(self, with_head: bool = True) -> Deploy:
        net = caffe.NetSpec()
        net.data = L.Input(shape={"dim": [1, *self.shape]})
        feature = self._backbone(net)
        outputs = self.add_outputs(net, feature) if with_head else Outputs()
        return Deploy(self._named(net), self.preprocessing, outputs)

    def train_val(self) -> caffe_pb2.NetParameter:
        net = caffe.NetSpec()
        self._add_data(net, self.train, name=self.fresh("train_data"), param=[FROZEN])
        self.add_losses(net, self._backbone(net))
        definition = self._named(net)
        if self.val:  # A NetSpec cannot hold two tops of one name.
            test = caffe.NetSpec()
            self._add_data(test, self.val, name="val_data")
            definition.layer.insert(1, test.to_proto().layer[0])
        return definition

    def _backbone(self, net: NetSpec) -> Top:
        return BACKBONES[self.settings.net](net, net.data, self.shape, self.settings.feature_size)

    def _add_data(self, net: NetSpec, source: Source, **fields: Any) -> None:
        settings, training, mean = self.settings, source is self.train, self.preprocessing.mean
        options = {
            "source": source.path,
            "batch_size": source.batch_size,
            "flip": (training and settings.flip) or None,
            "jitter": settings.jitter_limits if training and settings.jitter else None,
            "mean": mean[0] if len(mean) == 1 else mean,
            "scale": settings.scale,
            "seed": settings.seed,
            "shape": self.shape,
            **self.data_options(source, training),
        }
        if training:
            options.update(source_mark=source.mark, started_from=self.started_from)
        else:
            options.update(unseen_by=self.train.path, allow_overlap=self.allows_overlap or None)
        names, phase = self.data_tops(), {"phase": caffe.TRAIN if training else caffe.TEST}
        tops = our_layer(self.data_layer, options=options, ntop=len(names), include=phase, **fields)
        for name, top in zip(names, tops):
            net[name] = top

    def fresh(self, name: str) -> str:
        """Caffe loads weights by layer name, so a name that the old model lacks starts afresh."""
        while name in self.taken_names:
            name += "_new"
        return name

    def dropped(self, net: NetSpec, feature: Top) -> Top:
        if self.settings.dropout:
            feature = net.dropped = L.Dropout(feature, dropout_ratio=self.settings.dropout)
        return feature

    def _named(self, net: NetSpec) -> caffe_pb2.NetParameter:
        definition = net.to_proto()
        definition.name = f"{self.settings.net}_{self.settings.recipe}"
        return definition
