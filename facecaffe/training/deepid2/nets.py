"""The folder of DeepID2's nets and their features.

Each step leaves a whole file behind, and is skipped while its inputs stay the same.
"""

from __future__ import annotations

import signal
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from caffe.proto import caffe_pb2
from face_io.calls import option
from face_io.datasets.base import FaceSet
from face_io.digests import origin_of, stamp
from face_io.errors import InputError, OutputExists
from face_io.features import Features, read_features, write_features
from face_io.log import log
from face_io.models import prototxt
from face_io.provenance.fingerprints import fingerprint
from face_io.writing.holding import holding
from face_io.writing.image_folder import RECORD, read_record
from face_io.writing.output_folder import OutputFolder
from face_io.writing.ownership import set_aside
from facecaffe.recognition.choice import ModelChoice
from facecaffe.recognition.extraction import Extraction
from facecaffe.recognition.runner import FeatureModel
from facecaffe.training.caffe_command import logging_environment, require_caffe
from facecaffe.training.recipes.prototxts import (
    DEPLOY,
    SOLVER,
    final_weights,
    latest_state,
    prefix_in,
    recipe_patterns,
)
from facecaffe.training.tailoring import write_recipe
from facecaffe.training.tailoring.request import Request, settings_for

_TOOL = "deepid2"
_LOG = "train.log"
# The folder's record holds these, as they are before they meet the data. They are a stored format.
_RECORDED_SETTINGS = (
    *("recipe", "net", "feature_size", "batch_size", "max_iter", "solver", "base_lr"),
    *("weight_decay", "rate_drops", "linear_rate", "final_momentum", "classifier_lr_mult", "seed"),
    *("mean", "scale", "flip", "jitter", "jitter_limits", "balance", "member", "patch"),
    *("images_per_person", "negative_share", "dropout", "center_weight", "margin", "logit_scale"),
    *("sample_rate", "verification", "verification_weight", "weighting", "side_weight"),
    "quick_heads",
)


class ImageSet(NamedTuple):
    """Images whose features every net extracts."""

    file_name: str  # The features go under this name into each net's folder.
    root: Path
    paths: Sequence[str]
    people: dict[str, str] | None = None  # Who each path shows, where a list has said so.


def folder_for(request: Request, faces: FaceSet) -> OutputFolder:
    """Return the folder, not yet entered, for nets of these settings on these faces.

    Nets are never deleted: with `force`, those of other settings keep their folder under a new
    name. The choice of patches, and the later steps' settings, may change freely.
    """
    out = request.out
    settings = settings_for(request)
    training = {name: getattr(settings, name) for name in _RECORDED_SETTINGS}
    data = fingerprint(faces.pixel_fingerprints().tobytes() + faces.labels.tobytes())
    folder = OutputFolder(out, sources=[], force=False, tool=_TOOL, training=training, data=data)
    earlier = read_record(out)
    if not earlier or earlier["tool"] != _TOOL:
        return folder
    if folder.has_settings_of(earlier) and _is_of_this_data(earlier, request):
        return folder
    if not request.force:
        raise OutputExists(
            f"the nets in {out} were trained before the data or the settings changed. Choose "
            f"another {option('out')}, or give {option('force', True)}, which moves that folder "
            "aside."
        )
    with holding(out, through=RECORD):
        kept = set_aside(out.resolve())
    log.info(f"The earlier nets are kept in {kept}")
    return folder


def _is_of_this_data(record: dict[str, Any], request: Request) -> bool:
    """A record of version 1 knows the data only by its place, so it must predate the nets."""
    if record["format_version"] > 1:
        return True  # Its settings hold the data's fingerprint.
    data = request.data.resolve()
    changed = data.stat().st_mtime_ns
    solvers = request.out.glob(f"*/{SOLVER}")
    is_older = all(changed <= solver.stat().st_mtime_ns for solver in solvers)
    return is_older and record["settings"]["sources"][0] == str(data)


def train_net(folder: OutputFolder, request: Request, patch: str, gpu: int | None) -> Path:
    """Train the patch's net for as many steps as it still lacks, and return its weights."""
    request = replace(request, out=request.out / patch, patch=patch, force=True)
    solver = request.out / SOLVER
    state = latest_state(request.out) if solver.is_file() else None
    # The solver file says what is final, since an earlier release may have chosen other steps.
    if state and state.stem == _final_weights_of(solver).stem:
        return _final_weights_of(solver)
    log_file = request.out / _LOG
    records = prefix_in(Path(patch)).record_patterns()
    with folder.expecting(*recipe_patterns(patch), *records, f"{patch}/{_LOG}"):
        recipe = write_recipe(request)
        status = _caffe_train(recipe.solver, latest_state(recipe.folder), gpu, log_file)
    weights = recipe.final_weights
    if status != 0 or not weights.exists():
        raise InputError(f"training stopped early; see {log_file}. The same command resumes it.")
    return weights


def _final_weights_of(solver: Path) -> Path:
    param = prototxt.parse(prototxt.read_text(solver), caffe_pb2.SolverParameter(), solver)
    return final_weights(solver.parent, param.max_iter)


def _caffe_train(solver: Path, state: Path | None, gpu: int | None, log_file: Path) -> int:
    """Run the command, add its log to `log_file`, and return its exit status."""
    words = [str(require_caffe().path), "train", "-solver", str(solver)]
    if state:
        words += ["-snapshot", str(state)]
    if gpu is not None:
        words += ["-gpu", str(gpu)]
    with log_file.open("a") as caffe_log:
        process = subprocess.Popen(words, stderr=caffe_log, env=logging_environment())
    try:
        return process.wait()
    except KeyboardInterrupt:
        process.send_signal(signal.SIGINT)  # At this signal, both Caffes snapshot and stop.
        process.wait()
        raise


def features_of(folder: OutputFolder, weights: Path, images: ImageSet, gpu: int | None) -> Features:
    """Return a net's features of these images, extracting them unless they are there already."""
    file = weights.with_name(images.file_name)
    name_in_folder = file.relative_to(folder.path).as_posix()
    origin = origin_of(images.root, images.paths, stamp(weights), images.people)
    if folder.origin(name_in_folder) == origin:
        return read_features(file)

    model = FeatureModel(ModelChoice(weights.with_name(DEPLOY), weights, gpu=gpu))
    extraction = Extraction(model, images.root, images.paths, strict=True)
    # Overlaps were checked before training, so the features need not mark trained images.
    parts = (replace(part, listed_people=images.people, trained_rows=None) for part in extraction)
    with folder.expecting(name_in_folder):
        write_features(file, parts, extraction.origin(), force=True)
    folder.set_origin(name_in_folder, origin)
    return read_features(file)
