"""How far three published SSD detectors, once converted, are from OpenCV 4 on the same weights.

    pip install --no-deps --target opencv4 "opencv-python-headless<5"
    PYTHONPATH=opencv4:. python -m benchmarks.fork_detectors DATA

On stock Caffe, add --no-onnx.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import caffe
import facecaffe
from face_io.pixels.images import read_image
from facecaffe.nets.convert.harmless import without_browser_leftover

PHOTOS = 3
# Two of the nets come without weights, and get seeded ones.
NETS = {
    "models/ultralight/RFB-320.prototxt": "models/ultralight/RFB-320.caffemodel",
    "prototxt/opencv+res10_ssd/deploy.prototxt": None,
    "prototxt/chuanqi305+MobileNet-SSD/deploy.prototxt": None,
}


def write_seeded_weights(model: Path, out: Path) -> None:
    """Weights that keep the size of the values from layer to layer, so that scores differ."""
    net = caffe.Net(str(model), caffe.TEST)
    random = np.random.RandomState(0)
    for name, blobs in net.params.items():
        for blob in blobs:
            shape = blob.data.shape
            if len(shape) == 4:
                blob.data[...] = random.randn(*shape) / np.sqrt(blob.count / shape[0])
            elif net.layer_dict[name].type == "Convolution":
                blob.data[...] = random.randn(*shape)
            else:
                blob.data[...] = random.uniform(0.8, 1.2, shape)
    net.save(str(out))


def distance(found: np.ndarray, expected: np.ndarray) -> float:
    """The largest difference. Detections are matched up, since OpenCV orders them its own way."""
    if expected.shape[-1] != 7:
        return float(np.abs(found - expected).max())
    rows = found[0, 0]
    expected_rows = expected[0, 0, expected[0, 0, :, 2] > 0]
    if len(rows) != len(expected_rows):
        return np.inf
    differences = np.abs(rows[:, None] - expected_rows).max(axis=2)
    return float(max(differences.min(axis=0).max(), differences.min(axis=1).max()))


def compare(fork: Path, weights: Path | None, photos: list[Path], onnx: bool, folder: Path) -> None:
    model = folder / "deploy.prototxt"
    facecaffe.convert_prototxt(fork, model, weights=weights)
    if weights is None:
        weights = folder / "seeded.caffemodel"
        write_seeded_weights(model, weights)
    net = caffe.Net(str(model), str(weights), caffe.TEST)
    (name,) = net.inputs
    runs: dict[str, Any] = {"Caffe": lambda x: [net.forward(**{name: x})[y] for y in net.outputs]}
    if onnx:
        import onnxruntime

        facecaffe.export_onnx(model=model, weights=weights, out=folder / "model.onnx")
        session = onnxruntime.InferenceSession(str(folder / "model.onnx"))
        runs["ONNX Runtime"] = lambda x: session.run(net.outputs, {name: x})

    (folder / "fork.prototxt").write_text(without_browser_leftover(fork.read_text()))
    opencv = cv2.dnn.readNet(str(weights), str(folder / "fork.prototxt"))
    last_layers = [layer for layer, tops in net.top_names.items() if set(tops) & set(net.outputs)]
    _, _, height, width = net.blobs[name].shape
    worst = dict.fromkeys(runs, 0.0)
    for photo in photos:
        x = cv2.dnn.blobFromImage(read_image(photo), 1 / 128, (width, height), (127,) * 3)
        opencv.setInput(x)
        expected = opencv.forward(last_layers)
        for runtime, run in runs.items():
            worst[runtime] = max(worst[runtime], *map(distance, run(x), expected))
    shapes = [tuple(net.blobs[blob].shape) for blob in net.outputs]
    print(
        fork.parent.name, shapes, *(f"{runtime}: {value:.1e}" for runtime, value in worst.items())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-onnx", action="store_true")
    flags = parser.parse_args()
    photos = sorted((flags.data / "lfw/original_fold1").rglob("*.jpg"))[:PHOTOS]
    print("OpenCV", cv2.__version__)
    for fork, weights in NETS.items():
        with tempfile.TemporaryDirectory() as folder:
            trained = flags.data / weights if weights else None
            compare(flags.data / fork, trained, photos, not flags.no_onnx, Path(folder))


if __name__ == "__main__":
    main()
