"""What comes of joining shards, whether they hold features or aligned faces."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from face_io.results import Result


@dataclass(frozen=True, repr=False)
class MergedShards(Result):
    """What merge_shards wrote.

    Attributes:
        path: The feature file, or the folder of aligned faces.
        images: The number of images in it.
        shards: The number of shards that were joined.
        holds_features: Whether it is a feature file.
    """

    path: Path
    images: int
    shards: int
    holds_features: bool
