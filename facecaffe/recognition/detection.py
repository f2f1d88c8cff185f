"""Gives the face detector of data_prep the runtime that runs its nets."""

from __future__ import annotations

from pathlib import Path

from data_prep.alignment.aligner import Aligner


def make_aligner(size: tuple[int, int], mtcnn: Path | None, gpu: int | None = None) -> Aligner:
    """An aligner to `size` (height, width), which finds faces with the models in `mtcnn`."""
    return Aligner(size, mtcnn, gpu=gpu)
