"""Compares the faces of two photos, with only OpenCV 5, NumPy and ONNX Runtime.

facecaffe export_onnx --fusion add --out model.onnx
python verify_photos.py model.onnx yunet_n_dynamic.onnx first.jpg second.jpg
"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or ONNX Runtime reports its use to Microsoft.

import cv2
import numpy as np
import onnxruntime

FALSE_ACCEPT_RATE = 1e-3


def find_points(photo: np.ndarray, detector: cv2.FaceDetectorYN) -> np.ndarray:
    """The eyes, nose and mouth corners of the main face, each as x + iy."""
    scale = min(0.64, (750_000 / photo.shape[0] / photo.shape[1]) ** 0.5)
    small = cv2.resize(photo, None, fx=scale, fy=scale)
    detector.setInputSize(small.shape[1::-1])
    _, faces = detector.detect(small)
    if faces is None:
        sys.exit("A photo shows no face")
    # The main face is large, and near the middle.
    middle = np.array(small.shape[1::-1]) / 2
    distances = np.linalg.norm(faces[:, :2] + faces[:, 2:4] / 2 - middle, axis=1)
    sides = np.sqrt(faces[:, 2] * faces[:, 3])
    main_face = faces[np.argmax(sides * np.exp(-1.5 * distances / np.linalg.norm(middle)))]
    return ((main_face[4:14].reshape(5, 2) + 0.5) / scale - 0.5) @ [1, 1j]


def align(photo: np.ndarray, points: np.ndarray, template: dict) -> np.ndarray:
    """The face, turned and scaled so that its points lie as near the template's as they can."""
    factor, shift = np.polyfit(np.array(template["points"]) @ [1, 1j], points, deg=1)
    if abs(factor) >= 1.5:  # Shrinking by interpolation alone would alias.
        photo = cv2.GaussianBlur(photo, (0, 0), 0.4 * abs(factor))
    to_photo = [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    size = (template["width"], template["height"])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(photo, np.array(to_photo), size, flags=flags)


def main(model_file: str, detector_file: str, first: str, second: str) -> None:
    session = onnxruntime.InferenceSession(model_file)
    metadata = session.get_modelmeta().custom_metadata_map
    (images,) = session.get_inputs()
    _, height, width, _ = images.shape
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    detector = cv2.FaceDetectorYN.create(detector_file, "", (320, 320), score_threshold=0.7)

    faces = []
    for file in first, second:
        photo = cv2.imread(file)
        if photo is None:
            sys.exit(f"{file} cannot be read")
        face = align(photo, find_points(photo, detector), json.loads(metadata["template"]))
        faces.append(cv2.resize(face, (width, height), interpolation=cv2.INTER_AREA))

    embeddings, *offsets = session.run(None, {images.name: np.stack(faces)})
    score = embeddings[0] @ embeddings[1] + np.sum(offsets)  # A cosine has no offsets.
    print(f"score {score:.4f}")
    for rate in json.loads(metadata.get("thresholds", "{}")).get("rates", []):
        if np.isclose(rate["far"], FALSE_ACCEPT_RATE):
            print("same person" if score > rate["threshold"] else "different people")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
