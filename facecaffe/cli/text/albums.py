"""What cluster prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.metrics.roc import percent

if TYPE_CHECKING:  # fit_scorer needs no Caffe.
    from face_eval.matcher import OperatingPoint
    from facecaffe.recognition.albums.clustering import FolderAgreement, PhotoClusters
    from facecaffe.recognition.matching import IdentifiedPhotos


def cluster(grouped: PhotoClusters) -> None:
    alone = (grouped.sizes == 1).sum()
    print(
        f"{grouped.faces:,} faces in {grouped.clusters:,} clusters; "
        f"the largest has {grouped.sizes[0]:,}, and {alone:,} have one"
    )
    _print_threshold(grouped.operating_point)
    if grouped.agreement:
        print()
        _print_agreement(grouped.agreement)
    _print_other_notes(grouped)


def _print_agreement(agreement: FolderAgreement) -> None:
    condition = f"if the {agreement.folders:,} folders are people"
    titles = [condition, "precision (%)", "recall (%)", "F (%)"]
    rows = [[name, *map(percent, shares)] for name, shares in agreement.scores.items()]
    print(tabulate(rows, titles, disable_numparse=True))


def _print_threshold(point: OperatingPoint) -> None:
    people = "people the model was trained on" if point.on_trained_people else "held-out people"
    line = (
        f"Threshold {point.threshold:.3f}: on {people} it accepted {percent(point.tar)}% of true "
        f"pairs, and {point.far:.2g} of the others"
    )
    if not point.is_strict_enough:
        line += f". They were too few to measure a FAR of {point.wanted_far:.2g}"
    print(line)


def _print_other_notes(result: IdentifiedPhotos | PhotoClusters) -> None:
    """The threshold's line has said what its own notes would."""
    said = result.operating_point.notes()
    for note in result.notes:
        if note not in said:
            print(note)
