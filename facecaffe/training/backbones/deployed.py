"""Any deploy file as a backbone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Collection, Sequence

import caffe
from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.errors import InputError
from face_io.inputs import note_input
from face_io.models.deploy import Deploy, read_deploy
from face_io.pixels.images import Shape
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.instance import Instance, instance_of, without_added_splits

Layer = caffe_pb2.LayerParameter

PLACEHOLDER = "DeployedNet"  # A NetSpec cannot hold ready-made layers, so it has one of this type.
_OPTIONS_WITH_FILLERS = {
    "Convolution": "convolution_param",
    "Deconvolution": "convolution_param",
    "InnerProduct": "inner_product_param",
}


@dataclass(frozen=True)
class DeployedNet:
    """The layers of a deploy file that lead from its input to its feature."""

    path: Path
    layers: Sequence[Layer]
    input: str
    feature: str
    shape: Shape
    feature_size: int
    preprocessing: Preprocessing

    def put_into(self, net: caffe_pb2.NetParameter, stored_names: Collection[str]) -> None:
        """Replace the net's placeholder with these layers.

        They keep their names, by which weights are loaded, so the net's other layers give way to
        those and to a model's `stored_names`. Their blobs keep their names where they can.
        """
        others = list(net.layer)
        place = [layer.type for layer in others].index(PLACEHOLDER)
        placeholder = others.pop(place)
        taken = {top for layer in net.layer for top in layer.top}
        layers = self._connected(placeholder.bottom[0], placeholder.top[0], taken)

        names = {*stored_names, *(layer.name for layer in layers)}
        for layer in others:
            layer.name = unused_name(layer.name, names)
        joined = caffe_pb2.NetParameter(layer=[*others[:place], *layers, *others[place:]])
        net.ClearField("layer")
        net.MergeFrom(joined)

    def _connected(self, bottom: str, top: str, taken: Collection[str]) -> list[Layer]:
        """Return copies that read `bottom`, write `top`, and use no blob name in `taken`."""
        own = {name for layer in self.layers for name in layer.top}
        names = {name: unused_name(name, {*taken, *(own - {name})}) for name in own}
        names[self.input] = bottom
        names[self.feature] = top
        layers = list(caffe_pb2.NetParameter(layer=self.layers).layer)
        for layer in layers:
            layer.bottom[:] = [names[name] for name in layer.bottom]
            layer.top[:] = [names[name] for name in layer.top]
        return layers


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with an ending if it is taken."""
    while name in taken:
        name += "_new"
    return name


def read_backbone(path: Path, blob: str | None) -> DeployedNet:
    """Read a deploy file up to `blob`, or else up to the feature that it names or ends in."""
    note_input(path)
    deploy = read_deploy(path)
    instance = instance_of(_cut_after(blob, deploy.net), caffe.TEST, path)
    image = _image_input(path, instance)
    batch_size, channels, height, width = instance.shape(image)
    feature = _feature_blob(path, deploy, instance, blob)

    layers = _leading_to(feature, without_added_splits(instance.layers))
    if feature == image or not layers:
        raise InputError(f"{feature!r} is the input of {path}. Give a later {option('blob')}.")
    for layer in layers:
        _make_trainable(layer, batch_size)
    return DeployedNet(
        path=path,
        layers=[*layers, *_silencing(layers, feature)],
        input=image,
        feature=feature,
        shape=(channels, height, width),
        feature_size=math.prod(instance.shape(feature)) // batch_size,
        preprocessing=deploy.preprocessing or Preprocessing(),
    )


def _cut_after(blob: str | None, net: caffe_pb2.NetParameter) -> caffe_pb2.NetParameter:
    """Layers after the feature need not even build, as when their Python module is missing."""
    writers = [place for place, layer in enumerate(net.layer) if blob in layer.top]
    cut = caffe_pb2.NetParameter()
    cut.CopyFrom(net)
    if writers:
        del cut.layer[writers[-1] + 1 :]
    return cut


def _image_input(path: Path, instance: Instance) -> str:
    shapes = [instance.shape(name) for name in instance.net.inputs]
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (1, 3):
        raise InputError(f"{path} takes {shapes}, not one batch of grey or colour images")
    return str(instance.net.inputs[0])


def _feature_blob(path: Path, deploy: Deploy, instance: Instance, given: str | None) -> str:
    blobs = [top for layer in without_added_splits(instance.layers) for top in layer.top]
    last_blobs = f"Its last blobs are {', '.join(list(dict.fromkeys(blobs))[-5:])}."
    named = given or deploy.outputs.feature
    if named and named not in blobs:
        raise InputError(f"{path} has no blob {named!r}. {last_blobs}")
    if named:
        return named
    last = instance.layers[-1]
    if deploy.outputs.points:  # Our keypoint nets end in one layer on the feature.
        return str(last.bottom[0])
    if len(instance.net.outputs) != 1 or last.type == "Softmax":
        raise InputError(
            f"{path} does not end in one feature; name it with {option('blob')}. {last_blobs}"
        )
    return str(instance.net.outputs[0])


def _leading_to(feature: str, layers: Sequence[Layer]) -> list[Layer]:
    """Return the layers that the feature's last value depends on, apart from the input."""
    needed = {feature}
    kept = []
    for layer in reversed(layers):
        if layer.type != "Input" and needed.intersection(layer.top):
            needed.update(layer.bottom)
            kept.append(layer)
    return kept[::-1]


def _silencing(layers: Sequence[Layer], feature: str) -> list[Layer]:
    """Tops that only left-out layers read would become outputs, and fill the log."""
    read = {bottom for layer in layers for bottom in layer.bottom}
    unread = [top for layer in layers for top in layer.top if top not in {*read, feature}]
    return [Layer(name="unused_blobs", type="Silence", bottom=unread)] if unread else []


def _make_trainable(layer: Layer, batch_size: int) -> None:
    """Undo what ties a deploy file to testing, to its batch size and to trained weights."""
    for field in ("phase", "include", "exclude", "loss_weight"):
        layer.ClearField(field)
    if layer.HasField("batch_norm_param"):
        layer.batch_norm_param.ClearField("use_global_stats")
    if layer.type == "Reshape" and layer.reshape_param.axis == 0:
        sizes = layer.reshape_param.shape.dim
        if sizes and sizes[0] == batch_size:
            sizes[0] = 0  # This keeps whatever the batch size is.
    is_frozen = bool(layer.param) and not layer.param[0].lr_mult
    if is_frozen and layer.type in ("Convolution", "InnerProduct"):  # That is for `freeze` to say.
        for param in layer.param:
            param.ClearField("lr_mult")
    if layer.type in _OPTIONS_WITH_FILLERS:
        options = getattr(layer, _OPTIONS_WITH_FILLERS[layer.type])
        if not options.HasField("weight_filler"):  # From weights of 0, nothing could be learned.
            options.weight_filler.type = "xavier"
