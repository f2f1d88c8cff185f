"""What export_onnx prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facecaffe.nets.onnx_export.result import OnnxModel


def export_onnx(exported: OnnxModel) -> None:
    inputs = ", ".join(exported.inputs)
    outputs = ", ".join(exported.outputs)
    print(
        f"{exported.out}: from {inputs} to {outputs}. "
        "Its input is the preprocessed image, as in Caffe."
    )
