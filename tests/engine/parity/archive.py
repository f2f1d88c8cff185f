"""Nested dicts and lists of arrays, text and bytes in one compressed file, without pickle.

The file is an xz stream. It holds a line of JSON that gives the nesting, and then each array in
NumPy's .npy format, in the order in which the JSON mentions them.
"""

from __future__ import annotations

import io
import json
import lzma
from pathlib import Path
from typing import IO, Any

import numpy as np

_ARRAY = "<array>"
_BYTES = "<bytes>"


def save(path: Path, tree: Any) -> None:
    """Write `tree`. Tuples come back as lists, and the keys of dicts must be strings."""
    path.write_bytes(lzma.compress(encode(tree)))


def load(path: Path) -> Any:
    """Read what `save` wrote."""
    stream = io.BytesIO(lzma.decompress(path.read_bytes()))
    outline = json.loads(stream.readline())
    return _filled(outline, stream)


def encode(tree: Any) -> bytes:
    """Return the content of the file for `tree`, before compression."""
    arrays: list[np.ndarray] = []
    outline = _outline(tree, arrays)
    stream = io.BytesIO()
    stream.write(f"{json.dumps(outline)}\n".encode())
    for array in arrays:
        np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _outline(tree: Any, arrays: list[np.ndarray]) -> Any:
    """Return `tree` with a mark in place of each array, which is appended to `arrays`."""
    if isinstance(tree, dict):
        return {key: _outline(value, arrays) for key, value in tree.items()}
    if isinstance(tree, (list, tuple)):
        return [_outline(value, arrays) for value in tree]
    if isinstance(tree, bytes):
        arrays.append(np.frombuffer(tree, np.uint8))
        return _BYTES
    if isinstance(tree, (np.ndarray, np.generic)):
        arrays.append(np.array(tree, order="C"))
        return _ARRAY
    return tree


def _filled(outline: Any, stream: IO[bytes]) -> Any:
    if isinstance(outline, dict):
        return {key: _filled(value, stream) for key, value in outline.items()}
    if isinstance(outline, list):
        return [_filled(value, stream) for value in outline]
    if outline == _BYTES:
        return np.load(stream, allow_pickle=False).tobytes()
    if outline == _ARRAY:
        return np.load(stream, allow_pickle=False)
    return outline
