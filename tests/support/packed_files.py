"""Files in insightface's layouts, written as its scripts and MXNet write them."""

import pickle
import struct

import numpy as np

from face_io.pixels.images import encode_image, read_image

MAGIC = bytes.fromhex("0a23d7ce")


def payload(label, own_id, content=b""):
    if isinstance(label, (int, float)):
        return struct.pack("<IfQQ", 0, label, own_id, 0) + content
    return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, own_id, 0, *label) + content


def framed(data):
    parts = [b""]
    for start in range(0, len(data), 4):
        word = data[start : start + 4]
        if word == MAGIC:
            parts.append(b"")
        else:
            parts[-1] += word
    kinds = [0] if len(parts) == 1 else [1, *[2] * (len(parts) - 2), 3]
    stored = [MAGIC + struct.pack("<I", k << 29 | len(p)) + p for k, p in zip(kinds, parts)]
    return b"".join(stored) + bytes(-len(data) % 4)


def write_rec(file, records):
    """Write rows of (label, id, content), and their .idx file."""
    stored = b""
    index = []
    for label, own_id, content in records:
        index.append(f"{own_id}\t{len(stored)}\n")
        stored += framed(payload(label, own_id, content))
    file.write_bytes(stored)
    file.with_suffix(".idx").write_text("".join(index))
    return file


def square(file, swapped=False):
    """A PNG of the 112x96 face in that file, with bright margins that make it 112x112."""
    face = np.pad(read_image(file), [(0, 0), (8, 8), (0, 0)], constant_values=255)
    return encode_image(np.ascontiguousarray(face[..., ::-1]) if swapped else face, lossless=True)


def pairs_among(faces, count):
    """Rows of (first path, second path, same) that alternate in kind, and share images."""
    people = [sorted(folder.iterdir()) for folder in sorted(faces.iterdir()) if folder.is_dir()]
    rows = []
    for pair in range(count):
        same = pair % 2 == 0
        own = people[pair % 11]
        other = own if same else people[pair % 11 + 1]
        rows.append((own[pair % 3], other[3 + pair // 11 % 3], same))
    return rows


def write_bin(file, rows, encode=square):
    contents = [encode(path) for first, second, _ in rows for path in (first, second)]
    file.write_bytes(pickle.dumps((contents, [same for _, _, same in rows]), 4))
    return file
