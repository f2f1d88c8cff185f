"""MTCNN (Zhang et al. 2016), on the authors' Caffe models.

P-Net proposes boxes at every scale, R-Net rejects most of them, and O-Net decides on the rest and
places five landmarks. L-Net, which is optional, then looks closely at each landmark. Between
these stages, coordinates count from 1, as in the authors' MATLAB code.
"""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Dict, NamedTuple, Sequence

import numpy as np

from data_prep.detection import boxes as box_ops
from data_prep.detection import pyramid
from data_prep.detection.runtime import DetectorRuntime, LoadedNet
from face_io.errors import InputError
from face_io.models import store
from face_io.pixels.opencv import cv2
from face_io.pixels.preprocessing import Preprocessing

# The authors' settings.
_SCALE_FACTOR = 0.709  # From one level of the pyramid to the next.
_LEAST_P_NET_SCORE = 0.6
_LEAST_R_NET_SCORE = 0.7
_LEAST_O_NET_SCORE = 0.7
_MOST_OVERLAP_IN_A_LEVEL = 0.5
_MOST_OVERLAP = 0.7
_PATCH_SHARE = 0.25  # L-Net sees this share of a face's side around each landmark.
_LONGEST_MOVE = 0.35  # L-Net is not believed if it moves a landmark by more of that patch.

_R_NET_SIDE = 24
_O_NET_SIDE = 48
_L_NET_SIDE = 24
# The weights come from MATLAB, and expect RGB with rows and columns swapped.
_PREPROCESSING = Preprocessing(rgb=True)

_Outputs = Dict[str, np.ndarray]  # A net's blobs by name, with a row for each input.


class Faces(NamedTuple):
    """The faces in one photo, the surest first. `Mtcnn.detect` gives pixels from 0."""

    boxes: np.ndarray  # N x (x1, y1, x2, y2)
    scores: np.ndarray  # N probabilities
    landmarks: np.ndarray  # N x 5 x (x, y)


class _Windows(NamedTuple):
    """Places in one photo at which P-Net saw a face."""

    boxes: np.ndarray  # N x 4
    offsets: np.ndarray  # N x 4: how far each edge is from the face's, as a share of the side.
    scores: np.ndarray

    def without_overlaps(self, limit: float) -> _Windows:
        kept = box_ops.suppress(self.boxes, self.scores, limit)
        return _Windows(self.boxes[kept], self.offsets[kept], self.scores[kept])


def model_files(folder: Path) -> list[Path]:
    """The caffemodels of P-Net, R-Net, O-Net and, if it is there, L-Net."""
    files = [folder / f"det{number}.caffemodel" for number in (1, 2, 3)]
    l_net = folder / "det4.caffemodel"
    if l_net.exists():
        files.append(l_net)
    definitions = [file.with_suffix(".prototxt") for file in files]
    for file in files + definitions:
        if not file.is_file():
            download = store.download_call("mtcnn", folder)
            raise InputError(f"{file} is missing. {download} gets MTCNN's models.")
    return files


def describe_models(folder: Path) -> str:
    """Words that tell one set of models from another, such as "MTCNN 1a2b3c4d with L-Net"."""
    files = model_files(folder)
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    l_net = "with L-Net" if len(files) == 4 else "without L-Net"
    return f"MTCNN {digest[:8]} {l_net}"


def _load(runtime: DetectorRuntime, weights: Path, free_size: bool = False) -> LoadedNet:
    return runtime.load(weights.with_suffix(".prototxt"), weights, _PREPROCESSING, free_size)


class _Stage:
    """One of the nets that look at crops."""

    def __init__(self, runtime: DetectorRuntime, weights: Path, batch_size: int) -> None:
        self._net = _load(runtime, weights)
        self._batch_size = batch_size

    def run(self, images: np.ndarray) -> _Outputs:
        """Run the net on N x H x W x C images, in BGR."""
        count = len(images)
        if count == 0:  # Even without an image there is one pass, for the outputs' shapes.
            images = np.zeros((1, *images.shape[1:]), np.uint8)
        swapped = _transposed(images)
        starts = range(0, len(images), self._batch_size)
        parts = [self._net.run(swapped[start : start + self._batch_size]) for start in starts]
        return {name: np.concatenate([part[name] for part in parts])[:count] for name in parts[0]}

    def run_for_each_photo(self, crops_by_photo: Sequence[np.ndarray]) -> list[_Outputs]:
        """All photos' crops share the batches, and the outputs are parted again afterwards."""
        outputs = self.run(np.concatenate(crops_by_photo))
        by_photo = []
        start = 0
        for crops in crops_by_photo:
            end = start + len(crops)
            by_photo.append({name: rows[start:end] for name, rows in outputs.items()})
            start = end
        return by_photo


