"""Finding out what a caffemodel was trained on."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Sequence

from google.protobuf.message import DecodeError

from caffe.proto import caffe_pb2
from caffe_layers.data.base import BatchOptions
from caffe_layers.data.faces import FaceOptions
from caffe_layers.data.keypoints import KeypointOptions
from caffe_layers.options import parse_options
from face_io.datasets.contents import mark_of
from face_io.errors import InputError
from face_io.provenance.training_record import TrainingRecord
from facecaffe_files import model_notes

OUR_DATA_LAYERS = {"FaceData": FaceOptions, "KeypointData": KeypointOptions}


class KnownTraining(NamedTuple):
    """What is known of a model's training."""

    record: TrainingRecord | None = None
    doubt: str = ""  # Why the record of a model that was made here may not be whole.


def training_of(weights: Path, later: Sequence[Path] = ()) -> KnownTraining:
    """What a caffemodel was trained on, and the weights that it started from too.

    `later` has the weights that were fine-tuned from these, on the way here. It catches a circle.
    """
    if weights.resolve() in later:
        return KnownTraining(doubt=f"the weights that {weights} started from have been replaced")
    later = [*later, weights.resolve()]

    notes = model_notes.read(weights)
    stages = [KnownTraining(TrainingRecord.from_notes(notes, weights))]
    for start, is_there in model_notes.starting_points(notes):
        stages.append(_started_from(weights, start, is_there, later))
    if not notes:
        stages += _by_data_layer(weights, later)
    return _joined(stages, weights)


def _joined(stages: Sequence[KnownTraining], weights: Path) -> KnownTraining:
    """All that the stages were trained on, with the first doubt that there is."""
    record = TrainingRecord.union([stage.record for stage in stages if stage.record])
    for stage in stages:
        if stage.doubt:
            return KnownTraining(record, stage.doubt)
    if record and record.lacks_files:
        doubt = (
            f"{weights} was trained on a set from an earlier release or another program, "
            "whose images are known only if they were not resized"
        )
        return KnownTraining(record, doubt)
    return KnownTraining(record)


def _started_from(
    weights: Path, start: Path, is_there: bool, later: Sequence[Path]
) -> KnownTraining:
    if not is_there:
        return KnownTraining(
            doubt=f"{weights} was trained on from {start}, which is no longer there"
        )
    return training_of(start, later)


def _by_data_layer(weights: Path, later: Sequence[Path]) -> list[KnownTraining]:
    """Stock Caffe's command writes no record, but its caffemodel does name the data."""
    try:
        options = _data_options(weights)
        if options is None:
            return []
        stages = [_from_source(weights, options)]
    except (InputError, OSError) as error:
        return [KnownTraining(doubt=f"what {weights} was trained on cannot be read: {error}")]
    if options.started_from:
        start = Path(options.started_from)
        stages.append(_started_from(weights, start, start.is_file(), later))
    return stages


def _from_source(weights: Path, options: BatchOptions) -> KnownTraining:
    source = Path(options.source)
    if not source.exists():
        return KnownTraining(doubt=f"{weights} was trained on {source}, which is not here")
    faces = options.open_faces()
    if options.source_mark:
        is_same = options.source_mark == mark_of(faces)
    else:
        is_same = source.stat().st_mtime_ns <= weights.stat().st_mtime_ns
    if not is_same:
        return KnownTraining(doubt=f"{weights} was trained on {source}, which has changed")
    return KnownTraining(options.training_record(faces))


def _data_options(weights: Path) -> BatchOptions | None:
    """The options of the first of our data layers in a caffemodel."""
    if not model_notes.names_our_layers(weights):
        return None
    with suppress(DecodeError):
        for layer in caffe_pb2.NetParameter.FromString(weights.read_bytes()).layer:
            python = layer.python_param
            if python.module == "caffe_layers" and python.layer in OUR_DATA_LAYERS:
                return parse_options(python.param_str, OUR_DATA_LAYERS[python.layer])
    return None
