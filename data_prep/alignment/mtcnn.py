"""MTCNN (Zhang et al. 2016) on the authors' Caffe models, through pycaffe."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.alignment import boxes as box_ops
from data_prep.alignment import pyramid
from face_io.errors import InputError
from face_io.models import prototxt
from face_io.models.loading import load_net, load_weights
from face_io.pixels.preprocessing import Preprocessing

THRESHOLDS, SCALE_FACTOR = (0.6, 0.7, 0.7), 0.709
_PREPROCESSING = Preprocessing(rgb=True)


class Faces(NamedTuple):
    """Of one image, the surest first. Coordinates are pixels from 0."""

    boxes: np.ndarray  # N x (x1, y1, x2, y2)
    scores: np.ndarray
    landmarks: np.ndarray  # N x 5 x (x, y)


def model_files(folder: Path) -> list[Path]:
    """The caffemodels of P-Net, R-Net, O-Net and, if it is there, L-Net."""
    files = [folder / f"det{number}.caffemodel" for number in (1, 2, 3, 4)]
    files = files if files[3].exists() else files[:3]
    for file in [*files, *(file.with_suffix(".prototxt") for file in files)]:
        if not file.is_file():
            raise InputError(
                f"{file} is missing. `download.py mtcnn {folder}` gets MTCNN's models."
            )
    return files


def describe_models(folder: Path) -> str:
    files = model_files(folder)
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return f"MTCNN {digest[:8]} {'with' if len(files) == 4 else 'without'} L-Net"


class _Stage:
    def __init__(self, weights: Path, batch_size: int) -> None:
        definition = weights.with_suffix(".prototxt")
        prototxt.read_net(definition)
        self.net, self.batch_size = load_net(definition), batch_size
        load_weights(self.net, definition, weights)

    def run(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        """The weights come from MATLAB, and expect RGB with rows and columns swapped."""
        blob, parts = self.net.blobs[self.net.inputs[0]], []
        for start in range(0, max(len(pictures), 1), self.batch_size):
            batch = pictures[start : start + self.batch_size].transpose(0, 2, 1, 3)
            blob.reshape(self.batch_size, batch.shape[3], *batch.shape[1:3])
            _PREPROCESSING.apply(batch, blob.data[: len(batch)])
            parts.append(
                {name: top[: len(batch)].copy() for name, top in self.net.forward().items()}
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def run_each(self, groups: list[np.ndarray]) -> list[dict[str, np.ndarray]]:
        """All images' crops go through together."""
        outputs, ends = self.run(np.concatenate(groups)), np.cumsum([0, *map(len, groups)])
        return [{name: rows[a:b] for name, rows in outputs.items()} for a, b in zip(ends, ends[1:])]


class Mtcnn:
    def __init__(self, folder: Path, min_size: int = 20) -> None:
        self.min_size = min_size
        self.stages = [
            _Stage(file, size) for file, size in zip(model_files(folder), (1, 64, 16, 4))
        ]

    def detect(self, pictures: Sequence[np.ndarray]) -> list[Faces]:
        """For each BGR image of any size."""
        if not pictures:
            return []
        found = self._output(pictures, self._refine(pictures, self._propose(pictures)))
        if len(self.stages) == 4:
            found = self._refine_landmarks(pictures, found)
        return [Faces(boxes - 1, scores, landmarks - 1) for boxes, scores, landmarks in found]

    def _propose(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        candidates = [[np.zeros((0, 9))] for _ in pictures]  # box, offsets, score
        wanted = pyramid.levels(pictures, self.min_size, SCALE_FACTOR)
        for sheet, placed in pyramid.sheets(pictures, wanted):
            outputs = self.stages[0].run(sheet[None])
            scores, offsets = outputs["prob1"][0, 1].T, outputs["conv4-2"][0].T
            for level, top, left in placed:
                window = tuple(slice(a // 2, a // 2 + n) for a, n in zip((top, left), level.cells))
                rows, columns = np.nonzero(scores[window] >= THRESHOLDS[0])
                if len(rows):
                    corners = 2 * np.stack([columns, rows], 1)
                    boxes = np.trunc(np.hstack([corners + 1, corners + pyramid.CELL]) / level.scale)
                    found = np.column_stack(
                        [boxes, offsets[window][rows, columns], scores[window][rows, columns]]
                    )
                    candidates[level.image].append(found[box_ops.suppress(boxes, found[:, 8], 0.5)])
        proposals = []
        for found in map(np.concatenate, candidates):
            boxes, offsets, _ = np.hsplit(
                found[box_ops.suppress(found[:, :4], found[:, 8], 0.7)], [4, 8]
            )
            proposals.append(
                box_ops.squared(boxes + offsets * np.tile(box_ops.sides(boxes) - 1, 2))
            )
        return proposals

    def _refine(
        self, pictures: Sequence[np.ndarray], proposals: list[np.ndarray]
    ) -> list[np.ndarray]:
        outputs = self.stages[1].run_each(
            [box_ops.crops(*pair, 24) for pair in zip(pictures, proposals)]
        )
        refined = []
        for boxes, output in zip(proposals, outputs):
            scores = output["prob1"][:, 1]
            kept = np.flatnonzero(scores > THRESHOLDS[1])
            kept = kept[box_ops.suppress(boxes[kept], scores[kept], 0.7)]
            refined.append(box_ops.squared(_regressed(boxes, output["conv5-2"])[kept]))
        return refined

    def _output(self, pictures: Sequence[np.ndarray], refined: list[np.ndarray]) -> list[Faces]:
        outputs = self.stages[2].run_each(
            [box_ops.crops(*pair, 48) for pair in zip(pictures, refined)]
        )
        found = []
        for boxes, output in zip(refined, outputs):
            shares = output["conv6-3"].reshape(-1, 2, 5).transpose(0, 2, 1)
            landmarks = box_ops.sides(boxes)[:, None] * shares + boxes[:, None, :2] - 1
            boxes, scores = _regressed(boxes, output["conv6-2"]), output["prob1"][:, 1]
            kept = np.flatnonzero(scores > THRESHOLDS[2])
            kept = kept[box_ops.suppress_nested(boxes[kept], scores[kept], 0.7)]
            found.append(Faces(boxes[kept], scores[kept], landmarks[kept]))
        return found

    def _refine_landmarks(self, pictures: Sequence[np.ndarray], found: list[Faces]) -> list[Faces]:
        sides, patches = [], []
        for picture, faces in zip(pictures, found):
            side = np.trunc(0.25 * box_ops.sides(faces.boxes).max(1))[:, None, None]
            sides.append(side + side % 2)
            corners = np.trunc(faces.landmarks - sides[-1] / 2)
            squares = np.concatenate([corners, corners + sides[-1]], 2).reshape(-1, 4)
            five = box_ops.crops(picture, squares, 24).reshape(-1, 5, 24, 24, 3)
            # Reversing all 15 channels to RGB will reverse the five patches too.
            patches.append(five[:, ::-1].transpose(0, 2, 3, 1, 4).reshape(-1, 24, 24, 15))
        refined = []
        for faces, side, output in zip(found, sides, self.stages[3].run_each(patches)):
            moves = np.stack([output[f"fc5_{point}"] for point in range(1, 6)], 1) - 0.5
            moves *= (np.abs(moves) <= 0.35).all(2, keepdims=True)
            refined.append(faces._replace(landmarks=faces.landmarks + moves * side))
        return refined


def _regressed(boxes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return boxes + offsets * np.tile(box_ops.sides(boxes), 2)
