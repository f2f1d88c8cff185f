"""MS-Celeb-1M (Guo et al. 2016): TSV files with the images inside, in base64."""

from __future__ import annotations

import base64
import binascii
import os
import re
from pathlib import Path, PurePosixPath
from typing import Iterator, NamedTuple, Sequence

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.digests import origin_of
from face_io.parallel import map_chunks
from face_io.pixels.images import JPEG_START
from face_io.text.paths import is_image_name
from face_io.writing.output_folder import OutputFolder

_PLAIN = re.compile(r"\w[\w.-]{0,99}")


class _Layout(NamedTuple):
    """Which column holds what."""

    person: int
    file_name: tuple[int, ...]
    name: int | None
    image: int


# MID, rank, image URL, page URL, face ID, rectangle, image
_FACES = _Layout(person=0, file_name=(1, 4), name=None, image=6)
# MID, name, image URL, face ID, rectangle, image
_DEVELOPMENT = _Layout(person=0, file_name=(3,), name=1, image=5)
# MID, name, rank, image URL, page URL, image
_THUMBNAILS = _Layout(person=0, file_name=(2,), name=1, image=5)
# MID/RANK-FACE.jpg, image, MID, rank, image URL
_LOW_SHOT = _Layout(person=2, file_name=(0,), name=None, image=1)


class _Record(NamedTuple):
    place: str
    face: Face
    image: bytes  # In base64.


def read_ms_celeb(files: Sequence[Path], images: Path, force: bool) -> Source:
    """The images are written to `images` as MID/RANK-FACE.jpg. A killed run resumes."""
    for file in files:
        file.open().close()
    folder = OutputFolder(images, files, force, "import_faces")
    origin = origin_of(Path(), map(os.path.realpath, files))

    def unpack(records: Sequence[_Record | Skip]) -> list[Entry]:
        return [_unpack(record, folder, origin) for record in records]

    def entries() -> Iterator[Entry]:
        with folder:
            folder.keep({origin})
            for chunk in map_chunks(unpack, _records(files), 64, "Unpacking"):
                yield from chunk
            folder.finish()

    return Source(images, ["name"], entries())


def _records(files: Sequence[Path]) -> Iterator[_Record | Skip]:
    taken: set[str] = set()
    for file in files:
        with open(file, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                place = f"{file}, line {number}"
                cells = line.rstrip(b"\r\n").split(b"\t")
                layout = _layout(cells)
                if layout is None:
                    yield Skip(place, "not the columns of any of MS-Celeb-1M's files")
                    continue
                person = _text(cells[layout.person])
                words = [_text(cells[index]) for index in layout.file_name]
                if layout is _LOW_SHOT:
                    words = [PurePosixPath(words[0]).stem]
                if not all(map(_PLAIN.fullmatch, [person, *words])):
                    yield Skip(place, "its identifiers cannot be used as file names")
                    continue
                path = f"{person}/{'-'.join(words)}"
                if path in taken:
                    path += f"-{len(taken)}"
                taken.add(path)
                name = "" if layout.name is None else _text(cells[layout.name])
                yield _Record(place, Face(f"{path}.jpg", person, [name]), cells[layout.image])


def _text(cell: bytes) -> str:
    return cell.decode("utf-8-sig", "replace").strip()


def _layout(cells: Sequence[bytes]) -> _Layout | None:
    if len(cells) in (5, 6) and is_image_name(_text(cells[0])):
        return _LOW_SHOT
    if len(cells) == 6:
        return _THUMBNAILS if cells[2].isdigit() else _DEVELOPMENT
    return _FACES if len(cells) == 7 else None


def _unpack(record: _Record | Skip, folder: OutputFolder, origin: str) -> Entry:
    if isinstance(record, Skip):
        return record
    if not folder.has(record.face.path):
        try:
            content = base64.b64decode(record.image.strip(), validate=True)
        except binascii.Error:
            content = b""
        if not content.startswith(JPEG_START) or b"\xff\xd9" not in content[-64:]:
            return Skip(record.place, "the image is not a whole JPEG in base64")
        folder.write(record.face.path, content, origin)
    return record.face
