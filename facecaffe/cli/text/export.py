"""What export_onnx prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from face_io.errors import first_few
from facecaffe.cli.text.notes import print_notes

if TYPE_CHECKING:
    from facecaffe.nets.onnx_export.result import OnnxModel
    from facecaffe.nets.quantising.record import Int8Record


def export_onnx(exported: OnnxModel) -> None:
    inputs = ", ".join(exported.inputs)
    outputs = ", ".join(exported.outputs)
    print(f"{exported.out}: from {inputs} to {outputs}. Its input is {_input_of(exported)}.")
    if exported.int8:
        _print_int8(exported.int8)
    print_notes(exported)


def _input_of(exported: OnnxModel) -> str:
    form = exported.metadata.get("input")
    if not form:
        return "as in Caffe"
    if form["type"] == "uint8":
        return f"N x H x W x C uint8, {form['colors']}"
    return "the preprocessed image, as in Caffe"


def _print_int8(record: Int8Record) -> None:
    total = len(record.int8_layers) + len(record.float_layers)
    layers = f"{len(record.int8_layers)} of {total} layers with weights are in int8"
    if record.float_layers:
        layers += f", and {first_few(record.float_layers)} in float32"
    print(f"{layers}.")
    print(
        f"Cosine with float32 on {record.held_out_faces} held-out faces: "
        f"mean {record.mean_cosine:.4f}, least {record.least_cosine:.4f}"
    )
