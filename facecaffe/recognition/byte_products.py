"""Matrix products of 8-bit numbers on OpenVINO, with which megaface_eval screens distractors."""

from __future__ import annotations

import importlib.util
import tempfile
from pathlib import Path

import numpy as np

from face_eval.megaface.screens import ByteProduct, ByteScreen
from face_io.parallel import core_count
from face_io.pixels.opencv import cv2
from facecaffe.recognition.runtimes import on_openvino

# The rows go in as the pixels of one image. With AVX2 alone, OpenVINO convolves bytes twice as
# fast as it multiplies matrices of them, which is no faster than float32.
_MODEL = """
<ir_version: 7, opset_import: ["" : 13]>
product (uint8[1, {width}, 1, N] image) => (uint8[1, {count}, 1, N] results)
<float one = {{1}}, uint8 middle = {{128}}, uint8 zero = {{0}}>
{{
    levels = DequantizeLinear(image, one, middle)
    scaled = DequantizeLinear<axis = 0>(weights, scales)
    products = Conv(levels, scaled)
    results = QuantizeLinear(products, one, zero)
}}
"""


def byte_product(weights: np.ndarray, scales: np.ndarray) -> ByteProduct | None:
    """See `screens.ByteProducts`. Calls from several threads run side by side."""
    if not all(importlib.util.find_spec(name) for name in ("onnx", on_openvino.NAME)):
        return None
    import onnx

    width, count = weights.shape
    model = onnx.parser.parse_model(_MODEL.format(width=width, count=count))
    constants = {"weights": weights.T[:, :, None, None], "scales": scales.astype(np.float32)}
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "product.onnx")
        onnx.save(model, file)
        payload = on_openvino.compiled(file, "int8")
    # Each stream serves one caller at a time.
    session = on_openvino.Session(payload, "int8", min(core_count(), ByteScreen.most_threads))

    def product(rows: np.ndarray) -> np.ndarray:
        (results,) = session.run(cv2.transpose(rows)[None, :, None])
        return results[0, :, 0]

    return product
