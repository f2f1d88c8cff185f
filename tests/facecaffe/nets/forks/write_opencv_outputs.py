"""Stores what OpenCV 4 gives for the nets of cases.py. OpenCV 5 reads no Caffe nets.

pip install --no-deps --target opencv4 "opencv-python-headless<5"
PYTHONPATH=opencv4 python -m tests.facecaffe.nets.forks.write_opencv_outputs
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

import caffe
from tests.facecaffe.nets.forks.cases import CASES, OPENCV_OUTPUTS, converted_text, fork_text
from tests.support.pycaffe import make_net, randomize_parameters


def on_opencv(layers, inputs, folder):
    """OpenCV reads the fork's own text. Our net only serves to write the seeded weights."""
    ours = make_net(converted_text(fork_text(layers, inputs), folder), caffe.TEST)
    randomize_parameters(ours)
    for blobs in ours.params.values():
        blobs[0].reshape(blobs[0].count)  # OpenCV cannot read a blob with no axes.
    ours.save(str(folder / "weights"))
    net = cv2.dnn.readNetFromCaffe(str(folder / "fork"), str(folder / "weights"))
    for name, x in inputs.items():
        net.setInput(np.ascontiguousarray(x), name)
    y = net.forward()
    if "DetectionOutput" in layers:
        return as_ssd_lists_them(y[0, 0])[None, None]
    return y


def as_ssd_lists_them(rows):
    """OpenCV fills its top up with zeros, and has an order of its own."""
    rows = rows[rows[:, 2] > 0]
    return rows[np.lexsort([-rows[:, 2], rows[:, 1], rows[:, 0]])]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        outputs = {name: on_opencv(*case, Path(folder)) for name, case in CASES.items()}
    np.savez_compressed(OPENCV_OUTPUTS, **outputs)
