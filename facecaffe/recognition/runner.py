"""Runs a deploy net over batches of images, on either Caffe."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Sequence

import numpy as np

from face_io.digests import digest
from face_io.errors import InputError
from face_io.models.deploy import Head, read_deploy
from face_io.models.extras import as_input_errors, host_data, precision_in_use
from face_io.models.heads import read_heads, routing_heads
from face_io.models.loading import load_net, load_weights, set_up_caffe
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.recognition.choice import ModelChoice


class FeatureModel:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        deploy = read_deploy(choice.model)
        for layer in deploy.net.layer:
            options = layer.batch_norm_param
            if options.HasField("use_global_stats") and not options.use_global_stats:
                raise InputError(
                    f"{choice.model}: layer {layer.name!r} has use_global_stats: false, so "
                    "a face's "
                    "feature would depend on the others in its batch. Remove that line."
                )
        set_up_caffe(choice.precision, choice.gpu)
        self._net = load_net(choice.model)
        load_weights(self._net, choice.model, choice.weights)

        inputs = [self._net.blobs[name] for name in self._net.inputs]
        shapes = [tuple(blob.shape) for blob in inputs]
        if len(inputs) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (1, 3):
            raise InputError(
                f"{choice.model} takes {shapes}, not one batch of grey or colour images"
            )
        self._input, self.shape = inputs[0], shapes[0][1:]
        self.outputs = deploy.outputs
        self.blob = self._choose_blob()

        given = {
            name: getattr(choice, name)
            for name in ("mean", "scale", "rgb", "patch")
            if getattr(choice, name) is not None
        }
        self.preprocessing = dataclasses.replace(deploy.preprocessing or Preprocessing(), **given)
        if len(self.preprocessing.mean) not in (1, self.shape[0]):
            raise InputError(f"give --mean one value, or {self.shape[0]}: one for each channel")
        base = "the deploy file" if deploy.preprocessing else "the default for foreign models"
        self.preprocessing_origin = f"your flags over {base}" if given else base

    def _choose_blob(self) -> str:
        net, model = self._net, self.choice.model
        names = f"Its last blobs are {', '.join(list(net.blobs)[-5:])}."
        if blob := self.choice.blob or self.outputs.feature:
            if blob not in net.blobs:
                raise InputError(f"{model} has no blob {blob!r}. {names}")
            return blob
        if len(net.outputs) != 1 or net.layers[len(net.layers) - 1].type == "Softmax":
            raise InputError(f"{model} does not end in one feature; name it with --blob. {names}")
        return net.outputs[0]

    def provenance(self) -> dict[str, object]:
        """What made these features, for the attributes of a feature file."""
        return {
            "model": str(self.choice.model),
            "weights": str(self.choice.weights),
            "weights_sha256": digest(self.choice.weights),
            "blob": self.blob,
            "input_shape": list(self.shape),
            "precision": precision_in_use(),
            **dataclasses.asdict(self.preprocessing),
            "mean": list(self.preprocessing.mean),
            "patch": self.preprocessing.patch or "",
        }

    @property
    def _width(self) -> int:
        return math.prod(tuple(self._net.blobs[self.blob].shape)[1:])

    def heads(self, layers: Sequence[str] | None = None) -> dict[str, np.ndarray]:
        """The classifiers of those layers, or those that the deploy file names."""
        chosen = [Head(layer, layer) for layer in layers] if layers else self.outputs.heads
        if not chosen:
            raise InputError(f"{self.choice.model} names no classifiers. Give them as --heads.")
        return read_heads(self.choice.weights, chosen, self._width)

    @functools.cached_property
    def routing(self) -> dict[str, np.ndarray] | None:
        if not self.outputs.pose_groups or self.blob != self.outputs.feature:
            return None
        return routing_heads(list(self.heads().values()), self.outputs.pose_groups)

    def embed(self, images: np.ndarray) -> np.ndarray:
        """N x D features of N x H x W x C images."""
        return self.run(images, [self.blob])[0]

    def run(self, images: np.ndarray, blobs: Sequence[str]) -> list[np.ndarray]:
        self._input.reshape(len(images), *self.shape)
        self.preprocessing.apply(images, self._input.data)
        with as_input_errors():
            self._net.forward()
        outputs = [host_data(self._net.blobs[name]) for name in blobs]
        for name, output in zip(blobs, outputs):
            if output.shape[:1] != (len(images),):
                raise InputError(f"{name!r} is {output.shape} for {len(images)} images; use --blob")
        return [output.reshape(len(images), -1).copy() for output in outputs]
