"""The files in a tool's folder: which of them are its own, and changing only those."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Sequence

from face_io.digests import file_mark
from face_io.errors import InputError, OutputExists, first_few
from face_io.writing.image_folder import RECORD, is_inside
from face_io.writing.ledger import Entry, Ledger
from face_io.writing.ownership import DESKTOP_FILES

# The ledger lists a glob pattern under this mark, and after a slash, which starts no file's name.
_EXPECTED = "expected"


class ForeignFiles(OutputExists):
    """A folder holds files that the tool may not remove. `names` are their paths within it."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


class FolderFiles:
    """A folder's files, with its Ledger. Names are paths within the folder."""

    def __init__(self, folder: Path, tool: str) -> None:
        self._folder = folder
        self._tool = tool
        self.ledger = Ledger(folder)

    def place(self, name: str) -> str:
        """The path of that file, which must lie within the folder."""
        if not is_inside(name):
            raise InputError(
                f"{name!r} would lie outside {self._folder}. Give paths from the root."
            )
        return os.path.join(self._folder, name)

    def has(self, name: str) -> bool:
        """Whether the tool wrote that file, and it is still there."""
        if name not in self.ledger.entries:
            return False
        try:
            return os.lstat(self.place(name)).st_size > 0
        except FileNotFoundError:
            return False

    def require_own(self, names: Iterable[str]) -> None:
        """Raise ForeignFiles if any of these exists, and is not as the tool wrote it."""
        self.refuse([name for name in names if self._is_foreign(name)])

    def _is_foreign(self, name: str) -> bool:
        place = self.place(name)
        if not os.path.lexists(place):
            return False
        entry = self.ledger.entries.get(name)
        if entry is None or not (os.path.isfile(place) or os.path.islink(place)):
            return True
        # A power cut leaves new files empty.
        return file_mark(place) != entry.mark and os.lstat(place).st_size > 0

    def refuse(self, foreign: Sequence[str]) -> None:
        """Raise ForeignFiles for these names, if there are any."""
        if foreign:
            raise ForeignFiles(
                f"{self._folder} also holds files that {self._tool} did not write "
                f"({first_few(foreign)}), or that were changed since. Move them, or choose "
                "another name.",
                foreign,
            )

    def make_room(self, name: str, place: str, entry: Entry) -> None:
        """Enter a file that is about to be written at its `place`, and remove the old one."""
        if os.path.lexists(place):
            self.require_own([name])
            os.remove(place)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        self.ledger.add(name, entry)

    def remove(self, names: Sequence[str]) -> None:
        """Remove files that have passed `require_own`, and the folders that they leave empty."""
        folders: set[Path] = set()
        for name in names:
            place = self.place(name)
            for file in (place, _partial(place)):
                with suppress(FileNotFoundError):
                    os.remove(file)
            del self.ledger.entries[name]
            folders.update(Path(name).parents)
        for folder in sorted(folders - {Path()}, reverse=True):
            with suppress(OSError):  # It is not empty.
                (self._folder / folder).rmdir()
        self.ledger.rewrite()

    def adopt(self, name: str, origin: str = "") -> None:
        """Count an existing file as the tool's own, from the ledger's next `rewrite`."""
        self.ledger.entries[name] = Entry(file_mark(self.place(name)), origin)

    def matching(self, patterns: Iterable[str]) -> list[str]:
        """The names of the files under these glob patterns."""
        names = []
        for pattern in patterns:
            for file in self._folder.glob(pattern):
                if file.is_file():
                    names.append(file.relative_to(self._folder).as_posix())
        return names

    def expect(self, pattern: str) -> None:
        """Note that other code is about to write files under this glob pattern for the tool."""
        self.ledger.add(f"/{pattern}", Entry(_EXPECTED))

    def stop_expecting(self) -> list[str]:
        """Forget the patterns that were expected, and return them."""
        entries = self.ledger.entries
        keys = [key for key, entry in entries.items() if entry.mark == _EXPECTED]
        for key in keys:
            del entries[key]
        return [key[1:] for key in keys]

    def adopt_expected(self) -> None:
        """Count the files under the expected patterns as the tool's own, and expect no more."""
        patterns = self.stop_expecting()
        if patterns:
            for name in self.matching(patterns):
                self.adopt(name)
            self.ledger.rewrite()


def visible_files(root: Path) -> list[str]:
    """The files and links below `root`, sorted, less hidden ones and the folder's record."""
    found = []
    for folder, folders, files in os.walk(root):
        prefix = os.path.relpath(folder, root)
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for name in [*files, *links]:
            if not name.startswith(".") and name not in DESKTOP_FILES:
                found.append(name if prefix == "." else f"{prefix}/{name}")
    return sorted(name for name in found if name != RECORD)


def write_whole(place: str, content: bytes) -> None:
    """Write under a hidden name and rename. There may be millions, so none waits for the disk."""
    partial = _partial(place)
    with open(partial, "wb") as file:
        file.write(content)
    os.replace(partial, place)


def _partial(place: str) -> str:
    folder, name = os.path.split(place)
    return os.path.join(folder, f".{name[:200]}.partial")
