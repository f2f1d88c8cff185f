"""MS-Celeb-1M (Guo et al. 2016): TSV files with the images inside, in base64."""

from __future__ import annotations

import base64
import binascii
import os
import re
from pathlib import Path, PurePosixPath
from typing import Iterator, NamedTuple, Sequence

from data_prep.importers.entries import Entries, Entry, ImportedFace, PublicSet, Skip
from face_io.digests import origin_of
from face_io.parallel import map_chunks
from face_io.pixels.headers import JPEG_START
from face_io.text.paths import is_image_name
from face_io.writing.output_folder import OutputFolder

_SAFE_IN_A_PATH = re.compile(r"\w[\w.-]{0,99}")
_JPEG_END = b"\xff\xd9"
_MOST_BYTES_AFTER_END = 62
_LINES_PER_CHUNK = 64


class _TsvColumns(NamedTuple):
    """Which column holds what, in one kind of file."""

    person: int
    file_name: tuple[int, ...]
    name: int | None
    image: int


# MID, rank, image URL, page URL, face ID, rectangle, image
_FACES = _TsvColumns(person=0, file_name=(1, 4), name=None, image=6)
# MID, name, image URL, face ID, rectangle, image
_DEVELOPMENT = _TsvColumns(person=0, file_name=(3,), name=1, image=5)
# MID, name, rank, image URL, page URL, image
_THUMBNAILS = _TsvColumns(person=0, file_name=(2,), name=1, image=5)
# MID/RANK-FACE.jpg, image, MID, rank, image URL
_LOW_SHOT = _TsvColumns(person=2, file_name=(0,), name=None, image=1)


class _PackedFace(NamedTuple):
    """A face whose image is not yet written."""

    place: str  # Its file and line, for messages.
    face: ImportedFace
    image: bytes  # In base64.


def read_ms_celeb(files: Sequence[Path], images: Path, force: bool) -> PublicSet:
    """The images are written to `images` as MID/RANK-FACE.jpg. A killed run resumes."""
    for file in files:
        file.open().close()  # A missing file should not come to light after hours of work.
    folder = OutputFolder(images, files, force, "import_faces")
    return PublicSet(images, ["name"], _entries(files, folder))


def _entries(files: Sequence[Path], folder: OutputFolder) -> Entries:
    origin = origin_of(Path(), map(os.path.realpath, files))

    def unpack(chunk: Sequence[_PackedFace | Skip]) -> list[Entry]:
        return [_unpack(packed, folder, origin) for packed in chunk]

    with folder:
        folder.keep({origin})
        for entries in map_chunks(unpack, _packed_faces(files), _LINES_PER_CHUNK, "Unpacking"):
            yield from entries
        folder.finish()


def _packed_faces(files: Sequence[Path]) -> Iterator[_PackedFace | Skip]:
    taken: set[str] = set()
    for file in files:
        with open(file, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _parse_line(line, f"{file}, line {number}", taken)


def _parse_line(line: bytes, place: str, taken: set[str]) -> _PackedFace | Skip:
    """`taken` gathers the paths that are given out, since the files repeat some identifiers."""
    cells = line.rstrip(b"\r\n").split(b"\t")
    columns = _columns_of(cells)
    if columns is None:
        return Skip(place, "not the columns of any of MS-Celeb-1M's files")

    person = _text(cells[columns.person])
    words = [_text(cells[index]) for index in columns.file_name]
    if columns is _LOW_SHOT:
        words = [PurePosixPath(words[0]).stem]
    if not all(map(_SAFE_IN_A_PATH.fullmatch, [person, *words])):
        return Skip(place, "its identifiers cannot be used as file names")
    path = f"{person}/{'-'.join(words)}"
    if path in taken:
        path += f"-{len(taken)}"
    taken.add(path)

    name = "" if columns.name is None else _text(cells[columns.name])
    return _PackedFace(place, ImportedFace(f"{path}.jpg", person, [name]), cells[columns.image])


def _text(cell: bytes) -> str:
    return cell.decode("utf-8-sig", "replace").strip()


def _columns_of(cells: Sequence[bytes]) -> _TsvColumns | None:
    if len(cells) in (5, 6) and is_image_name(_text(cells[0])):
        return _LOW_SHOT
    if len(cells) == 6:
        has_rank = cells[2].isdigit()
        return _THUMBNAILS if has_rank else _DEVELOPMENT
    if len(cells) == 7:
        return _FACES
    return None


def _unpack(packed: _PackedFace | Skip, folder: OutputFolder, origin: str) -> Entry:
    if isinstance(packed, Skip):
        return packed
    if not folder.has(packed.face.path):
        content = _whole_jpeg(packed.image)
        if content is None:
            return Skip(packed.place, "the image is not a whole JPEG in base64")
        folder.write(packed.face.path, content, origin)
    return packed.face


def _whole_jpeg(cell: bytes) -> bytes | None:
    """The file that the cell holds in base64, if that starts and ends as a JPEG does."""
    try:
        content = base64.b64decode(cell.strip(), validate=True)
    except binascii.Error:
        return None
    tail = content[-(len(_JPEG_END) + _MOST_BYTES_AFTER_END) :]
    if content.startswith(JPEG_START) and _JPEG_END in tail:
        return content
    return None
