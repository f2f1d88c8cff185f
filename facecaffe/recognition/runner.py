"""Runs a deploy net over batches of images, on whichever runtime suits it."""

from __future__ import annotations

import dataclasses
import functools
import math
import threading
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_io import calls
from face_io.calls import option
from face_io.errors import ArgumentError, InputError
from face_io.models.deploy import POINTS_BLOB, Head, probabilities_of, read_note
from face_io.models.heads import read_heads, routing_heads
from face_io.pixels.images import Shape, describe_shape
from face_io.pixels.preprocessing import Preprocessing
from facecaffe.nets.quantising.record import Int8Record
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.net_input import read_calibration
from facecaffe.recognition.runtimes.choosing import NetLoader
from facecaffe.recognition.runtimes.on_caffe import Layout
from facecaffe.recognition.runtimes.seam import Ends, RunningNet, RunSettings


@dataclasses.dataclass(frozen=True)
class ModelSetup:
    """How a model was run, once the caller's choices and the deploy file were put together.

    Attributes:
        blob: The blob that held the feature.
        input_shape: The channels, height and width of the net's input.
        preprocessing: How pixels became that input.
        is_foreign: Whether the deploy file names no preprocessing, so that a default was assumed.
        is_overridden: Whether the caller gave some of the preprocessing.
        runtime: What ran the net: "openvino", "onnxruntime" or "pycaffe".
        precision: What it computed in. Without bfloat16 instructions, "bf16" becomes "float32".
        int8: In int8, which layers stayed in float32, and how well the features agree with it.
        remarks: Why the net did not run as was hoped, and what was wrong with calibration images.
    """

    blob: str
    input_shape: Shape
    preprocessing: Preprocessing
    is_foreign: bool
    is_overridden: bool
    runtime: str
    precision: str
    int8: Int8Record | None = None
    remarks: tuple[str, ...] = ()

    def __str__(self) -> str:
        basis = "the default for foreign models" if self.is_foreign else "the deploy file"
        if self.is_overridden:
            is_command = calls.is_under_way() and not calls.current().in_python
            given = "flags" if is_command else "arguments"
            basis = f"your {given} over {basis}"
        return (
            f"Feature {self.blob!r} of {describe_shape(self.input_shape)} input; "
            f"preprocessing {self.preprocessing} ({basis}); {self.running}"
        )

    @property
    def running(self) -> str:
        """What ran the net, in words."""
        remarks = list(self.remarks)
        if self.int8:
            agreement = (
                f"cosine with float32 on {self.int8.held_out_faces} held-out faces: "
                f"mean {self.int8.mean_cosine:.4f}, least {self.int8.least_cosine:.4f}"
            )
            remarks.insert(0, agreement)
        words = f"run by {self.runtime} in {self.precision}"
        return f"{words} ({'; '.join(remarks)})" if remarks else words


