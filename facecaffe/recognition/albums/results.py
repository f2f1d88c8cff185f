"""What cluster returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import OperatingPoint
from face_io.results import Result
from facecaffe.recognition.albums.folders import FolderAgreement
from facecaffe.recognition.photos.sightings import Appearance, Sighting


@dataclass(frozen=True, repr=False)
class PhotoClusters(Result):
    """What cluster found. Its rows are the faces, cluster by cluster, and then whatever has none.

    Attributes:
        clusters: The number of clusters.
        faces: The number of faces in them, N.
        threshold: Clusters were merged while the mean score between them was above this.
        photos: The number of photos and videos in the album.
        reused: How many of those an earlier run had done the work for.
        root: The album's folder.
        paths: The photo of each of the N faces, as a path within the album.
        labels: The cluster of each of the N faces. They count from 1, which is the largest.
        sizes: The number of faces in each cluster, from the largest down.
        sightings: Every face, and every picture without one, in the album's order. The N faces
            are those with a `person`, which is "person 3" for cluster 3.
        appearances: Who appears when in the videos.
        agreement: The clusters against the folders, or None if those cannot be taken for people.
        left_out: The photos that gave no face to cluster.
        operating_point: The threshold with the rates that were measured for it.
    """

    clusters: int
    faces: int
    threshold: float
    photos: int
    reused: int
    root: Path = field(repr=False)
    paths: list[str] = field(repr=False)
    labels: np.ndarray = field(repr=False)
    sizes: np.ndarray = field(repr=False)
    sightings: list[Sighting] = field(repr=False)
    appearances: list[Appearance] = field(repr=False)
    agreement: FolderAgreement | None = field(repr=False)
    left_out: list[Path] = field(repr=False)
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def people(self) -> dict[str, list[Sighting]]:
        """The faces of "person 1", "person 2" and so on."""
        people: dict[str, list[Sighting]] = {
            person_name(label): [] for label in range(1, self.clusters + 1)
        }
        for sighting in self.sightings:
            if sighting.person:
                people[sighting.person].append(sighting)
        return people

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for label, seen in enumerate(self.people().values(), 1):
            rows += [self._row(sighting, label) for sighting in seen]
        return rows + [self._row(one, None) for one in self.sightings if not one.person]

    def _row(self, sighting: Sighting, label: int | None) -> dict[str, Any]:
        record = sighting.record()
        del record["nearest"]  # Only a gallery has people to be near to.
        path = sighting.photo.relative_to(self.root).as_posix()
        return {"path": path, "cluster": label, **record}


def person_name(label: int) -> str:
    """What the person of a cluster is called."""
    return f"person {label}"
