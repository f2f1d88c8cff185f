"""Names every face with face_recognition, on a process per core. Arguments: GALLERY PHOTOS OUT."""

from __future__ import annotations

import json
import multiprocessing
import sys
from pathlib import Path

import face_recognition
import numpy as np

TOLERANCE = 0.6  # The library's own.


def encodings_of(file: Path) -> list[np.ndarray]:
    return face_recognition.face_encodings(face_recognition.load_image_file(file))


def main() -> None:
    gallery, photos, out = map(Path, sys.argv[1:])
    enrolled = sorted(gallery.glob("*/*"))
    files = sorted(photos.glob("*/*"))
    with multiprocessing.Pool() as pool:
        found = pool.map(encodings_of, enrolled + files, chunksize=1)
    known = [(file.parent.name, faces[0]) for file, faces in zip(enrolled, found) if faces]
    encodings = np.array([encoding for _, encoding in known])

    records = []
    for file, faces in zip(files, found[len(enrolled) :]):
        for face in faces:
            distances = face_recognition.face_distance(encodings, face)
            name = known[distances.argmin()][0] if distances.min() <= TOLERANCE else None
            records.append({"photo": str(file), "person": name})
    out.write_text(json.dumps(records))


if __name__ == "__main__":
    main()