class Mtcnn:
    """Finds faces of `min_size` pixels or more, with the models in `folder`.

    Threads may share one. A pickled one loads its nets anew.

    Attributes:
        runtime: The name of what runs the nets.
    """

    def __init__(self, folder: Path, runtime: DetectorRuntime, min_size: int) -> None:
        files = model_files(folder)
        self._arguments = (folder.absolute(), runtime, min_size)
        self._min_size = min_size
        self._p_net = _load(runtime, files[0], free_size=True)
        self.runtime = self._p_net.runtime
        self._r_net = _Stage(runtime, files[1], batch_size=64)
        self._o_net = _Stage(runtime, files[2], batch_size=16)
        self._l_net = _Stage(runtime, files[3], batch_size=4) if len(files) == 4 else None

    def __reduce__(self) -> tuple[object, ...]:
        return Mtcnn, self._arguments

    def detect(self, photos: Sequence[np.ndarray]) -> list[Faces]:
        """The faces in each photo. A photo is H x W x 3 in BGR, and of any size."""
        if not photos:
            return []
        return self.examine(photos, self._propose(photos))

    def examine(self, photos: Sequence[np.ndarray], proposed: list[np.ndarray]) -> list[Faces]:
        """The faces at or near each photo's square boxes, which stand in for P-Net's."""
        refined = self._refine(photos, proposed)
        found = self._decide(photos, refined)
        if self._l_net is not None:
            found = _refine_landmarks(self._l_net, photos, found)
        return [Faces(faces.boxes - 1, faces.scores, faces.landmarks - 1) for faces in found]

    def _propose(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """P-Net's square boxes for each photo."""
        windows_by_photo: list[list[_Windows]] = [[] for _ in photos]
        levels = pyramid.levels(photos, self._min_size, _SCALE_FACTOR)
        for sheet in pyramid.sheets(photos, levels):
            scores, offsets = self._maps(sheet.image)
            for placed in sheet.contents:
                cells = placed.cells()
                windows = _likely_windows(scores[cells], offsets[cells], placed.level.scale)
                if windows is not None:
                    windows_by_photo[placed.level.photo].append(windows)
        return [_merged_proposals(windows) for windows in windows_by_photo]

    def _maps(self, sheet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P-Net's score for each window (rows x columns), and its offsets (rows x columns x 4)."""
        scores = []
        offsets = []
        for tiles in pyramid.tiles(sheet):
            outputs = [self._p_net.run(cv2.transpose(tile)[None]) for tile in tiles]
            scores.append(np.hstack([output["prob1"][0, 1].T for output in outputs]))
            offsets.append(np.hstack([output["conv4-2"][0].T for output in outputs]))
        return np.vstack(scores), np.vstack(offsets)

    def _refine(self, photos: Sequence[np.ndarray], proposed: list[np.ndarray]) -> list[np.ndarray]:
        """The boxes that R-Net accepts in each photo, corrected and square."""
        outputs = self._r_net.run_for_each_photo(_crops(photos, proposed, _R_NET_SIDE))
        refined = []
        for boxes, output in zip(proposed, outputs):
            scores = output["prob1"][:, 1]
            likely = np.flatnonzero(scores > _LEAST_R_NET_SCORE)
            kept = likely[box_ops.suppress(boxes[likely], scores[likely], _MOST_OVERLAP)]
            corrected = box_ops.shifted(boxes, output["conv5-2"], box_ops.sides(boxes))
            refined.append(box_ops.squared(corrected[kept]))
        return refined

    def _decide(self, photos: Sequence[np.ndarray], refined: list[np.ndarray]) -> list[Faces]:
        """The faces that O-Net accepts in each photo."""
        outputs = self._o_net.run_for_each_photo(_crops(photos, refined, _O_NET_SIDE))
        found = []
        for boxes, output in zip(refined, outputs):
            sides = box_ops.sides(boxes)
            # O-Net gives five x and then five y, as shares of the box that it was shown.
            shares = output["conv6-3"].reshape(-1, 2, 5).transpose(0, 2, 1)
            landmarks = sides[:, None] * shares + boxes[:, None, :2] - 1
            corrected = box_ops.shifted(boxes, output["conv6-2"], sides)
            scores = output["prob1"][:, 1]
            likely = np.flatnonzero(scores > _LEAST_O_NET_SCORE)
            kept = likely[box_ops.suppress_nested(corrected[likely], scores[likely], _MOST_OVERLAP)]
            found.append(Faces(corrected[kept], scores[kept], landmarks[kept]))
        return found


def _transposed(images: np.ndarray) -> np.ndarray:
    """N x W x H x C. NumPy would copy three bytes at a time, for a tenth of R-Net's own time."""
    if images.shape[3] != 3:  # OpenCV does not take L-Net's 15 channels.
        return images.transpose(0, 2, 1, 3)
    return np.stack([cv2.transpose(image) for image in images])


def _crops(
    photos: Sequence[np.ndarray], boxes_by_photo: Sequence[np.ndarray], side: int
) -> list[np.ndarray]:
    return [box_ops.crops(photo, boxes, side) for photo, boxes in zip(photos, boxes_by_photo)]


def _likely_windows(scores: np.ndarray, offsets: np.ndarray, scale: float) -> _Windows | None:
    """Read P-Net's maps for one level of the pyramid. Most levels show no face, and give None."""
    rows, columns = np.nonzero(scores >= _LEAST_P_NET_SCORE)
    if len(rows) == 0:
        return None
    corners = pyramid.STRIDE * np.stack([columns, rows], 1)
    in_level = np.hstack([corners + 1, corners + pyramid.WINDOW])
    in_photo = np.trunc(in_level / scale)
    windows = _Windows(in_photo, offsets[rows, columns], scores[rows, columns])
    return windows.without_overlaps(_MOST_OVERLAP_IN_A_LEVEL)


def _merged_proposals(windows_by_level: Sequence[_Windows]) -> np.ndarray:
    """Square boxes from the windows of all of one photo's levels."""
    if not windows_by_level:
        return np.zeros((0, 4))
    everything = _Windows(
        np.concatenate([windows.boxes for windows in windows_by_level]),
        np.concatenate([windows.offsets for windows in windows_by_level]),
        np.concatenate([windows.scores for windows in windows_by_level]),
    )
    kept = everything.without_overlaps(_MOST_OVERLAP)
    spans = box_ops.sides(kept.boxes) - 1  # Only here do the authors measure from edge to edge.
    return box_ops.squared(box_ops.shifted(kept.boxes, kept.offsets, spans))


def _refine_landmarks(
    l_net: _Stage, photos: Sequence[np.ndarray], found: Sequence[Faces]
) -> list[Faces]:
    """The same faces, with each landmark where L-Net sees it."""
    patches = [_landmark_patches(photo, faces) for photo, faces in zip(photos, found)]
    refined = []
    for faces, output in zip(found, l_net.run_for_each_photo(patches)):
        places_in_patch = np.stack([output[f"fc5_{point}"] for point in range(1, 6)], 1)
        moves = places_in_patch - 0.5  # N x 5 x (x, y), as shares of the patch's side
        is_credible = (np.abs(moves) <= _LONGEST_MOVE).all(2)
        moves[~is_credible] = 0
        refined.append(faces._replace(landmarks=faces.landmarks + moves * _patch_sides(faces)))
    return refined


def _patch_sides(faces: Faces) -> np.ndarray:
    """The even side of each face's patches in the photo, as N x 1 x 1."""
    sides = np.trunc(_PATCH_SHARE * box_ops.sides(faces.boxes).max(1))
    return (sides + sides % 2)[:, None, None]


def _landmark_patches(photo: np.ndarray, faces: Faces) -> np.ndarray:
    """L-Net's input, N x 24 x 24 x 15, in which the five patches of a face are the channels."""
    sides = _patch_sides(faces)
    corners = np.trunc(faces.landmarks - sides / 2)
    squares = np.concatenate([corners, corners + sides], 2).reshape(-1, 4)
    patches = box_ops.crops(photo, squares, _L_NET_SIDE)
    by_face = patches.reshape(-1, 5, _L_NET_SIDE, _L_NET_SIDE, 3)
    # Reversing all 15 channels to get RGB will also put the five patches back in order.
    backwards = by_face[:, ::-1]
    return backwards.transpose(0, 2, 3, 1, 4).reshape(-1, _L_NET_SIDE, _L_NET_SIDE, 15)
