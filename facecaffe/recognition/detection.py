"""Makes the detector that the options name, and hands it the runtime that runs its nets."""

from __future__ import annotations

from pathlib import Path

from data_prep.detection import yunet
from data_prep.detection.faces import Detector
from data_prep.detection.mtcnn_detector import MtcnnDetector
from face_io.calls import option
from face_io.errors import ArgumentError, InputError
from face_io.models import store
from facecaffe.recognition.runtimes.for_detectors import detector_runtime


def make_detector(
    detector: Path | None = None,
    mtcnn: Path | None = None,
    gpu: int | None = None,
    runtime: str | None = None,
) -> Detector:
    """The detector of that name, folder or file, or else MTCNN in `mtcnn`, or else the usual one.

    `gpu` and `runtime` say what runs MTCNN's nets. OpenCV runs YuNet, on the processor.
    """
    if detector and mtcnn:
        raise ArgumentError(f"give {option('detector')} or {option('mtcnn')}, not both")
    if mtcnn:
        return MtcnnDetector(_mtcnn_folder(mtcnn), detector_runtime(gpu, runtime))
    detector = detector or store.stored_folder(store.USUAL_DETECTOR)
    if detector.suffix == ".onnx" or detector.is_file():
        return yunet.YuNet(detector)
    folder = store.model_folder(detector)
    if (folder / yunet.MODEL_FILE).is_file():
        return yunet.YuNet(folder / yunet.MODEL_FILE)
    if any(folder.glob("det[1-4].*")) or folder.name == "mtcnn":
        return MtcnnDetector(folder, detector_runtime(gpu, runtime))
    if folder.name == "yunet":
        raise store.missing_part(folder / yunet.MODEL_FILE)
    raise InputError(
        f"{folder} holds no detector: neither YuNet's {yunet.MODEL_FILE} nor MTCNN's "
        f"det1.caffemodel. Give {option('detector', 'yunet')} or {option('detector', 'mtcnn')}."
    )


def _mtcnn_folder(mtcnn: Path) -> Path:
    """A folder that is there wins over a name, since this option is for folders."""
    if str(mtcnn) == "mtcnn" and not mtcnn.is_dir():
        return store.model_folder(mtcnn)
    return mtcnn
