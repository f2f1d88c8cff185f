"""The one family of errors that the pipeline raises. Each message names a cause and a remedy."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator, Sequence

# These have no class of error for a lack of memory, so only their words tell.
_WORDS_FOR_NO_MEMORY = (
    "Insufficient memory",  # OpenCV
    "can't allocate memory",  # PyTorch
    "Failed to allocate",  # OpenVINO and ONNX Runtime
    "Out of memory",  # pillow-heif
    "bad_alloc",  # Any C++.
)


class Error(Exception):
    """The base of every error that facecaffe raises on purpose."""


class InputError(Error, ValueError):
    """Bad input. The message names the file, line or layer, the value found and the remedy."""


class ArgumentError(InputError):
    """An argument has a value that it cannot take, or does not go with another."""


class OutputExists(InputError):
    """An output's name is taken, and the file or folder there was left alone."""


class OverlapError(InputError):
    """People or images that should be unseen were trained on, so a score would flatter."""


class NoUsableFace(InputError):
    """A photo has no face, or only one that is too small, blurred or badly found to judge."""


class OutOfMemory(InputError):
    """Memory ran out, or a worker died, which usually has that cause. Finished work is kept."""


class FileError(Error, OSError):
    """The system could not read or write a file. `errno` and `filename` say why, and which."""


class MissingFile(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class Stopped(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which end a command as cleanly as Ctrl-C does."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


def is_out_of_memory(error: BaseException) -> bool:
    """Whether a library raised this because it got no more memory."""
    if isinstance(error, (Error, OSError)):  # These may quote a file's name, which can be anything.
        return False
    return isinstance(error, MemoryError) or any(
        words in str(error) for words in _WORDS_FOR_NO_MEMORY
    )


@contextmanager
def as_our_errors() -> Iterator[None]:
    """Within the block, the system's errors become members of our family."""
    try:
        yield
    except Error:
        raise
    except OSError as error:
        raise _as_file_error(error) from error
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object!a} cannot be written as {error.encoding}, which a prototxt or this "
            "locale needs. Rename that file or folder."
        ) from error
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory("this machine is out of memory. Work on less at a time.") from error


def _as_file_error(error: OSError) -> FileError:
    kind = MissingFile if isinstance(error, FileNotFoundError) else FileError
    if error.filename is None:
        return kind(*error.args)
    return kind(error.errno, error.strerror, error.filename, None, error.filename2)


def first_few(items: Sequence[str], limit: int = 5) -> str:
    """The start of a list for a message, such as "a, b and 7 more"."""
    shown = ", ".join(items[:limit])
    if len(items) <= limit:
        return shown
    return f"{shown} and {len(items) - limit:,} more"
