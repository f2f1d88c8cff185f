"""The frames of a video file, sampled at a rate. OpenCV's FFmpeg decodes them."""

from __future__ import annotations

import math
import os
import stat
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Iterator, NamedTuple, cast

import numpy as np

from face_io import inputs
from face_io.pixels import containers, images, orientations
from face_io.pixels.images import UnreadableImage
from face_io.pixels.opencv import cv2, keeping_variable, silence
from face_io.pixels.photo import Photo
from face_io.text.paths import is_video_name

# OpenCV takes FFmpeg's settings from these variables alone. It reads the first when the process
# first uses FFmpeg, so a program that has done so before keeps the log that it had.
_NO_LOG = ("OPENCV_FFMPEG_LOGLEVEL", "-8")
_ONLY_THIS_FILE = (
    "OPENCV_FFMPEG_CAPTURE_OPTIONS",
    "format_whitelist;mov,matroska,avi,mpegts,mpeg,asf,flv|protocol_whitelist;none",
)
_TIME_SLACK = 0.001  # In seconds. Some containers round their times to this.
_RETRIES = 30  # OpenCV answers alike at a damaged frame and at the end, so it is asked again.

_opening = threading.Lock()


class Frame(NamedTuple):
    """One picture of a video, upright."""

    seconds: float  # From the video's start.
    photo: Photo


def is_video(path: str | Path) -> bool:
    """Whether the name has a video's ending, in either case."""
    return is_video_name(os.fspath(path))


def frames(path: str | Path, per_second: float) -> Iterator[Frame]:
    """The first frame of each `1 / per_second` seconds that has one, in order.

    A file that is cut off or damaged raises UnreadableImage after the frames that it has.
    """
    name = os.fspath(path)
    try:
        status = os.stat(path)
        inputs.require_not_output(path, status)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableImage(name, "a video must be a file")
        with open(path, "rb") as file:
            yield from _sampled(file, name, per_second)
    except OSError as error:
        raise UnreadableImage(name, error.strerror or str(error)) from None


def seconds_of(path: Path) -> float | None:
    """The video's length as its header gives it, or None if it does not or cannot be read."""
    if not path.is_file():
        return None
    with suppress(OSError, UnreadableImage), open(path, "rb") as file:
        capture = _open(file, str(path))
        count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        rate = capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        if count > 0 and rate > 0:
            return count / rate
    return None


def _sampled(file: BinaryIO, name: str, per_second: float) -> Iterator[Frame]:
    mirrored = containers.mirrored_orientation(file)
    file.seek(0)
    capture = _open(file, name)
    try:
        # OpenCV would take a mirror for a turn, and put the picture upside down.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(mirrored is None))
        last_period = -1
        for seconds in _times(capture, file, name):
            period = math.floor((seconds + _TIME_SLACK) * per_second)
            if period > last_period:
                last_period = period
                image = orientations.upright(_grabbed_image(capture, name, seconds), mirrored or 1)
                yield Frame(seconds, Photo(image, f"{name} at {seconds:.2f} s"))
    finally:
        capture.release()


def _open(file: BinaryIO, name: str) -> cv2.VideoCapture:
    """FFmpeg would take a name for an address or a pattern, and would follow a playlist. So it
    gets no name, may open nothing, and reads only containers that hold their own frames."""
    with _opening, keeping_variable(*_NO_LOG), keeping_variable(*_ONLY_THIS_FILE), silence:
        capture = cv2.VideoCapture(cast(Any, file), cv2.CAP_FFMPEG, [])  # Its stubs lack files.
    if not capture.isOpened():
        raise UnreadableImage(name, "not a video, or cut off")
    height = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    width = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
    images.require_within_limit((height, width), name)
    return capture


def _times(capture: cv2.VideoCapture, file: BinaryIO, name: str) -> Iterator[float]:
    """Go through all frames, converting none, and give the time of each."""
    seconds = None
    is_damaged = False
    while True:
        with silence:
            has_frame = capture.grab()
            if not has_frame:
                position = file.tell()
                has_frame = any(capture.grab() for _ in range(_RETRIES))
                is_damaged = is_damaged or has_frame or file.tell() > position
        if not has_frame:
            break
        seconds = _time_of_grabbed(capture, seconds)
        yield seconds

    if seconds is None:
        raise UnreadableImage(name, "no frame of the video can be decoded")
    if containers.is_cut_off(file):
        raise UnreadableImage(name, f"the video is cut off after {seconds:.1f} s")
    if is_damaged:
        raise UnreadableImage(name, "the video is damaged, and some of its frames are lost")


def _time_of_grabbed(capture: cv2.VideoCapture, previous: float | None) -> float:
    """A frame with no time of its own, or after the clock was set back, follows the one before."""
    seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    if previous is not None and seconds < previous:
        seconds = previous + 1 / max(1, capture.get(cv2.CAP_PROP_FPS))
    return max(0.0, round(seconds, 6))


def _grabbed_image(capture: cv2.VideoCapture, name: str, seconds: float) -> np.ndarray:
    with silence:
        is_converted, image = capture.retrieve()
    if not is_converted:
        raise UnreadableImage(name, f"the frame at {seconds:.1f} s cannot be decoded")
    return image
