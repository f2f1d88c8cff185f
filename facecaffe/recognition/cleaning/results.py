"""What clean_faces returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from face_io.results import FileResult

UNREADABLE = "unreadable"
OVERRULED = "overruled"


class Finding(NamedTuple):
    """A row of the table of findings. docs/cleaning.md describes the columns."""

    kind: str
    path: str
    person: str
    images: int
    score: float | None
    reason: str
    action: str
    other_path: str | None = None
    other_person: str | None = None
    other_score: float | None = None
    test_set: str | None = None
    overrule: str = ""


@dataclass(frozen=True, repr=False)
class CleanedFaces(FileResult):
    """What clean_faces found and wrote. Its rows are the findings.

    Attributes:
        path: The cleaned list or table.
        root: Where its paths start.
        images: The number of images in it.
        people: The number of people in it.
        images_read: The number of images in the source.
        people_read: The number of people in the source.
        table: The CSV file of the findings.
        page: The HTML page of their pictures.
        counts: For each kind of finding, how many were "found" and "overruled", and the "images
            left out" for it. An image that is left out counts once.
        wrong_below: The mean cosine with a person's faces under which a face was not theirs.
        same_above: The cosine of mean faces that two names needed to be one person.
        tested_above: The same for each test set.
        thresholds: Those three in words, with how far they can be trusted.
        findings: Named tuples with the table's columns as their fields.
    """

    path: Path
    root: Path
    images: int
    people: int
    images_read: int
    people_read: int
    table: Path = field(repr=False)
    page: Path = field(repr=False)
    counts: dict[str, dict[str, int]] = field(repr=False)
    wrong_below: float = field(repr=False)
    same_above: float = field(repr=False)
    tested_above: list[float] = field(repr=False)
    thresholds: str = field(repr=False)
    findings: list[Finding] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [finding._asdict() for finding in self.findings]
