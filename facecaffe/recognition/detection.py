"""Gives the face detector of data_prep the runtime that runs its nets."""

from __future__ import annotations

from pathlib import Path

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.finder import FaceFinder
from data_prep.detection import yunet
from data_prep.detection.faces import Detector
from face_io.models import store
from face_io.placing.methods import USUAL_FACE, USUAL_MIN_SIZE
from facecaffe.recognition.runtimes.for_detectors import detector_runtime


def make_detector(
    detector: Path | None = None,
    mtcnn: Path | None = None,
    gpu: int | None = None,
    runtime: str | None = None,
) -> Detector:
    """The detector of that name or folder, or else MTCNN in `mtcnn`, or else the usual one."""
    folder = store.model_folder(detector or Path(store.USUAL_DETECTOR))
    return yunet.YuNet(folder / yunet.MODEL_FILE)


def make_aligner(
    size: tuple[int, int],
    mtcnn: Path | None,
    gpu: int | None = None,
    face: str = USUAL_FACE,
    min_size: int = USUAL_MIN_SIZE,
) -> Aligner:
    """An aligner to `size` (height, width), which finds faces with the models in `mtcnn`.

    Without `mtcnn` it goes by given landmarks, and needs no Caffe. `face` and `min_size` are
    as in align_faces.
    """
    if mtcnn is None:
        return Aligner(size)
    return Aligner(size, FaceFinder(mtcnn, detector_runtime(gpu, None), face, min_size))
