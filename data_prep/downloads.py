"""Gets published files, and checks each against its SHA-256."""

from __future__ import annotations

import shutil
import tarfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

from data_prep.mirrors import Mirror, is_copy_of, is_url, mirror_at
from data_prep.public_files import Package, Remote
from data_prep.transfer import Refused, TransferFailed, transfer
from face_io.calls import option
from face_io.digests import digest
from face_io.errors import FileError, InputError
from face_io.log import log
from face_io.parallel import progress
from face_io.results import Result
from face_io.writing.image_folder import is_inside
from face_io.writing.job import Job
from face_io.writing.ownership import set_aside
from face_io.writing.staging import staged


@dataclass(frozen=True, repr=False)
class DownloadedFile(Result):
    """One file of a download.

    Attributes:
        path: Where it is.
        source: The URL that it came from, or None if it was there already.
        other_kept_as: The new name of another file that had its name, or None.
        unpacked: The folder that this call unpacked it into, or None.
        unpacked_files: The number of files in that folder.
    """

    path: Path
    source: str | None
    other_kept_as: Path | None = None
    unpacked: Path | None = None
    unpacked_files: int = 0


@dataclass(frozen=True, repr=False)
class Download(Result):
    """What download got. Its rows are the published files.

    Attributes:
        folder: The folder that has them.
        terms: Who made them, and on what terms they may be used.
        files: The published files.
        deploy: For a trained model, its prototxt, converted for both Caffes. Otherwise None.
        weights: For a trained model, its caffemodel. Otherwise None.
        converted: Whether this call wrote `deploy`.
        other_deploy_kept_as: The new name of another file that had the name of `deploy`, or None.
    """

    folder: Path
    terms: str
    files: list[DownloadedFile] = field(repr=False)
    deploy: Path | None = None
    weights: Path | None = None
    converted: bool = field(default=False, repr=False)
    other_deploy_kept_as: Path | None = field(default=None, repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(file) for file in self.files]


def fetch(package: Package, folder: Path, copy: str | None, force: bool) -> Download:
    """Put the package's files into `folder`, and unpack its archives there.

    `copy` is a folder that has the files, or one of them, here or at a URL.
    """
    log.info("%s", package.terms)
    mirror = mirror_at(copy)
    files = [_fetch_file(remote, folder, mirror, force) for remote in package.files]
    notes = [kept_note(file.path, file.other_kept_as) for file in files if file.other_kept_as]
    return Download(folder, package.terms, files, notes=notes)


def kept_note(path: Path, kept_as: Path) -> str:
    """The sentence on a file that made way for the one that belongs at `path`."""
    return f"{path} was another file, and is kept as {kept_as}"


def _fetch_file(remote: Remote, folder: Path, mirror: Mirror, force: bool) -> DownloadedFile:
    path = folder / remote.name
    if is_copy_of(remote, path):
        file = DownloadedFile(path, source=None)
    else:
        file = _download(remote, mirror, path, force)

    unpacked = path.with_suffix("")
    if path.suffix == ".tgz" and not unpacked.exists():
        return replace(file, unpacked=unpacked, unpacked_files=_unpack(path, unpacked))
    return file


def _download(remote: Remote, mirror: Mirror, path: Path, force: bool) -> DownloadedFile:
    other_kept_as = None
    with staged(path, force, job=Job(remote.sha256, path.parent, [])) as new:
        source = _get_from(mirror, remote, new)
        if path.is_file():  # It is not the published file, so it may be the user's own.
            other_kept_as = set_aside(path)
    return DownloadedFile(path, source, other_kept_as)


def _get_from(mirror: Mirror, remote: Remote, file: Path) -> str:
    """Fill the file from the first source that has the published bytes, and return its URL."""
    reasons = []
    for source in mirror.sources_of(remote):
        url = source if is_url(source) else Path(source).resolve().as_uri()
        try:
            sha256 = _get(source, remote, file)
        except TransferFailed as failure:
            reasons.append(f"{url} ({failure})")
            if isinstance(failure, Refused):
                continue
            break
        mirror.note(source, sha256)
        if sha256 == remote.sha256:
            return url
        file.unlink()
        reasons.append(f"{url} (it is cut off or has changed: its SHA-256 is not {remote.sha256})")
    raise _failure(reasons, file)


def _get(source: str, remote: Remote, file: Path) -> str:
    """Fill the file, or go on where an earlier call was cut off. Return its SHA-256."""
    if not is_url(source):
        shutil.copyfile(source, file)
        return digest(file)
    is_resumed = file.exists() and file.stat().st_size > 0
    transfer(source, file)
    if is_resumed and digest(file) != remote.sha256:  # The first bytes were of something else.
        file.unlink()
        transfer(source, file)
    return digest(file)


def _failure(reasons: Sequence[str], file: Path) -> Exception:
    """`staged` keeps the bytes that have come, unless the error is an InputError."""
    text = f"cannot get {', nor '.join(reasons)}."
    remedy = f"If you have {file.name}, name it in {option('from_')}."
    size = file.stat().st_size if file.exists() else 0
    if size:
        return FileError(f"{text} The same command goes on after {size:,} bytes. {remedy}")
    return InputError(f"{text} {remedy}")


def _unpack(archive: Path, folder: Path) -> int:
    """Make `folder` from the one folder in the archive, and return the number of its files."""
    count = 0
    with staged(folder, False) as new, tarfile.open(archive) as tar:
        for member in progress(tar, "Unpacking", "file"):
            if not member.isfile() or not is_inside(member.name):
                continue
            _, _, name_in_folder = member.name.partition("/")
            target = new / name_in_folder
            target.parent.mkdir(parents=True, exist_ok=True)
            content = tar.extractfile(member)
            assert content is not None  # Only what is not a file has none.
            target.write_bytes(content.read())
            count += 1
    return count
