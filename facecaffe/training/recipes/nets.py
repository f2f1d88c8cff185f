"""What the train_val and deploy nets of all recipes share: data, a backbone, and then a head."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, ClassVar, Collection, Mapping, NamedTuple, Sequence

import caffe
from caffe import layers as L
from caffe.proto import caffe_pb2
from face_io.labels.tasks import Task
from face_io.models.deploy import Deploy, Outputs
from face_io.pixels.images import Shape
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.training.backbones import BACKBONES
from facecaffe.training.backbones.deployed import PLACEHOLDER, DeployedNet, unused_name
from facecaffe.training.backbones.parts import FROZEN, NetSpec, Top, name_tops, named, our_layer
from facecaffe.training.recipes.settings import RecipeSettings


@dataclass(frozen=True)
class Feed:
    """Where a data layer reads, and how its batches are made up.

    Paths are text, as the prototxt will have them.
    """

    path: str
    batch_size: int
    images_per_person: int | None = None
    random_negatives: int = 0
    root: str | None = None  # Where the paths of a list start.
    labels: str | None = None  # The table that has the tasks' labels.
    people_from: str | None = None  # Another set, whose numbering of the people this one takes.
    hold_out: int | None = None  # This many of its people are never trained on.
    mark: str | None = None  # It tells later whether the data is still the same.


class Goals(NamedTuple):
    """What a net learns. What does not apply to a recipe is None or empty."""

    people: int | None = None
    tasks: Sequence[Task] = ()
    pose_groups: Sequence[Sequence[str]] = ()  # The names of each group's classes.
    weighting: str | None = None
    points: Sequence[str] = ()


@dataclass(frozen=True)
class Nets(ABC):
    """Builds a recipe's train_val and deploy nets. A subclass supplies the labels and the head."""

    settings: RecipeSettings
    shape: Shape  # The input's channels, height and width.
    train: Feed
    images: int = 0  # The number of images that it trains on.
    val: Feed | None = None
    test_batches: int = 0
    deployed: DeployedNet | None = None  # The backbone, unless the settings name one of ours.
    # For some layers, a factor on the rate of each blob, in place of the layer's own.
    rates: Mapping[str, Sequence[float]] = field(default_factory=dict)
    frozen: Sequence[str] = ()  # The layers that keep the weights which they start with.
    taken_names: Collection[str] = ()  # The layers of a model to fine-tune from.
    started_from: str | None = None  # That model's path.
    allows_overlap: bool = False

    data_layer: ClassVar[str]

    @abstractmethod
    def data_tops(self) -> list[str]:
        """Return the names of the data layer's tops, the images first."""

    @abstractmethod
    def data_options(self, feed: Feed, training: bool) -> dict[str, Any]:
        """Return the options that only this recipe's data layer takes. None leaves one out."""

    @abstractmethod
    def add_losses(self, net: NetSpec, feature: Top) -> None:
        """Add what follows the feature in the train_val net."""

    @abstractmethod
    def add_outputs(self, net: NetSpec, feature: Top) -> Outputs:
        """Add what follows the feature in the deploy net, and return what its outputs mean."""

    @abstractmethod
    def goals(self) -> Goals:
        """Return what the net learns."""

    @property
    def preprocessing(self) -> Preprocessing:
        """What is done to the pixels. Means that do not match the channels are averaged."""
        mean = self.settings.mean
        if len(mean) != self.shape[0]:
            mean = (round(sum(mean) / len(mean), 2),)
        return Preprocessing(mean, self.settings.scale, self.settings.rgb, self.settings.patch)

    def deploy(self, with_head: bool = True) -> Deploy:
        """Build the net that takes one image. Without its head, it ends at the feature."""
        net = caffe.NetSpec()
        net.data = L.Input(shape={"dim": [1, *self.shape]})
        feature = self._add_backbone(net)
        outputs = self.add_outputs(net, feature) if with_head else Outputs()
        return Deploy(self._definition_of(net), self.preprocessing, outputs)

    def train_val(self) -> caffe_pb2.NetParameter:
        """Build the net that the solver trains and, with validation data, tests."""
        net = caffe.NetSpec()
        self._add_data(net, self.train, name=self.fresh("train_data"), param=[FROZEN])
        feature = self._add_backbone(net)
        self.add_losses(net, self._with_warm_up(net, feature))
        definition = self._definition_of(net)
        for layer in definition.layer:
            self._set_how_it_learns(layer)
        _align_shared_rates(definition)
        if self.settings.xavier_fillers:
            _replace_gaussian_fillers(definition)
        if self.val:
            # Both data layers have the same tops, which one NetSpec cannot hold.
            test = caffe.NetSpec()
            self._add_data(test, self.val, name="val_data")
            definition.layer.insert(1, test.to_proto().layer[0])
        return definition

    def without_data(self) -> caffe_pb2.NetParameter:
        """Build the train_val net with an Input layer in place of its data, for labelled faces."""
        definition = self.train_val()
        if self.val:
            del definition.layer[1]
        tops = self.data_tops()
        stand_in = caffe_pb2.LayerParameter(name="input", type="Input", top=tops)
        stand_in.input_param.shape.add(dim=[2, *self.shape])
        for _ in tops[1:]:
            stand_in.input_param.shape.add(dim=[2])
        definition.layer[0].CopyFrom(stand_in)
        return definition

    def head_layers(self) -> list[caffe_pb2.LayerParameter]:
        """Return the layers of the train_val net that come after the backbone."""
        backbone = {layer.name for layer in self.deploy(with_head=False).net.layer}
        layers = self.train_val().layer
        return [layer for layer in layers if layer.bottom and layer.name not in backbone]

    def fresh(self, name: str) -> str:
        """Return a layer name that the model to fine-tune from lacks.

        Caffe loads weights by layer name, so such a layer starts afresh.
        """
        return unused_name(name, self.taken_names)

    def with_dropout(self, net: NetSpec, feature: Top) -> Top:
        """Return the feature after dropout, or as it is if the settings ask for none."""
        if not self.settings.dropout:
            return feature
        net.dropped = L.Dropout(feature, dropout_ratio=self.settings.dropout)
        return net.dropped

    def _add_backbone(self, net: NetSpec) -> Top:
        if self.deployed:
            name = unused_name(self.deployed.feature, net.tops)
            return named(net, name, getattr(L, PLACEHOLDER)(net.data))
        add_layers = BACKBONES[self.settings.net]
        return add_layers(net, net.data, self.shape, self.settings.feature_size)

    def _with_warm_up(self, net: NetSpec, feature: Top) -> Top:
        if not self.settings.warm_up:
            return feature
        net.warm_up = our_layer(
            "WarmUp",
            feature,
            options={"steps": self.settings.warm_up},
            name=self.fresh("warm_up"),
            param=[FROZEN],
            in_place=True,
            include={"phase": caffe.TRAIN},
        )
        return net.warm_up

    def _set_how_it_learns(self, layer: caffe_pb2.LayerParameter) -> None:
        if layer.type == "BatchNorm":  # Its blobs are statistics, which have no rate.
            if self.settings.fixed_statistics or layer.name in self.frozen:
                layer.batch_norm_param.use_global_stats = True
            return
        for index, rate in enumerate(self.rates.get(layer.name, ())):
            if index == len(layer.param):
                layer.param.add()
            if layer.param[index].lr_mult:  # What the net itself holds still stays so.
                layer.param[index].lr_mult = rate

    def _add_data(self, net: NetSpec, feed: Feed, **fields: Any) -> None:
        training = feed is self.train
        names = self.data_tops()
        tops = our_layer(
            self.data_layer,
            options=self._all_data_options(feed, training),
            ntop=len(names),
            include={"phase": caffe.TRAIN if training else caffe.TEST},
            **fields,
        )
        name_tops(net, names, tops)

    def _all_data_options(self, feed: Feed, training: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"source": feed.path, "batch_size": feed.batch_size}
        if training and self.settings.flip:
            options["flip"] = True
        if training and self.settings.jitter:
            options["jitter"] = self.settings.jitter_limits

        mean = self.preprocessing.mean
        options["mean"] = mean[0] if len(mean) == 1 else mean
        options["scale"] = self.settings.scale
        options["rgb"] = self.settings.rgb or None
        options["seed"] = self.settings.seed
        options["shape"] = self.shape
        options.update(self.data_options(feed, training))

        if training:
            options["source_mark"] = feed.mark
            options["started_from"] = self.started_from
        else:
            options["unseen_by"] = self.train.path
            if self.allows_overlap:
                options["allow_overlap"] = True
        return options

    def _definition_of(self, net: NetSpec) -> caffe_pb2.NetParameter:
        definition = net.to_proto()
        if self.deployed:
            self.deployed.put_into(definition, self.taken_names)
        definition.name = f"{self.settings.net}_{self.settings.recipe}"
        return definition


def _align_shared_rates(net: caffe_pb2.NetParameter) -> None:
    """Caffe allows a shared blob one rate, so what is frozen in one layer is frozen in all."""
    sharers = defaultdict(list)
    for layer in net.layer:
        for param in layer.param:
            if param.name:
                sharers[param.name].append(param)
    for params in sharers.values():
        lowest = min(param.lr_mult for param in params)
        for param in params:
            param.lr_mult = lowest


def _replace_gaussian_fillers(net: caffe_pb2.NetParameter) -> None:
    """The first layer keeps its small weights, which suit the scale of the pixels."""
    fillers = []
    for layer in net.layer:
        if layer.type == "Convolution":
            fillers.append(layer.convolution_param.weight_filler)
        if layer.type == "InnerProduct":
            fillers.append(layer.inner_product_param.weight_filler)
    for filler in fillers[1:]:
        if filler.type == "gaussian":
            filler.CopyFrom(caffe_pb2.FillerParameter(type="xavier"))
