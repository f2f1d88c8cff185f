"""The folder that gets the photos with boxes and names."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Iterable, Sequence

from face_io.calls import option
from face_io.digests import origin_of
from face_io.errors import OutputExists, first_few
from face_io.pixels.images import encode_image
from face_io.pixels.photo import Photo
from face_io.writing.folder_files import FolderFiles
from face_io.writing.holding import holding
from face_io.writing.image_folder import DRAWING_TOOL, RECORD, read_record
from face_io.writing.output_folder import OutputFolder
from facecaffe.recognition.photos.sightings import Sighting
from facecaffe.recognition.showing.revisiting import Place, by_place, revisit

_KEPT_ENDINGS = (".jpg", ".jpeg", ".png")  # Every browser shows these.


class DrawnFolder:
    """It refuses a folder that is taken at once. An unfinished one is taken up where it stopped."""

    def __init__(self, path: Path, force: bool) -> None:
        self._path = path
        if not path.exists():
            with holding(path, through=RECORD):  # It fails if the folder cannot be made.
                return
        with self._opened():
            record = read_record(path)
            if record and record["complete"] and not force:
                raise OutputExists(
                    f"{path} exists. Choose another name, or replace it with "
                    f"{option('force', True)}."
                )
            files = FolderFiles(path, DRAWING_TOOL)
            files.require_own(files.ledger.entries)

    def _opened(self) -> OutputFolder:
        # It is never cleared, since only the photos whose marks have changed need drawing again.
        return OutputFolder(self._path, sources=[], force=False, tool=DRAWING_TOOL)

    def write(self, sightings: Sequence[Sighting], frame_rate: float) -> list[str]:
        """Draw each picture that has a face, and return notes on that."""
        from facecaffe.recognition.showing.drawing import marks_of, with_marks  # It loads fonts.

        pictures = by_place(sightings)
        marks = {place: marks_of(seen) for place, seen in pictures.items() if seen[0].face}
        names = _names(pictures)
        origins = {
            place: origin_of(Path(), [str(place.file)], names[place], marks[place])
            for place in marks
        }

        def drawn(place: Place, photo: Photo) -> bytes:
            """Only pixels are written, so no tag of the original, such as GPS, comes along."""
            image = with_marks(photo.at_least(1).image, marks[place])
            return encode_image(image, lossless=names[place].lower().endswith(".png"))

        with self._opened() as folder:
            folder.keep(set(origins.values()))
            wanted = [place for place in marks if not folder.has(names[place])]
            for place, content in revisit(wanted, frame_rate, drawn, "Drawing"):
                folder.write(names[place], content, origins[place])
            lost = [str(place.file) for place in wanted if not folder.has(names[place])]
            folder.finish()

        notes = [f"{self._path} has the {len(marks) - len(lost):,} pictures with faces, drawn in"]
        if lost:
            notes.append(f"{len(lost):,} could not be read again: {first_few(lost, 3)}")
        return notes


def _names(places: Iterable[Place]) -> dict[Place, str]:
    """Each picture's path from the folder that all lie under. A video becomes a folder."""
    files = {place: Path(os.path.abspath(place.file)) for place in places}
    if not files:
        return {}
    top = os.path.commonpath({file.parent for file in files.values()})
    names = {}
    taken: set[str] = set()
    for place, file in files.items():
        name = file.relative_to(top).as_posix()
        if place.seconds is not None:
            name += f"/{place.seconds:09.3f}s.jpg"
        elif not name.lower().endswith(_KEPT_ENDINGS):
            name += ".jpg"
        stem, ending = os.path.splitext(name)
        numbered = (f"{stem} ({number}){ending}" for number in itertools.count(2))
        while name.casefold() in taken:  # Many disks take a.jpg and A.JPG for one name.
            name = next(numbered)
        taken.add(name.casefold())
        names[place] = name
    return names
