"""Matrix products of 8-bit numbers on OpenVINO, with which megaface_eval screens distractors."""

from __future__ import annotations

import importlib.util
import tempfile
from pathlib import Path

import numpy as np

from face_eval.megaface.screens import ByteProduct
from facecaffe.recognition.runtimes import on_openvino

# A session takes images, so each row goes in as one of a single pixel.
_MODEL = """
<ir_version: 7, opset_import: ["" : 13]>
product (uint8[N, 1, 1, {width}] rows) => (uint8[N, {count}] results)
<float one = {{1}}, uint8 middle = {{128}}, uint8 zero = {{0}}>
{{
    flat = Flatten(rows)
    levels = DequantizeLinear(flat, one, middle)
    scaled = DequantizeLinear<axis = 0>(weights, scales)
    products = Gemm<transB = 1>(levels, scaled)
    results = QuantizeLinear(products, one, zero)
}}
"""


def byte_product(weights: np.ndarray, scales: np.ndarray) -> ByteProduct | None:
    """See `screens.ByteProducts`. Each call of the result computes in its caller's thread."""
    if not all(importlib.util.find_spec(name) for name in ("onnx", on_openvino.NAME)):
        return None
    import onnx

    width, count = weights.shape
    model = onnx.parser.parse_model(_MODEL.format(width=width, count=count))
    constants = {"weights": weights.T, "scales": scales.astype(np.float32)}
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "product.onnx")
        onnx.save(model, file)
        session = on_openvino.Session(on_openvino.compiled(file, "int8"), "int8", cores=1)
    return lambda rows: session.run(rows[:, None, None])[0]
