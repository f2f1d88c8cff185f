"""Gets published files, and checks each against its SHA-256."""

from __future__ import annotations

import http.client
import tarfile
import urllib.request
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Sequence

from data_prep.public_files import Package, Remote
from face_io.calls import option
from face_io.digests import digest
from face_io.errors import InputError, MissingFile
from face_io.log import log
from face_io.parallel import progress, progress_bar
from face_io.results import Result
from face_io.writing.image_folder import is_inside
from face_io.writing.ownership import set_aside
from face_io.writing.staging import staged

_BLOCK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 60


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


def fetch(package: Package, folder: Path, mirror: str | None, force: bool) -> Download:
    """Put the package's files into `folder`, and unpack its archives there.

    `mirror` is a URL or a folder that has the files, or one of them, with any others beside it.
    A file that a local mirror lacks comes from its public address.
    """
    log.info("%s", package.terms)
    if mirror is not None and not _is_url(mirror):
        _check_local_mirror(Path(mirror), package)
    files = [_fetch_file(remote, folder, mirror, force) for remote in package.files]
    notes = [kept_note(file.path, file.other_kept_as) for file in files if file.other_kept_as]
    return Download(folder, package.terms, files, notes=notes)


def kept_note(path: Path, kept_as: Path) -> str:
    """The sentence on a file that made way for the one that belongs at `path`."""
    return f"{path} was another file, and is kept as {kept_as}"


def _is_url(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def _check_local_mirror(mirror: Path, package: Package) -> None:
    if not mirror.exists():
        raise MissingFile(f"{mirror} does not exist")
    checksums = [remote.sha256 for remote in package.files]
    if mirror.is_file() and digest(mirror) not in checksums:
        raise InputError(f"{mirror} has the checksum of none of the files. Is it complete?")


def _fetch_file(remote: Remote, folder: Path, mirror: str | None, force: bool) -> DownloadedFile:
    path = folder / remote.name
    if _is_copy_of(remote, path):
        file = DownloadedFile(path, source=None)
    else:
        file = _download(_url_of(remote, mirror), remote.sha256, path, force)

    unpacked = path.with_suffix("")
    if path.suffix == ".tgz" and not unpacked.exists():
        return replace(file, unpacked=unpacked, unpacked_files=_unpack(path, unpacked))
    return file


def _is_copy_of(remote: Remote, path: Path) -> bool:
    return path.is_file() and digest(path) == remote.sha256


def _url_of(remote: Remote, mirror: str | None) -> str:
    if mirror is None:
        return remote.url
    if _is_url(mirror):
        return f"{mirror.rstrip('/')}/{remote.name}"
    local = Path(mirror)
    if _is_copy_of(remote, local):  # A browser may have saved it under another name.
        return local.resolve().as_uri()
    local_folder = local if local.is_dir() else local.parent
    namesake = local_folder / remote.name
    if namesake.is_file():
        return namesake.resolve().as_uri()
    for file in sorted(local_folder.glob(f"*{namesake.suffix}")):
        if _is_copy_of(remote, file):
            return file.resolve().as_uri()
    log.info(f"{local_folder} has no {remote.name}, so that is downloaded")
    return remote.url


def _download(url: str, sha256: str, path: Path, force: bool) -> DownloadedFile:
    other_kept_as = None
    with staged(path, force) as new:
        with open(new, "wb") as file:
            _copy_from(url, file, path.name)
        if digest(new) != sha256:
            raise InputError(f"{url} is cut off or has changed: its SHA-256 is not {sha256}")
        if path.is_file():  # It is not the published file, so it may be the user's own.
            other_kept_as = set_aside(path)
    return DownloadedFile(path, url, other_kept_as)


def _copy_from(url: str, file: BinaryIO, title: str) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as reply:
            size = int(reply.headers.get("Content-Length", 0)) or None
            with progress_bar(title, "B", total=size, unit_scale=True, unit_divisor=1024) as bar:
                for block in iter(lambda: reply.read(_BLOCK_BYTES), b""):
                    file.write(block)
                    bar.update(len(block))
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"cannot get {url} ({error}). If you have that file, name it in {option('from_')}."
        ) from None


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
