"""One writer at a time for a file, a folder or a snapshot prefix, on any file system."""

from __future__ import annotations

import errno
import fcntl
import os
import socket
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

# A file system without flock, such as Lustre or NFS without its lock service, gives these errors.
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL)


class BeingWritten(OSError):
    """Another run holds the output."""


@contextmanager
def sole_writer(output: Path, called: Path | None = None) -> Iterator[None]:
    """Hold `output`, whose folder must exist, through a hidden file beside it.

    Raises BeingWritten at once if another run holds it. The hidden file is beside the output and
    not inside it, because NFS and FUSE refuse to delete a folder in which a file is open.
    Messages name `called` in place of `output`, if it is given.
    """
    output = Path(os.path.realpath(output))
    lock = output.with_name(f".{output.name}.lock")
    descriptor = _acquire(lock, called or output)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.unlink()
        os.close(descriptor)


def _acquire(lock: Path, output: Path) -> int:
    """Open and claim the lock file, and return its descriptor."""
    while True:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        try:
            _claim(descriptor, lock, output)
            # The last holder may have deleted the file between our opening and claiming it.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), lock.stat()):
                    return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _claim(descriptor: int, lock: Path, output: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BeingWritten(
            f"{output} is being written already. Wait, or choose another name."
        ) from None
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        _claim_by_signing(descriptor, lock, output)


def _claim_by_signing(descriptor: int, lock: Path, output: Path) -> None:
    """Claim the output where the file system has no flock.

    Each run appends its process id and host, and the first signer that still lives is the holder.
    """
    _require_no_living_signer(_signatures(descriptor), lock, output)
    own = f"{os.getpid()} {socket.gethostname()}"
    os.write(descriptor, f"{own}\n".encode())
    os.fsync(descriptor)
    signatures = _signatures(descriptor)
    earlier_signatures = signatures[: signatures.index(own)]
    _require_no_living_signer(earlier_signatures, lock, output)


def _signatures(descriptor: int) -> list[str]:
    return os.pread(descriptor, 1 << 20, 0).decode(errors="replace").splitlines()


def _require_no_living_signer(signatures: list[str], lock: Path, output: Path) -> None:
    for signature in signatures:
        process, _, host = signature.partition(" ")
        if not process.isdecimal():
            continue
        # A process on another host cannot be asked, so it counts as alive.
        if host != socket.gethostname() or _is_alive(int(process)):
            raise BeingWritten(
                f"{output} is being written already, by process {process} on {host}. "
                f"If that has ended, delete {lock}."
            )


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # The process exists, but belongs to another user.
    return True
