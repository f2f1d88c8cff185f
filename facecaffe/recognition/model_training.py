"""Holding images against what a model was trained on, where no features are made."""

from __future__ import annotations

from itertools import compress
from pathlib import Path
from typing import Collection, Mapping

from caffe_layers.data.training import training_of
from face_io.provenance.fingerprints import as_array
from face_io.provenance.overlap import Overlap, Overlaps


def check_untrained(
    overlaps: Overlaps,
    weights: Path,
    tested: object,
    images: Mapping[str, int],
    people: Collection[str] = (),
    folder: str = "",
) -> None:
    """`images` has each one's fingerprint, by its name."""
    record, doubt = training_of(weights)
    if doubt:
        overlaps.doubt(doubt)
    if record:
        is_seen = record.has_images(as_array(images.values()))
        seen = list(compress(images, is_seen))
        known = overlaps.known_people(people, folder, record.people)
        trained = f"what {weights} was trained on"
        overlaps.add(Overlap(str(tested), trained, seen, len(images), known, len(set(people))))
