"""Gives data_prep's aligner the models that it needs: a detector, and for videos a recognizer."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Sequence

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.finder import FaceFinder
from data_prep.alignment.videos import Describer, Filming
from data_prep.detection.faces import Detector
from data_prep.detection.mtcnn_detector import MtcnnDetector
from face_io.calls import option
from face_io.log import log
from face_io.models import store
from face_io.parallel import core_count
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.methods import USUAL_FACE
from face_io.writing.image_folder import read_record


def make_aligner(
    size: tuple[int, int],
    detector: Detector,
    face: str | None = None,
    min_size: int | None = None,
    crops_centres: bool = False,
    gpu: int | None = None,
    begun: Path | None = None,
) -> Aligner:
    """An aligner to `size` (height, width) that finds the faces with that detector.

    Where `face` or `min_size` is None, it is as in the folder that was `begun`, if there is one.
    """
    record = read_record(begun) if begun and begun.is_dir() else None
    earlier = AlignerNote.parse(record["aligner"]).search if record else None
    earlier_face, earlier_size = earlier or (USUAL_FACE, None)
    processes = 0
    if isinstance(detector, MtcnnDetector):  # Much of its work holds the interpreter.
        processes = core_count() if gpu is None else 1
    elif gpu is not None:
        mtcnn = option("detector", "mtcnn")
        log.info(f"YuNet finds the faces on the processor. To use the GPU for that, give {mtcnn}")
    finder = FaceFinder(detector, face or earlier_face, min_size or earlier_size, processes)
    return Aligner(size, finder, crops_centres)


def make_filming(per_second: float, gpu: int | None, runtime: str | None) -> Filming:
    """Sampling at that rate, with the usual model to tell a video's subject from other people."""
    return Filming(per_second, functools.partial(_make_describer, gpu, runtime))


def _make_describer(gpu: int | None, runtime: str | None) -> Describer:
    # Photos need no runtime, and start sooner without these.
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.mirrors import net_input
    from facecaffe.recognition.runner import FeatureModel

    deploy, weights = store.model_files(None, None)
    model = FeatureModel(ModelChoice(deploy, weights, gpu=gpu, runtime=runtime))

    def describe(faces: Sequence[np.ndarray]) -> np.ndarray:
        inputs = np.stack([net_input(model, face) for face in faces])
        [features] = model.run(inputs, [model.blob])
        return features / np.linalg.norm(features, axis=1, keepdims=True)

    return describe