class FeatureModel:
    """A deploy net with its weights loaded. It outlives its call, and threads may share it.

    Attributes:
        choice: What was asked for.
        shape: The channels, height and width of the net's input.
        blob: The name of the blob that holds the feature.
        preprocessing: How pixels become the net's input.
        outputs: What the deploy file says that the net's blobs mean.
        calibration: In int8, the faces that it was calibrated on.
        runtime: What runs the net: "openvino", "onnxruntime" or "pycaffe".
        setup: The blob, the shape, the preprocessing and the runtime together, for a result.
    """

    def __init__(
        self, choice: ModelChoice, cores: int | None = None, is_cached: bool = True
    ) -> None:
        """A compiled runtime uses at most `cores`, and keeps its net on disk if `is_cached`."""
        self.choice = choice
        _require_calibration_with_int8(choice)
        noted_preprocessing, self.outputs = read_note(choice.model)
        settings = RunSettings(choice.runtime, choice.precision, choice.gpu, cores, is_cached)
        self._loader = NetLoader(choice.model, choice.weights, settings)
        self._layout = self._loader.layout
        self.shape = _image_shape(self._layout, choice.model)
        self.blob = self._choose_blob()

        given = _given_preprocessing(choice)
        self.preprocessing = dataclasses.replace(noted_preprocessing or Preprocessing(), **given)
        channels = self.shape[0]
        if len(self.preprocessing.mean) not in (1, channels):
            raise InputError(
                f"give {option('mean')} one value, or {channels}: one for each channel"
            )

        self.calibration = None
        if choice.calibration:
            patch = self.preprocessing.patch
            self.calibration = read_calibration(choice.calibration, self.shape, patch)
        self._nets: dict[tuple[str, ...], RunningNet] = {}  # By the blobs that each returns.
        self._loading = threading.Lock()
        _, net = self._net_with(self._meaningful_blobs())
        self.runtime = net.runtime
        self.setup = ModelSetup(
            self.blob,
            self.shape,
            self.preprocessing,
            is_foreign=noted_preprocessing is None,
            is_overridden=bool(given),
            runtime=net.runtime,
            precision=net.precision,
            int8=net.int8,
            remarks=self._remarks(net),
        )

    def _choose_blob(self) -> str:
        named = self.choice.blob or self.outputs.feature
        if named:
            self._require_blob(named)
            return named
        if len(self._layout.outputs) != 1 or self._layout.last_layer_type == "Softmax":
            raise InputError(
                f"{self.choice.model} does not end in one feature; name it with {option('blob')}. "
                f"{self._last_blobs()}"
            )
        return self._layout.outputs[0]

    def _require_blob(self, name: str) -> None:
        if name not in self._layout.shapes:
            raise InputError(f"{self.choice.model} has no blob {name!r}. {self._last_blobs()}")

    def _last_blobs(self) -> str:
        return f"Its last blobs are {', '.join(list(self._layout.shapes)[-5:])}."

    def _meaningful_blobs(self) -> list[str]:
        """The feature, and the blobs of whatever else the deploy file says that the net tells."""
        others = [probabilities_of(task) for task in self.outputs.tasks]
        if self.outputs.points:
            others.append(POINTS_BLOB)
        return [self.blob, *[name for name in others if name in self._layout.shapes]]

    def _net_with(self, blobs: Sequence[str]) -> tuple[tuple[str, ...], RunningNet]:
        """A net that returns at least these blobs, and all that it returns."""
        with self._loading:
            for returned, net in self._nets.items():
                if set(blobs) <= set(returned):
                    return returned, net
            for name in blobs:
                self._require_blob(name)
            faces = self.calibration.faces if self.calibration else None
            ends = Ends(self.preprocessing, tuple(dict.fromkeys(blobs)), calibration=faces)
            self._nets[ends.blobs] = self._loader.load(ends)
            return ends.blobs, self._nets[ends.blobs]

    def _remarks(self, net: RunningNet) -> tuple[str, ...]:
        remarks = list(self.calibration.doubts) if self.calibration else []
        if self._loader.refusal:
            remarks.append(f"not compiled, since {self._loader.refusal}")
        if net.precision != self.choice.precision:
            remarks.append("this device has no bfloat16 instructions")
        return tuple(remarks)

    def provenance(self) -> dict[str, object]:
        """What makes this model's features, for the attributes of a feature file."""
        return {
            "model": str(self.choice.model),
            "weights": str(self.choice.weights),
            "weights_sha256": self._loader.weights_sha256,
            "blob": self.blob,
            "input_shape": list(self.shape),
            "precision": self.setup.precision,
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
        feature_shape = self._layout.shapes[self.blob][1:]
        return read_heads(self.choice.weights, chosen, math.prod(feature_shape))

    @functools.cached_property
    def routing(self) -> dict[str, np.ndarray] | None:
        """The classifiers that the routing scorer needs, if this is a pose-directed net."""
        if not self.outputs.pose_groups or self.blob != self.outputs.feature:
            return None
        return routing_heads(list(self.heads().values()), self.outputs.pose_groups)

    def run(self, images: np.ndarray, blobs: Sequence[str]) -> list[np.ndarray]:
        """Each of `blobs` as N x D, for N x H x W x C uint8 images in the net's own size."""
        returned, net = self._net_with(blobs)
        if len(images) == 0:
            sizes = [math.prod(self._layout.shapes[name][1:]) for name in blobs]
            return [np.zeros((0, size), np.float32) for size in sizes]
        by_name = dict(zip(returned, net.run(images)))
        outputs = []
        for name in blobs:
            output = by_name[name]
            if output.shape[:1] != (len(images),):
                raise InputError(
                    f"{name!r} is {output.shape} for a batch of {len(images)} images, and needs a "
                    f"row for each. Name another blob with {option('blob')}. If the net adds "
                    "mirror images to its batch, remove those layers, since that is done for it."
                )
            outputs.append(output.reshape(len(images), -1))
        return outputs


def _require_calibration_with_int8(choice: ModelChoice) -> None:
    int8 = option("precision", "int8")
    if choice.precision == "int8" and not choice.calibration:
        raise ArgumentError(
            f"{int8} needs {option('calibration')}: a folder with a few hundred aligned faces, "
            "like those that the model will see"
        )
    if choice.calibration and choice.precision != "int8":
        raise ArgumentError(f"{option('calibration')} goes only with {int8}")


def _image_shape(layout: Layout, model: Path) -> Shape:
    """The channels, height and width of the net's one input, which must be a batch of images."""
    shapes = [tuple(layout.shapes[name]) for name in layout.inputs]
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (1, 3):
        raise InputError(f"{model} takes {shapes}, not one batch of grey or colour images")
    _, channels, height, width = shapes[0]
    return channels, height, width


def _given_preprocessing(choice: ModelChoice) -> dict[str, Any]:
    settings = {
        "mean": choice.mean,
        "scale": choice.scale,
        "rgb": choice.rgb,
        "patch": choice.patch,
    }
    return {name: value for name, value in settings.items() if value is not None}
