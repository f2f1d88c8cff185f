"""Runs a deploy net over batches of images, on either Caffe."""

from __future__ import annotations

import dataclasses
import functools
import math
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io import calls
from face_io.calls import option
from face_io.digests import digest
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.deploy import Deploy, Head, read_deploy
from face_io.models.extras import as_input_errors, host_data, precision_in_use
from face_io.models.heads import read_heads, routing_heads
from face_io.models.loading import load_net, load_weights, set_up_caffe
from face_io.pixels.images import Shape, describe_shape
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.choice import ModelChoice


@dataclasses.dataclass(frozen=True)
class ModelSetup:
    """How a model was run, once the caller's choices and the deploy file were put together.

    Attributes:
        blob: The blob that held the feature.
        input_shape: The channels, height and width of the net's input.
        preprocessing: How pixels became that input.
        is_foreign: Whether the deploy file names no preprocessing, so that a default was assumed.
        is_overridden: Whether the caller gave some of the preprocessing.
    """

    blob: str
    input_shape: Shape
    preprocessing: Preprocessing
    is_foreign: bool
    is_overridden: bool

    def __str__(self) -> str:
        basis = "the default for foreign models" if self.is_foreign else "the deploy file"
        if self.is_overridden:
            is_command = calls.is_under_way() and not calls.current().in_python
            given = "flags" if is_command else "arguments"
            basis = f"your {given} over {basis}"
        return (
            f"Feature {self.blob!r} of {describe_shape(self.input_shape)} input; "
            f"preprocessing {self.preprocessing} ({basis})"
        )


class FeatureModel:
    """A deploy net with its weights loaded.

    Attributes:
        choice: What was asked for.
        shape: The channels, height and width of the net's input.
        blob: The name of the blob that holds the feature.
        preprocessing: How pixels become the net's input.
        outputs: What the deploy file says that the net's blobs mean.
        setup: The blob, the shape and the preprocessing together, for a result.
    """

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        deploy = read_deploy(choice.model)
        _require_independent_images(deploy, choice.model)
        self.outputs = deploy.outputs

        set_up_caffe(choice.precision, choice.gpu)
        self._net = load_net(choice.model)
        load_weights(self._net, choice.model, choice.weights)
        self._input = _image_input(self._net, choice.model)
        self.shape: Shape = tuple(self._input.shape)[1:]
        self.blob = self._choose_blob()

        given = _given_preprocessing(choice)
        self.preprocessing = dataclasses.replace(deploy.preprocessing or Preprocessing(), **given)
        channels = self.shape[0]
        if len(self.preprocessing.mean) not in (1, channels):
            raise InputError(
                f"give {option('mean')} one value, or {channels}: one for each channel"
            )
        self.setup = ModelSetup(
            self.blob,
            self.shape,
            self.preprocessing,
            is_foreign=deploy.preprocessing is None,
            is_overridden=bool(given),
        )

    def _choose_blob(self) -> str:
        net = self._net
        model = self.choice.model
        hint = f"Its last blobs are {', '.join(list(net.blobs)[-5:])}."
        named = self.choice.blob or self.outputs.feature
        if named:
            if named not in net.blobs:
                raise InputError(f"{model} has no blob {named!r}. {hint}")
            return named
        last_layer = net.layers[len(net.layers) - 1]
        if len(net.outputs) != 1 or last_layer.type == "Softmax":
            raise InputError(
                f"{model} does not end in one feature; name it with {option('blob')}. {hint}"
            )
        return net.outputs[0]

    def provenance(self) -> dict[str, object]:
        """What makes this model's features, for the attributes of a feature file."""
        return {
            "model": str(self.choice.model),
            "weights": str(self.choice.weights),
            "weights_sha256": digest(self.choice.weights),
            "blob": self.blob,
            "input_shape": list(self.shape),
            "precision": precision_in_use(),
            "mean": list(self.preprocessing.mean),
            "scale": self.preprocessing.scale,
            "rgb": self.preprocessing.rgb,
            "patch": self.preprocessing.patch or "",
        }

    def heads(self, layers: Sequence[str] | None = None) -> dict[str, np.ndarray]:
        """The classifiers of these layers, or else those that the deploy file names.

        Each is classes x (feature size + 1), with the biases last.
        """
        chosen = [Head(layer, layer) for layer in layers] if layers else self.outputs.heads
        if not chosen:
            raise InputError(
                f"{self.choice.model} names no classifiers. Give them as {option('heads')}."
            )
        feature_shape = tuple(self._net.blobs[self.blob].shape)[1:]
        return read_heads(self.choice.weights, chosen, math.prod(feature_shape))

    @functools.cached_property
    def routing(self) -> dict[str, np.ndarray] | None:
        """The classifiers that the routing scorer needs, if this is a pose-directed net."""
        if not self.outputs.pose_groups or self.blob != self.outputs.feature:
            return None
        return routing_heads(list(self.heads().values()), self.outputs.pose_groups)

    def run(self, images: np.ndarray, blobs: Sequence[str]) -> list[np.ndarray]:
        """Each of `blobs` as N x D, for N x H x W x C uint8 images in the net's own size."""
        self._input.reshape(len(images), *self.shape)
        self.preprocessing.apply(images, self._input.data)
        with as_input_errors():
            self._net.forward()
        outputs = []
        for name in blobs:
            output = host_data(self._net.blobs[name])
            if output.shape[:1] != (len(images),):
                raise InputError(
                    f"{name!r} is {output.shape} for {len(images)} images; use {option('blob')}"
                )
            outputs.append(output.reshape(len(images), -1).copy())  # The next pass overwrites it.
        return outputs


def _require_independent_images(deploy: Deploy, model: Path) -> None:
    for layer in deploy.net.layer:
        if prototxt.depends_on_batch(layer):
            raise InputError(
                f"{model}: layer {layer.name!r} has use_global_stats: false, so a face's feature "
                "would depend on the others in its batch. Remove that line."
            )


def _image_input(net: Any, model: Path) -> Any:
    """The net's one input blob, which must take a batch of images."""
    blobs = [net.blobs[name] for name in net.inputs]
    shapes = [tuple(blob.shape) for blob in blobs]
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (1, 3):
        raise InputError(f"{model} takes {shapes}, not one batch of grey or colour images")
    return blobs[0]


def _given_preprocessing(choice: ModelChoice) -> dict[str, Any]:
    settings = {
        "mean": choice.mean,
        "scale": choice.scale,
        "rgb": choice.rgb,
        "patch": choice.patch,
    }
    return {name: value for name, value in settings.items() if value is not None}
