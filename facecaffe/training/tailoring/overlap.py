"""A validation set must hold nothing that is trained on."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from caffe_layers.data.training import training_of
from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.datasets.contents import image_overlap, overlap_with_record, people_in
from face_io.lists.label_table import LabelTable
from face_io.provenance.overlap import Overlap, Overlaps
from face_io.provenance.training_record import people_codes
from facecaffe.recognition.model_training import check_untrained
from facecaffe.training.tailoring.request import Request


def check_validation_images(request: Request, faces: FaceSet, val: FaceSet) -> None:
    """Report validation images that this net, or the model that it starts from, is trained on."""
    remedy = f"Split the images with split_list, or with a builder's {option('val')}"
    request.overlaps.add(image_overlap(val, faces), remedy)
    if request.finetune:
        check_starting_weights(request.overlaps, request.finetune, val)


def check_starting_weights(overlaps: Overlaps, weights: Path, val: FaceSet) -> None:
    """Report validation images that these weights were trained on."""
    training = training_of(weights)
    if training.doubt:
        overlaps.doubt(training.doubt)
    if training.record:
        overlap = overlap_with_record(val, training.record, f"what {weights} was trained on")
        overlaps.add(overlap, "Keep the first stage's validation set")


def check_held_out_people(overlaps: Overlaps, weights: Path, held_out: FaceSet) -> None:
    """Report people who are to be held out, but whom these weights were trained on."""
    check_untrained(
        overlaps,
        weights,
        tested=f"the held-out part of {held_out.source}",
        fingerprints={},  # An image that is trained on under another name is left out by `train`.
        people=people_in(held_out, fewest=1),
        folder=held_out.provenance.folder,
        remedy=f"Keep the first stage's {option('hold_out')}, or leave it out",
    )


def check_validation_people(
    overlaps: Overlaps, faces: FaceSet, val: FaceSet, tables: Sequence[LabelTable] = ()
) -> None:
    """Report people who are in both sets. `tables` has each set's table, if they have any.

    A net can learn who someone is, and so seem to know their gender.
    """
    trained_table, val_table = tables or (None, None)
    trained = people_in(faces, trained_table)
    tested = people_in(val, val_table, fewest=1)
    if not trained or not tested:
        overlaps.doubt(f"{faces.source} and {val.source} do not both say who is who")
    codes = people_codes(trained, faces.provenance.folder)
    shared = overlaps.known_people(tested, val.provenance.folder, codes)
    overlap = Overlap(str(val.source), str(faces.source), people=shared, people_count=len(tested))
    overlaps.add(overlap, f"Split with split_list and {option('by', 'person')}")
