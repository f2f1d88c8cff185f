"""A file of arrays that only grows, and can be read up to where a kill cut it off."""

from __future__ import annotations

import io
import struct
import zlib
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

_HEADER = struct.Struct("<QI")  # An entry's length and checksum.


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()

    def append(self, arrays: Sequence[np.ndarray]) -> None:
        content = io.BytesIO()
        for array in arrays:
            np.save(content, array, allow_pickle=False)
        with open(self._path, "ab") as file:
            file.write(_HEADER.pack(content.tell(), zlib.crc32(content.getvalue())))
            file.write(content.getvalue())

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        """Reading to the end also removes a last entry that is not whole."""
        with open(self._path, "r+b") as file:
            size, whole = self._path.stat().st_size, 0
            while len(header := file.read(_HEADER.size)) == _HEADER.size:
                length, checksum = _HEADER.unpack(header)
                if not 0 < length <= size or zlib.crc32(entry := file.read(length)) != checksum:
                    break
                whole, content, arrays = file.tell(), io.BytesIO(entry), []
                while content.tell() < length:
                    arrays.append(np.load(content))
                yield arrays
            file.truncate(whole)
