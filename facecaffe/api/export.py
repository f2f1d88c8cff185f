"""Exporting a net, for other programs to run."""

import importlib.util
from typing import TYPE_CHECKING, Optional

from face_io.errors import Error
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Input, Output

if TYPE_CHECKING:
    from facecaffe.nets.onnx_export.result import OnnxModel


@command
def export_onnx(
    *,
    out: Output,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    force: bool = False,
) -> "OnnxModel":
    """Export a deploy net to ONNX, with a free batch size.

    The model's input is the preprocessed image, as in Caffe. This needs the onnx package, which
    comes with facecaffe's own install, but not with stock Caffe's Python.

    Output:
        out: The ONNX file to write.

    Example:
        >>> exported = facecaffe.export_onnx(
        ...     model="run/deploy.prototxt",
        ...     weights="run/snapshot_iter_20.caffemodel",
        ...     out="model.onnx",
        ... )  # doctest: +SKIP
        >>> exported.inputs  # doctest: +SKIP
        {'data': ('batch', 3, 56, 48)}
    """
    if not importlib.util.find_spec("onnx"):
        raise Error("export_onnx needs the onnx package, which comes with facecaffe's own install")

    from face_io.models.store import model_files
    from facecaffe.nets.onnx_export.export import export_file

    return export_file(*model_files(model, weights), out, force)
