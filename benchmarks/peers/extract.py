"""extract_features on ONNX Runtime or OpenVINO. Arguments: RUNTIME MODEL ROOT OUT.h5 BATCH."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterator

import cv2
import h5py
import numpy as np

Run = Callable[[Iterator[np.ndarray]], list]


def onnx_runtime(model: str) -> Run:
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    return lambda batches: [session.run(None, {"data": batch})[0] for batch in batches]


def open_vino(model: str, precision: str) -> Run:
    """OpenVINO with a stream for each core, which is its best setting for throughput."""
    import openvino

    settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(model, "CPU", settings))
    results: dict[int, np.ndarray] = {}
    queue.set_callback(lambda done, n: results.update({n: done.get_output_tensor().data.copy()}))

    def run(batches: Iterator[np.ndarray]) -> list[np.ndarray]:
        for number, batch in enumerate(batches):
            queue.start_async(batch, number)
        queue.wait_all()
        return [results[number] for number in range(len(results))]

    return run


def load(files: list[Path]) -> np.ndarray:
    faces = [np.asarray(cv2.imread(str(file))) for file in files]
    both = [side for face in faces for side in (face, cv2.flip(face, 1))]
    return cv2.dnn.blobFromImages(both, 1 / 128, mean=(127.5,) * 3)


def main() -> None:
    runtime, model, root, out, size = sys.argv[1:]
    run = onnx_runtime(model) if runtime == "onnxruntime" else open_vino(model, runtime)
    files = sorted(file for person in Path(root).iterdir() for file in person.iterdir())
    step = int(size)
    with ThreadPoolExecutor(1) as pool:
        batches = pool.map(load, (files[n : n + step] for n in range(0, len(files), step)))
        features = np.concatenate(run(batches))
    with h5py.File(out, "w") as file:
        file["features"] = features[::2]
        file["mirror_features"] = features[1::2]


if __name__ == "__main__":
    main()
