"""Runs a deploy net over batches of images, on either Caffe. The engine's extras are used here."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import numpy as np

import caffe
from face_io.errors import InputError
from face_io.models import weights as weight_files
from face_io.models.arguments import ModelChoice
from face_io.models.deploy import read_deploy
from face_io.preprocessing import Preprocessing


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except getattr(caffe, "CaffeError", ()) as error:
        raise InputError(str(error)) from None


def load_net(path: Path) -> Any:
    with _as_input_errors():
        return caffe.Net(str(path), caffe.TEST)


def _set_up_caffe(choice: ModelChoice) -> None:
    if hasattr(caffe, "set_precision"):
        caffe.set_precision(choice.precision)
        caffe.reuse_freed_memory()
    elif choice.precision != "float32":
        raise InputError(
            f"--precision {choice.precision} needs facecaffe's engine, not stock Caffe"
        )
    if choice.gpu is not None:
        caffe.set_device(choice.gpu)
        caffe.set_mode_gpu()


class FeatureModel:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        deploy = read_deploy(choice.model)
        stored = weight_files.read_shapes(choice.weights)
        with _as_input_errors():
            _set_up_caffe(choice)
            self._net = load_net(choice.model)
            remedy = f"Give the weights that were trained with {choice.model}."
            weight_files.check_covers(choice.weights, stored, self._net, remedy)
            self._net.copy_from(str(choice.weights))

        inputs = [self._net.blobs[name] for name in self._net.inputs]
        shapes = [tuple(blob.shape) for blob in inputs]
        if len(inputs) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (1, 3):
            raise InputError(
                f"{choice.model} takes {shapes}, not one batch of grey or colour images"
            )
        self._input, self.shape = inputs[0], shapes[0][1:]
        self.blob = self._choose_blob()

        given = {
            name: getattr(choice, name)
            for name in ("mean", "scale", "rgb")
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
        if self.choice.blob is not None:
            if self.choice.blob not in net.blobs:
                raise InputError(f"{model} has no blob {self.choice.blob!r}. {names}")
            return self.choice.blob
        if len(net.outputs) != 1 or net.layers[len(net.layers) - 1].type == "Softmax":
            raise InputError(f"{model} does not end in one feature; name it with --blob. {names}")
        return net.outputs[0]

    def provenance(self) -> dict[str, object]:
        """What made these features, for the attributes of a feature file."""
        return {
            "model": str(self.choice.model),
            "weights": str(self.choice.weights),
            "weights_sha256": hashlib.sha256(self.choice.weights.read_bytes()).hexdigest(),
            "blob": self.blob,
            "input_shape": self.shape,
            "precision": self.choice.precision,
            **dataclasses.asdict(self.preprocessing),
        }

    def embed(self, images: np.ndarray) -> np.ndarray:
        """N x D features of N x H x W x C images."""
        self._input.reshape(len(images), *self.shape)
        self.preprocessing.apply(images, self._input.data)
        with _as_input_errors():
            self._net.forward()
        output = self._net.blobs[self.blob].data
        if output.shape[:1] != (len(images),):
            raise InputError(
                f"{self.blob!r} is {output.shape} for {len(images)} images; use --blob"
            )
        return output.reshape(len(images), math.prod(output.shape[1:])).copy()
