"""Why a net has no ONNX form. It stands apart so that it can be imported without onnx."""

from __future__ import annotations

from face_io.errors import InputError


class NotExportable(InputError):
    """The net is sound and runs on Caffe, but cannot be written as the ONNX model asked for."""
