"""What a model was trained on, and holding images against that where no features are made."""

from __future__ import annotations

from itertools import compress
from pathlib import Path
from typing import Collection, Mapping

from face_io.provenance.fingerprints import as_array
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.provenance.training_record import TrainingRecord
from facecaffe_files import model_notes


def known_training(weights: Path) -> tuple[TrainingRecord | None, str]:
    """What a caffemodel was trained on, and why that record may not be whole, or ""."""
    if not model_notes.read(weights) and not model_notes.names_our_layers(weights):
        return None, ""
    # This imports our data layers, which would be a fifth of a small job with a foreign model.
    from caffe_layers.data.training import training_of

    return training_of(weights)


def check_untrained(
    overlaps: Overlaps,
    weights: Path,
    tested: Path | str,
    fingerprints: Mapping[str, int],
    people: Collection[str] = (),
    folder: str = "",
    remedy: str = "",
) -> None:
    """Tell `overlaps` of the images and people that the model was trained on.

    Args:
        overlaps: It raises for an overlap, unless that is allowed.
        weights: The caffemodel, which carries the record of its training.
        tested: The file or folder that is to be scored, for messages.
        fingerprints: The fingerprint of each image, by its name.
        people: The people who should be strangers to the model.
        folder: The `folder_code` of the images, since a number names a person only in one folder.
        remedy: What to do about an overlap, if not the usual.
    """
    record, doubt = known_training(weights)
    if doubt:
        overlaps.doubt(doubt)
    if not record:
        return
    is_trained_on = record.has_images(as_array(fingerprints.values()))
    overlap = Overlap(
        tested=str(tested),
        trained=f"what {weights} was trained on",
        images=list(compress(fingerprints, is_trained_on)),
        image_count=len(fingerprints),
        people=overlaps.known_people(people, folder, record.people),
        people_count=len(set(people)),
    )
    overlaps.add(overlap, remedy)
