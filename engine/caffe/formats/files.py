"""Protobuf messages in files, with errors that name the file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from caffe.errors import CaffeError

M = TypeVar("M", bound=Message)
FileName = str | os.PathLike[str]


def read_bytes(path: FileName) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise CaffeError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: FileName, message: M) -> M:
    # Comments in old prototxts come in any encoding, and do not matter.
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise CaffeError(f"{path} is not UTF-8 text. Give a .prototxt file, saved as UTF-8.")
    try:
        return text_format.Parse(text, message)
    except text_format.ParseError as error:
        raise CaffeError(f"{path}:{error}") from None


def read_binary(path: FileName, message: M, kind: str) -> M:
    try:
        message.ParseFromString(read_bytes(path))
    except DecodeError:
        raise CaffeError(f"{path} is not a {kind}, or it is cut off or damaged") from None
    return message


@contextmanager
def completed(path: FileName) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` once the file is whole and on disk."""
    partial = Path(f"{path}.partial")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CaffeError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def write_binary(path: FileName, message: Message) -> None:
    with completed(path) as partial:
        partial.write_bytes(message.SerializeToString())
