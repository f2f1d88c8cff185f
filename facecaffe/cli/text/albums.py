"""What cluster prints."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from tabulate import tabulate

from face_eval.metrics.roc import percent
from facecaffe.cli.text.notes import print_notes
from facecaffe.cli.text.thresholds import print_threshold

if TYPE_CHECKING:
    from facecaffe.recognition.albums.folders import FolderAgreement
    from facecaffe.recognition.albums.results import PhotoClusters
    from facecaffe.recognition.photos.sightings import Sighting

_MOST_PEOPLE = 10


def cluster(grouped: PhotoClusters) -> None:
    if grouped.faces:
        alone = (grouped.sizes == 1).sum()
        print(
            f"{grouped.faces:,} faces in {grouped.clusters:,} clusters; "
            f"the largest has {grouped.sizes[0]:,}, and {alone:,} have one"
        )
        print()
        _print_people(grouped)
        print()
    else:
        print("There is no face to cluster")
    print(f"Files: {grouped.photos:,}, of which {grouped.reused:,} were known from an earlier run")
    print_threshold(grouped.operating_point)
    print_notes(grouped)
    if grouped.agreement:
        print()
        _print_agreement(grouped.agreement)


def _print_people(grouped: PhotoClusters) -> None:
    rows = []
    for person, seen in itertools.islice(grouped.people().items(), _MOST_PEOPLE):
        files = {sighting.photo for sighting in seen}
        typical = max(seen, key=lambda sighting: sighting.score or 0)
        rows.append([person, f"{len(seen):,}", f"{len(files):,}", _where(typical)])
    titles = ["person", "faces", "files", "for example"]
    print(tabulate(rows, titles, disable_numparse=True, colalign=["left", "right", "right"]))
    if grouped.clusters > len(rows):
        more = grouped.clusters - len(rows)
        print(f"and {more:,} more. --report people.html shows their faces, and --csv lists them")


def _where(sighting: Sighting) -> str:
    if sighting.seconds is None:
        return str(sighting.photo)
    return f"{sighting.photo} at {sighting.seconds:.0f} s"


def _print_agreement(agreement: FolderAgreement) -> None:
    condition = f"if the {agreement.folders:,} folders are people"
    titles = [condition, "precision (%)", "recall (%)", "F (%)"]
    rows = [[name, *map(percent, shares)] for name, shares in agreement.scores.items()]
    print(tabulate(rows, titles, disable_numparse=True))
