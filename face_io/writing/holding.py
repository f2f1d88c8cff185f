"""Being the one writer of an output."""

from __future__ import annotations

import errno
import os
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Iterator

from face_io.errors import FileError, InputError, OutputExists
from facecaffe_files.locks import BeingWritten, sole_writer

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def holding(output: Path, resumes: bool = False, through: str = "") -> Iterator[None]:
    """Keep other runs from writing `output` during the block, and explain a full disk.

    It makes the folders above it, and takes them away again if they stay empty. A folder that is
    filled in place is held `through` a name inside it, since its parent may be read-only.
    """
    held = output / through
    made = [folder for folder in held.parents if not folder.exists()]
    held.parent.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as stack:
            try:
                stack.enter_context(sole_writer(held, called=output))
            except BeingWritten as error:
                raise OutputExists(str(error)) from None
            except OSError as error:  # Its own message would name the hidden lock.
                raise InputError(f"cannot write {output}: {error.strerror}") from None
            yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        advice = " Free some space; the same command resumes." if resumes else ""
        raise FileError(f"cannot write {output}: {os.strerror(error.errno)}.{advice}") from None
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()
