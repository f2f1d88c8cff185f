"""The folder into which insightface's files are unpacked."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.calls import option
from face_io.digests import origin_of
from face_io.errors import InputError
from face_io.pixels import images
from face_io.pixels.skin import look_blue
from face_io.placing.aligner_note import INSIGHTFACE, AlignerNote
from face_io.placing.sizing import SQUARE_SIZE, USUAL_SIZE
from face_io.writing.output_folder import OutputFolder

_ENDS_OF_FILES = (b"\xff\xd9", b"IEND\xaeB`\x82")  # A whole JPEG's, and a whole PNG's.


class Unpacking:
    """Enter its `folder`, `begin`, `write` each image, and finish the folder. A killed run resumes.

    Attributes:
        folder: Its record says how the faces are aligned, if their size tells.
        notes: A warning if their size does not.
    """

    def __init__(
        self,
        sources: Sequence[Path],
        sample: Sequence[np.ndarray],
        images_folder: Path,
        swap_colors: bool | None,
        force: bool,
    ) -> None:
        """`sources` are the packed file, and then any that the images' names follow from."""
        file = sources[0]
        if swap_colors is None and sample and look_blue(sample):
            raise InputError(
                f"the faces in {file} look blue, as if red and blue were swapped before they were "
                f"packed. Mend that with {option('swap_colors', True)}, or keep them as they are "
                f"with {option('swap_colors', False)}."
            )
        self._swaps = bool(swap_colors)
        self._origin = origin_of(Path(), map(os.path.realpath, sources))
        aligner = _aligner_of(sample)
        self.folder = OutputFolder(
            images_folder, [file], force, "import_faces", aligner, swap_colors=self._swaps
        )
        self.notes = []
        if not aligner:
            self.notes.append(
                "Warning: the images are not all 112x112 or all 112x96, so they may not be "
                "aligned. If they are not, run align_faces on them."
            )

    def begin(self) -> None:
        """Remove what an earlier run unpacked from other files."""
        self.folder.keep({self._origin})

    def write(self, path: str, content: bytes, name: str) -> None:
        """Write an image, or raise UnreadableImage for that `name`. Threads may share the work."""
        if self.folder.has(path):
            return
        if self._swaps:
            swapped = images.decode_image(content, name)[..., ::-1]
            content = images.encode_for(path, np.ascontiguousarray(swapped))
        elif not content.endswith(_ENDS_OF_FILES):  # Only the doubtful ones are worth decoding.
            images.decode_image(content, name)
        self.folder.write(path, content, self._origin)


def _aligner_of(sample: Sequence[np.ndarray]) -> str:
    """insightface aligns to our template at these two sizes, and to no others."""
    sizes = {image.shape[:2] for image in sample}
    for size in (SQUARE_SIZE, USUAL_SIZE):
        if sizes == {size}:
            return AlignerNote(INSIGHTFACE, size).text
    return ""
