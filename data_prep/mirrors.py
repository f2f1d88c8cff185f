"""Where a published file is looked for, when the user names a copy of it."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Protocol
from urllib.parse import urljoin, urlsplit

from data_prep.public_files import PACKAGES, Remote
from face_io.digests import digest
from face_io.errors import InputError, MissingFile
from face_io.log import log


class Mirror(Protocol):
    """What the user has named. A source is a URL or a path."""

    def sources_of(self, remote: Remote) -> Iterator[str]:
        """Yield the sources to try, each only once the one before has failed."""

    def note(self, source: str, sha256: str) -> None:
        """Learn what a source has turned out to hold."""


def mirror_at(place: str | None) -> Mirror:
    """`place` is a folder that has the files, or one of them, here or at a URL."""
    if place is None:
        return _NoMirror()
    return _WebMirror(place) if is_url(place) else _LocalMirror(Path(place))


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def is_copy_of(remote: Remote, path: Path) -> bool:
    return path.is_file() and digest(path) == remote.sha256


def _published_files() -> list[Remote]:
    """Those of every package, since one download may get several packages."""
    return [remote for package in PACKAGES.values() for remote in package.files]


def _is_published(sha256: str) -> bool:
    return any(remote.sha256 == sha256 for remote in _published_files())


class _NoMirror(Mirror):
    def sources_of(self, remote: Remote) -> Iterator[str]:
        yield remote.url

    def note(self, source: str, sha256: str) -> None:
        pass


class _LocalMirror(_NoMirror):
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise MissingFile(f"{path} does not exist")
        if path.is_file() and not _is_published(digest(path)):
            raise InputError(f"{path} has the checksum of none of the files. Is it complete?")
        self._path = path

    def sources_of(self, remote: Remote) -> Iterator[str]:
        copy = self._copy_of(remote)
        if not copy:
            log.info(f"There is no {remote.name} at {self._path}, so that is downloaded")
        yield str(copy or remote.url)

    def _copy_of(self, remote: Remote) -> Path | None:
        if is_copy_of(remote, self._path):  # A browser may have saved it under another name.
            return self._path
        folder = self._path if self._path.is_dir() else self._path.parent
        namesake = folder / remote.name
        if namesake.is_file():
            return namesake
        of_its_kind = sorted(folder.glob(f"*{namesake.suffix}"))
        return next((file for file in of_its_kind if is_copy_of(remote, file)), None)


class _WebMirror(Mirror):
    """A URL does not say whether it is a folder, so its name or its content has to."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._name = urlsplit(url).path.rpartition("/")[2]
        self._sha256: str | None = None  # It is known once the URL itself has been fetched.

    def sources_of(self, remote: Remote) -> Iterator[str]:
        if self._name == remote.name:
            yield self._url
        elif any(self._name == file.name for file in _published_files()):
            yield self._with_path(urljoin(urlsplit(self._url).path, remote.name))
            yield remote.url
        else:
            yield from self._sources_under_any_name(remote)

    def _sources_under_any_name(self, remote: Remote) -> Iterator[str]:
        if not self._is_a_published_file():
            folder = urlsplit(self._url).path.rstrip("/")
            yield self._with_path(f"{folder}/{remote.name}")
        if not self._url.endswith("/") and self._sha256 in (None, remote.sha256):
            yield self._url
        if self._is_a_published_file():
            yield remote.url

    def _with_path(self, path: str) -> str:
        """The query stays, since it may hold the token that opens the server."""
        return urlsplit(self._url)._replace(path=path).geturl()

    def _is_a_published_file(self) -> bool:
        return self._sha256 is not None and _is_published(self._sha256)

    def note(self, source: str, sha256: str) -> None:
        if source == self._url:
            self._sha256 = sha256
