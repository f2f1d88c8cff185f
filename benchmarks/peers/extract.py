"""extract_features on ONNX Runtime or OpenVINO. Arguments: RUNTIME MODEL ROOT OUT.h5 BATCH."""

from __future__ import annotations

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

import cv2
import h5py
import numpy as np


class Net(NamedTuple):
    run: Callable[[Iterator[np.ndarray]], list]
    size: tuple[int, int]  # The width and the height of its input.


def onnx_runtime(model: str) -> Net:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    _, _, height, width = session.get_inputs()[0].shape

    def run(batches: Iterator[np.ndarray]) -> list[np.ndarray]:
        return [session.run(None, {"data": batch})[0] for batch in batches]

    return Net(run, (width, height))


def open_vino(model: str, precision: str) -> Net:
    """OpenVINO with a stream for each core, which is its best setting for throughput."""
    # Its converter would report the import, which takes time and the network.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    _, _, height, width = compiled.input().partial_shape
    queue = openvino.AsyncInferQueue(compiled)
    results: dict[int, np.ndarray] = {}
    queue.set_callback(lambda done, n: results.update({n: done.get_output_tensor().data.copy()}))

    def run(batches: Iterator[np.ndarray]) -> list[np.ndarray]:
        for number, batch in enumerate(batches):
            queue.start_async(batch, number)
        queue.wait_all()
        return [results[number] for number in range(len(results))]

    return Net(run, (width.get_length(), height.get_length()))


def load(files: list[Path], size: tuple[int, int]) -> np.ndarray:
    faces = [np.asarray(cv2.imread(str(file))) for file in files]
    both = [side for face in faces for side in (face, cv2.flip(face, 1))]
    return cv2.dnn.blobFromImages(both, 1 / 128, size, mean=(127.5,) * 3)


def main() -> None:
    runtime, model, root, out, size = sys.argv[1:]
    net = onnx_runtime(model) if runtime == "onnxruntime" else open_vino(model, runtime)
    files = sorted(file for person in Path(root).iterdir() for file in person.iterdir())
    step = int(size)
    with ThreadPoolExecutor(1) as pool:
        starts = range(0, len(files), step)
        batches = pool.map(lambda start: load(files[start : start + step], net.size), starts)
        features = np.concatenate(net.run(batches))
    with h5py.File(out, "w") as file:
        file["features"] = features[::2]
        file["mirror_features"] = features[1::2]


if __name__ == "__main__":
    main()
