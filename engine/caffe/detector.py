"""R-CNN's window classifier, which the engine leaves out. Scripts can still import it."""

from __future__ import annotations

from caffe.errors import CaffeError


class Detector:
    """Raises a CaffeError that says what to use instead."""

    def __init__(self, *arguments: object, **options: object) -> None:
        raise CaffeError(
            "the engine has no caffe.Detector. Cut the windows out of the image, and give them to "
            "caffe.Classifier's `predict`. To find faces, use `facecaffe align_faces`."
        )
