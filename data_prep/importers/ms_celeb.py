"""MS-Celeb-1M (Guo et al. 2016): TSV files with the images inside, in base64."""

from __future__ import annotations

import base64
import binascii
import re
from pathlib import Path
from typing import Iterator, Sequence

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.images import JPEG_START
from face_io.parallel import map_chunks
from face_io.writing.image_folder import ImageFolder


def read_ms_celeb(files: Sequence[Path], images: Path, force: bool) -> Source:
    """The images are written to `images` as MID/RANK-FACE.jpg. A killed run resumes."""
    for file in files:
        file.open().close()
    folder = ImageFolder(images, files, force, "import_faces")

    def unpack(lines: Sequence[tuple[str, bytes, str]]) -> list[Entry]:
        return [_unpack(*line, folder) for line in lines]

    def entries() -> Iterator[Entry]:
        for chunk in map_chunks(unpack, _named_lines(files), 64, "Unpacking"):
            yield from chunk
        folder.finish()

    return Source(images, ["name"], entries())


def _named_lines(files: Sequence[Path]) -> Iterator[tuple[str, bytes, str]]:
    """Each line's place, its content and its image's path, which is "" if it has none."""
    taken: set[str] = set()
    for file in files:
        with open(file, "rb") as lines:
            for number, line in enumerate(lines, 1):
                cells = [cell.decode("utf-8-sig", "replace") for cell in line.split(b"\t")[:-1]]
                # The development sets have six columns, with a name and no search rank.
                parts = {6: [0, 1, 4], 5: [0, 3]}.get(len(cells), [])
                words = [cells[index] for index in parts]
                path = ""
                if words and all(re.fullmatch(r"\w[\w.-]{0,99}", word) for word in words):
                    path = f"{words[0]}/{'-'.join(words[1:])}"
                    path += f"-{len(taken)}" * (path in taken)
                    taken.add(path)
                if line.strip():
                    yield f"{file}, line {number}", line, path and f"{path}.jpg"


def _unpack(place: str, line: bytes, path: str, folder: ImageFolder) -> Entry:
    if not path:
        return Skip(place, "not six or seven columns with plain identifiers")
    cells = line.rstrip().split(b"\t")
    if not folder.has(path):
        try:
            content = base64.b64decode(cells[-1], validate=True)
        except binascii.Error:
            content = b""
        if not content.startswith(JPEG_START) or b"\xff\xd9" not in content[-64:]:
            return Skip(place, "the image is not a whole JPEG in base64")
        folder.write(path, content)
    name = cells[1].decode(errors="replace") if len(cells) == 6 else ""
    return Face(path, path.partition("/")[0], [name])
