"""Sorting an album by person."""

from pathlib import Path
from typing import TYPE_CHECKING, Optional

from facecaffe.calling.arguments import require_at_most_one, require_some
from facecaffe.calling.decorator import command
from facecaffe.calling.kinds import Fraction, Input, Output, WholeNumber

if TYPE_CHECKING:
    from facecaffe.recognition.albums.clustering import PhotoClusters


@command
def cluster(
    root: Input,
    *,
    fitted: Input,
    mtcnn: Optional[Input] = None,
    aligned: bool = False,
    far: Fraction = 1e-3,
    model: Optional[Input] = None,
    weights: Optional[Input] = None,
    gpu: Optional[WholeNumber] = None,
    allow_overlap: bool = False,
    json: Optional[Output] = None,
    csv: Optional[Output] = None,
    force: bool = False,
    progress: bool = False,
) -> "PhotoClusters":
    """Group a folder of photos by person.

    Give either `mtcnn` or `aligned`. If the photos lie in a folder for each person, the clusters
    are also scored against those folders.

    Args:
        root: The folder of photos.
        fitted: The scorer that fit_scorer saved. It names the model.
        mtcnn: Find and align the faces with the MTCNN models in this folder.
        aligned: The images are aligned faces already.
        far: The false accept rate of the threshold at which clusters stop merging.

    The model:
        model: The deploy prototxt, if it has moved since the scorer was fitted.
        weights: The caffemodel, if it has moved.

    Output:
        json: Write each photo's cluster to this JSON file.
        csv: Write each photo's cluster to this CSV file.

    Example:
        >>> grouped = facecaffe.cluster("test", fitted="scorer.h5", aligned=True, far=0.01)
        >>> grouped.faces, grouped.labels.shape
        (200, (200,))
        >>> grouped.rows()[0]
        {'path': 'synthetic...png', 'cluster': 1}
    """
    _require_one_way_to_align(mtcnn, aligned)

    from face_eval.result_files import ResultFiles
    from face_io.provenance.overlap import Overlaps
    from facecaffe.recognition.albums import clustering
    from facecaffe.recognition.photos import RecognizerChoice

    choice = RecognizerChoice(fitted, mtcnn, model, weights, gpu)
    outputs = ResultFiles(json, csv, force)
    return clustering.cluster(choice, root, far, Overlaps(allow_overlap), outputs)


def _require_one_way_to_align(mtcnn: Optional[Path], aligned: bool) -> None:
    """Neither is assumed, since a model gives wrong answers for faces that are not aligned."""
    require_some(mtcnn=mtcnn, aligned=aligned)
    require_at_most_one(mtcnn=mtcnn, aligned=aligned)
