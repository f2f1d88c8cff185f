"""Which model to run, and how."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ModelChoice:
    """A model's files, and how to run it. Settings that are None come from the deploy file.

    Attributes:
        model: The deploy prototxt.
        weights: The caffemodel.
        blob: The blob that holds the feature.
        mean: Subtracted from the pixels (0 to 255): one value, or one for each channel.
        scale: Multiplies the pixels after the mean.
        rgb: Whether the net takes RGB in place of BGR.
        patch: The part of an aligned face that the net takes, or "" for all of it.
        precision: "float32", "bf16" or "int8".
        gpu: The number of the GPU, or None for the CPU.
        calibration: The folder of faces on which int8 is calibrated.
        runtime: What runs the net, or None for the fastest that gives the same features.
        batch_size: Images in one pass, not counting their mirror images. None leaves it to the job.
    """

    model: Path
    weights: Path
    blob: str | None = None
    mean: tuple[float, ...] | None = None
    scale: float | None = None
    rgb: bool | None = None
    patch: str | None = None
    precision: str = "float32"
    gpu: int | None = None
    batch_size: int | None = None
    runtime: str | None = None
    calibration: Path | None = None
