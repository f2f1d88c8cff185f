"""Sorting an album by person."""

from typing import TYPE_CHECKING, Optional

from facecaffe.calling.arguments import require_at_most_one
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import (
    Fraction,
    Input,
    Output,
    PositiveFloat,
    PositiveInt,
    Precision,
    Runtime,
    WholeNumber,
)

if TYPE_CHECKING:
    from facecaffe.recognition.albums.results import PhotoClusters


@command
def cluster(
    root: Input,
    *,
    far: Fraction = 1e-3,
    frame_rate: PositiveFloat = 1.0,
    cache: bool = True,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    fitted: Optional[Input] = None,
    detector: Optional[Input] = None,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    min_size: Optional[PositiveInt] = None,
    precision: Precision = "float32",
    runtime: Optional[Runtime] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    draw: Optional[Output] = None,
    report: Optional[Output] = None,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "PhotoClusters":
    """Group the faces in a folder of photos and videos by person.

    A second run works only on the new photos. If the photos lie in a folder for each person, the
    clusters are also scored against those folders.

    Args:
        root: The folder of photos and videos.
        far: The false accept rate of the threshold at which clusters stop merging. A higher one
            gives fewer and larger clusters.
        cache: Keep the faces of each photo in the user's cache folder, and reuse them.

    Output:
        draw: Write the photos into this folder, with boxes and names drawn in.
        report: Write a page of the people found to this HTML file.
        json: Write a record for each face to this JSON file.
        csv: Write those records to this CSV file.

    Example:
        >>> grouped = facecaffe.cluster("test", fitted="scorer.h5", aligned=True, far=0.01)
        >>> grouped.faces, grouped.labels.shape
        (200, (200,))
        >>> grouped.rows()[0]
        {'path': 'synthetic...png', 'cluster': 1, 'photo': 'test/...png', 'person': 'person 1', ...}
    """
    require_at_most_one(detector=detector, mtcnn=mtcnn, aligned=aligned)

    from dataclasses import replace

    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.albums import clustering
    from facecaffe.recognition.photos.recognizer import Recognizer
    from facecaffe.recognition.showing.outputs import Showing

    outputs = ResultFiles(json, csv, force)
    showing = Showing(draw, report, force, frame_rate)
    album = clustering.album_at(root)
    recognizer = Recognizer(
        model,
        detector or mtcnn,
        fitted,
        weights=weights,
        aligned=aligned,
        min_size=min_size,
        precision=precision,
        runtime=runtime,
        gpu=gpu,
    )
    grouped = clustering.cluster(album, recognizer, far, frame_rate, cache, Overlaps(allow_overlap))
    written = clustering.write_outputs(grouped, showing, outputs)
    return replace(grouped, notes=[*grouped.notes, *written])
