"""What export_onnx returns. It stands apart so that it can be imported without onnx."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict, Mapping, Sequence, Tuple, Union

from face_io.results import Result

TensorShapes = Dict[str, Tuple[Union[int, str], ...]]


@dataclass(frozen=True)
class Int8Record:
    """Which layers run in int8, and how closely the net then agrees with float32.

    Attributes:
        int8_layers: The convolutions and inner products that run in int8.
        float_layers: Those that stay in float32, with the most sensitive first.
        mean_cosine: The mean cosine with float32's output. Of several outputs, the worst counts.
        least_cosine: The least cosine of any face.
        calibration_faces: The number of faces on which ranges and sensitivities were measured.
        held_out_faces: The number of other faces, on which the cosines were.
    """

    int8_layers: tuple[str, ...]
    float_layers: tuple[str, ...]
    mean_cosine: float
    least_cosine: float
    calibration_faces: int
    held_out_faces: int


@dataclass(frozen=True, repr=False)
class OnnxModel(Result):
    """What export_onnx wrote. Its rows are the inputs and the outputs.

    Attributes:
        out: The ONNX file.
        inputs: Each input's shape by its name. A free axis is a name, such as "batch".
        outputs: Each output's shape, in the same form.
        difference: How far the float32 model was from pycaffe on random input, at most, as a
            share of an output's largest value.
        int8: For int8, which layers stayed in float32, and how well the net agrees with it.
        metadata: What the file says of itself, by key.
    """

    out: Path
    inputs: TensorShapes
    outputs: TensorShapes
    difference: float = field(repr=False)
    int8: Int8Record | None = field(repr=False)
    metadata: Mapping[str, Any] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for role, shapes in [("input", self.inputs), ("output", self.outputs)]:
            rows += [{"role": role, "name": name, "shape": shape} for name, shape in shapes.items()]
        return rows
