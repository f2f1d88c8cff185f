"""Exporting a net, for other programs to run."""

import importlib.util
from typing import TYPE_CHECKING, Optional

from typing_extensions import Annotated

from face_io.calls import option
from face_io.errors import ArgumentError, Error
from face_io.scoring_names import FUSION_NAMES
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Input, Numbers, Output, PositiveFloat, one_of

if TYPE_CHECKING:
    from facecaffe.nets.onnx_export.result import OnnxModel

Fusion = Annotated[str, one_of(FUSION_NAMES)]
StoredPrecision = Annotated[str, one_of(["float32", "int8"])]
OnnxRuntime = Annotated[str, one_of(["openvino", "onnxruntime"])]


@command
def export_onnx(
    *,
    out: Output,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    pixels: bool = False,
    fusion: Optional[Fusion] = None,
    fitted: Optional[Input] = None,
    free_size: bool = False,
    precision: StoredPrecision = "float32",
    calibration: Optional[Input] = None,
    runtime: Optional[OnnxRuntime] = None,
    force: bool = False,
) -> "OnnxModel":
    """Export a model to ONNX, with a free batch size, and check it against pycaffe.

    By default the input is the preprocessed image, as in Caffe. With `fusion` or `fitted`, aligned
    faces go in, and embeddings come out whose inner product is the score. The metadata has the
    face template, the colour order and any thresholds. This needs the onnx package, which comes
    with facecaffe's own install, but not with stock Caffe's Python.

    Args:
        pixels: Put the preprocessing into the graph. The input is then N x H x W x C uint8, BGR.
        fusion: Put the mirror image into the graph too, with this way to join the two features,
            and scale the result to length 1. It implies `pixels`.
        free_size: Let the images have any height and width. The net must be fully convolutional.

    The model:
        blob: The one blob to give, in place of the net's own outputs.
        fitted: A scorer from fit_scorer, which names its model. Its fusion and PCA go into the
            graph, and its thresholds into the metadata. It implies `pixels`.

    Running:
        precision: int8 is faster, and about a quarter of the size. It needs `calibration`.
        runtime: What runs the check, and what an int8 model is laid out for. If not given, it is
            openvino where that is installed.

    Output:
        out: The ONNX file to write.

    Example:
        >>> exported = facecaffe.export_onnx(fitted="scorer.h5", out="model.onnx")  # doctest: +SKIP
        >>> exported.inputs, exported.outputs  # doctest: +SKIP
        ({'data': ('batch', 56, 48, 3)}, {'embedding': ('batch', 256)})
    """
    if not importlib.util.find_spec("onnx"):
        raise Error("export_onnx needs the onnx package, which comes with facecaffe's own install")
    if (precision == "int8") != (calibration is not None):
        raise ArgumentError(
            f"{option('precision', 'int8')} and {option('calibration')}, a folder with a few "
            "hundred aligned faces, go together"
        )

    from facecaffe.recognition.deploying.job import export_file
    from facecaffe.recognition.deploying.subject import Request

    settings = {"mean": mean, "scale": scale, "rgb": rgb}
    request = Request(
        model=model,
        weights=weights,
        blob=blob,
        preprocessing={name: value for name, value in settings.items() if value is not None},
        pixels=pixels,
        fusion=fusion,
        fitted=fitted,
        free_size=free_size,
        calibration=calibration,
        runtime=runtime,
    )
    return export_file(request, out, force)
