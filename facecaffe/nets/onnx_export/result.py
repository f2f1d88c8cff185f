"""What export_onnx returns. It stands apart so that it can be imported without onnx."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Dict, Tuple, Union

from face_io.results import Result

TensorShapes = Dict[str, Tuple[Union[int, str], ...]]


@dataclass(frozen=True, repr=False)
class OnnxModel(Result):
    """What export_onnx wrote. Its rows are the inputs and the outputs.

    Attributes:
        out: The ONNX file.
        inputs: Each input's shape by its name. The free first axis is a name, such as "batch".
        outputs: Each output's shape, in the same form.
    """

    out: Path
    inputs: TensorShapes
    outputs: TensorShapes

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for role, shapes in [("input", self.inputs), ("output", self.outputs)]:
            rows += [{"role": role, "name": name, "shape": shape} for name, shape in shapes.items()]
        return rows
