"""Extracting features, and joining the shards of a job."""

from typing import TYPE_CHECKING, Optional, Sequence

from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Input,
    Numbers,
    Output,
    PositiveFloat,
    PositiveInt,
    RunningPrecision,
    Runtime,
    Shard,
    WholeNumber,
)

if TYPE_CHECKING:
    from face_io.merged_shards import MergedShards
    from facecaffe.recognition.feature_job import ExtractedFeatures


@command
def extract_features(
    *,
    images: Input,
    out: Output,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    list: Optional[Input] = None,
    blob: Optional[str] = None,
    rgb: Optional[bool] = None,
    mean: Optional[Numbers] = None,
    scale: Optional[PositiveFloat] = None,
    patch: Optional[str] = None,
    batch_size: Optional[PositiveInt] = None,
    precision: RunningPrecision = "float32",
    calibration: Optional[Input] = None,
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    workers: Optional[PositiveInt] = None,
    shard: Optional[Shard] = None,
    force: bool = False,
    progress: bool = False,
) -> "ExtractedFeatures":
    """Write the features of a folder's images, and of their mirror images, to an h5 file.

    Images that cannot be read are listed and left out. If the job is stopped, running it again
    resumes it.

    Args:
        out: The h5 file to write.
        list: Take only the images in this list or table. Any labels in it are kept.

    Running:
        workers: The number of cores that run the net: all if not given. On pycaffe each is a
            process.

    Example:
        >>> extracted = facecaffe.extract_features(
        ...     model="run/deploy.prototxt",
        ...     weights="run/snapshot_iter_20.caffemodel",
        ...     images="faces",
        ...     out="faces.h5",
        ... )
        >>> extracted.features.shape
        (72, 128)
        >>> extracted.paths[0]
        'synthetic0000/synthetic0000_0001.png'
    """
    from face_io.models.store import model_files
    from facecaffe.recognition.choice import ModelChoice
    from facecaffe.recognition.feature_job import extract_to_file

    choice = ModelChoice(
        *model_files(model, weights),
        blob=blob,
        mean=mean,
        scale=scale,
        rgb=rgb,
        patch=patch,
        precision=precision,
        gpu=gpu,
        batch_size=batch_size,
        runtime=runtime,
        calibration=calibration,
    )
    return extract_to_file(choice, images, out, list, shard, workers, force)


@command
def merge_shards(
    shards: Sequence[Input], *, out: Output, force: bool = False, progress: bool = False
) -> "MergedShards":
    """Join the shards that extract_features or align_faces wrote.

    All the shards of the job must be there, in any order.

    Args:
        shards: Feature files, or folders of aligned faces.
        out: The file or the folder to write.

    Example:
        >>> model = {"model": "run/deploy.prototxt", "weights": "run/snapshot_iter_20.caffemodel"}
        >>> first = facecaffe.extract_features(**model, images="faces", shard=(1, 2), out="1.h5")
        >>> second = facecaffe.extract_features(**model, images="faces", shard=(2, 2), out="2.h5")
        >>> merged = facecaffe.merge_shards([first.path, second.path], out="all.h5")
        >>> first.images, merged.images
        (36, 72)
    """
    if shards[0].is_dir():
        from data_prep.alignment.merging import merge_aligned

        return merge_aligned(shards, out, force)

    from face_io.features import merge_features

    return merge_features(shards, out, force)
