"""The pipeline's one import of OpenCV: `from face_io.pixels.opencv import cv2`."""

import os
import sys

from face_io.limits import IMAGE_PIXELS

os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(IMAGE_PIXELS))  # Checked before decoding.

# conda's OpenCV bundles a protobuf that clashes with stock Caffe's and aborts its binary, unless
# each library keeps to its own symbols. That mode upsets preloaded allocators, so it is not
# used where there is no stock Caffe.
if "caffe._caffe" in sys.modules and hasattr(os, "RTLD_DEEPBIND"):
    _flags = sys.getdlopenflags()
    sys.setdlopenflags(os.RTLD_NOW | os.RTLD_DEEPBIND)
    try:
        import cv2
    finally:
        sys.setdlopenflags(_flags)
else:
    import cv2

__all__ = ["cv2"]
