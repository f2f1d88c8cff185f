"""A long job's folder, which resumes, follows its inputs, and loses no file of the user's."""

from __future__ import annotations

import json
import os
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Collection, Iterator, Sequence

from face_io import inputs
from face_io.digests import content_mark, file_mark
from face_io.errors import InputError, first_few
from face_io.writing import version_1_folders
from face_io.writing.copy_names import original_name
from face_io.writing.holding import holding
from face_io.writing.image_folder import FORMAT_VERSION, RECORD, is_inside, read_record
from face_io.writing.ledger import EXPECTED, Entry, Ledger
from face_io.writing.ownership import DESKTOP_FILES


class ForeignFiles(InputError):
    def __init__(self, message: str, names: Sequence[str]) -> None:
        super().__init__(message)
        self.names = names


class OutputFolder:
    """Use it in a `with`. A job with the same settings resumes; with `force` it starts afresh.

    Each file has an origin: a word for the state of its inputs, from `digests.origin_of`.
    `images` are those that the job reads, under the first of its `sources`.
    """

    def __init__(
        self,
        folder: Path,
        sources: Sequence[Path],
        force: bool,
        tool: str,
        aligner: str = "",
        images: Sequence[str] = (),
        **settings: object,
    ) -> None:
        self.path = folder
        self._sources = sources
        self._images = images
        self._force = force
        self._tool = tool
        self._aligner = aligner
        if sources:
            settings["sources"] = [os.path.realpath(path) for path in sources]
        self._settings = json.loads(json.dumps(settings))

    def __enter__(self) -> OutputFolder:
        place = Path(os.path.realpath(self.path))
        if place.is_file():
            raise InputError(f"{self.path} is a file, but the output is a folder")
        self._require_apart(place)
        with ExitStack() as stack:
            stack.enter_context(holding(place, resumes=True, through=RECORD))
            earlier = read_record(self.path) or version_1_folders.demo_record(self.path)
            self._require_reusable(earlier)
            self._ledger = Ledger(self.path)
            stack.callback(self._ledger.close)
            self._state = earlier
            if earlier and earlier["format_version"] == 1 and not self._ledger.entries:
                self._take_over(earlier)
            # Since a kill, the user may have written what was expected. It is then never deleted.
            self._adopt_expected(files_too=not self._force)
            if self._force:
                self._clear()
            self._gone = self._without_input()
            self._held = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def _require_apart(self, place: Path) -> None:
        for source in self._sources:
            if Path(os.path.realpath(source)) in [place, *place.parents]:
                raise InputError(
                    f"{self.path} and {source} overlap. Put the output somewhere else."
                )
        read = [*self._sources, *inputs.noted_inputs()]
        if place.exists() and self._images:
            read += _links_among(self._sources[0], self._images)
        for source in read:
            if f"{os.path.realpath(source)}/".startswith(f"{place}/"):
                raise InputError(
                    f"{self.path} and {source} overlap, so this command would rewrite what it "
                    "reads. Copy that input elsewhere, or choose another name."
                )

    def _require_reusable(self, earlier: dict[str, Any] | None) -> None:
        if not earlier:
            if self._visible_files():
                raise InputError(
                    f"{self.path} holds other files. Choose another name for the output."
                )
            return
        if earlier["tool"] != self._tool:
            raise InputError(
                f"{self.path} holds the work of {earlier['tool']}. Choose another name."
            )
        if not self.has_settings_of(earlier) and not self._force:
            raise InputError(
                f"{self.path} was made with other settings (see its {RECORD}). "
                "Choose another name, or replace it with --force."
            )

    def has_settings_of(self, record: dict[str, Any]) -> bool:
        settings = record["settings"]
        if record["format_version"] == 1:
            settings = version_1_folders.settings_like(self._settings, settings)
        return bool(settings == self._settings and record["aligner"] == self._aligner)

    def _visible_files(self) -> list[str]:
        found = []
        for folder, folders, files in os.walk(self.path):
            prefix = os.path.relpath(folder, self.path)
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            for name in [*files, *links]:
                if not name.startswith(".") and name not in DESKTOP_FILES:
                    found.append(name if prefix == "." else f"{prefix}/{name}")
        return sorted(name for name in found if name != RECORD)

    def _clear(self) -> None:
        own = self._ledger.entries
        self._refuse_foreign([name for name in self._visible_files() if name not in own])
        self._remove(list(own))

    def _refuse_foreign(self, names: Sequence[str]) -> None:
        if names:
            raise ForeignFiles(
                f"{self.path} also holds files that {self._tool} did not write "
                f"({first_few(names)}), or that were changed since. Move them, or choose "
                "another name.",
                names,
            )

    def _place(self, name: str) -> str:
        if not is_inside(name):
            raise InputError(f"{name!r} would lie outside {self.path}. Give paths from the root.")
        return os.path.join(self.path, name)

    def _is_foreign(self, name: str) -> bool:
        place = self._place(name)
        if not os.path.lexists(place):
            return False
        entry = self._ledger.entries.get(name)
        if entry is None or not (os.path.isfile(place) or os.path.islink(place)):
            return True
        # A power cut leaves new files empty.
        return file_mark(place) != entry.mark and os.lstat(place).st_size > 0

    def _remove(self, names: Sequence[str]) -> None:
        self._refuse_foreign([name for name in names if self._is_foreign(name)])
        self._begin()
        folders: set[Path] = set()
        for name in names:
            for place in (self._place(name), _partial(self._place(name))):
                with suppress(FileNotFoundError):
                    os.remove(place)
            del self._ledger.entries[name]
            folders.update(Path(name).parents)
        for folder in sorted(folders - {Path()}, reverse=True):
            with suppress(OSError):  # It is not empty.
                (self.path / folder).rmdir()
        self._ledger.rewrite()
        self._force = False
        self._write_record(complete=False)

    def _begin(self) -> None:
        """Only now is the folder unfinished, so that a refusal leaves it as it was."""
        if self._state is None or self._state["complete"] or self._force:
            self._write_record(complete=False)

    def _write_record(self, **state: object) -> None:
        self._state = {
            "format_version": FORMAT_VERSION,
            "tool": self._tool,
            "aligner": self._aligner,
            # A kill while it is emptied must leave settings that only --force goes on from.
            "settings": {} if self._force else self._settings,
            **state,
        }
        _replace(self._place(RECORD), json.dumps(self._state, indent=2).encode())

    def _without_input(self) -> list[str]:
        """A trial on a short list, or photos that were cleared away, must not cost a whole set."""
        if not self._images or not self._ledger.entries:
            return []
        present = set(map(original_name, self._images))
        names = [name for name, entry in self._ledger.entries.items() if entry.origin]
        gone = [name for name in names if original_name(name) not in present]
        if len(gone) > len(names) / 2:
            raise InputError(
                f"the input no longer has {len(gone):,} of the {len(names):,} images in "
                f"{self.path}, so they would be removed. Choose another name, or give --force."
            )
        return gone

    def keep(self, origins: Collection[str]) -> None:
        """Remove the files of any other origin, and the summaries."""
        entries = self._ledger.entries
        self._remove([name for name, entry in entries.items() if entry.origin not in origins])

    def removal_lines(self) -> list[str]:
        if not self._gone:
            return []
        examples = first_few(self._gone, 3)
        return [f"{len(self._gone):,} images removed, being no longer in the input ({examples})"]

    def has(self, name: str) -> bool:
        if name not in self._ledger.entries:
            return False
        try:
            return os.lstat(self._place(name)).st_size > 0
        except FileNotFoundError:
            return False

    def origin(self, name: str) -> str | None:
        return self._ledger.entries[name].origin if self.has(name) else None

    def set_origin(self, name: str, origin: str) -> None:
        self._ledger.add(name, self._ledger.entries[name]._replace(origin=origin))

    def note(self, name: str) -> Any:
        return self._ledger.entries[name].note

    def write(self, name: str, content: bytes, origin: str = "", note: Any = None) -> None:
        """A file without an origin is a summary, which each run writes anew."""
        _replace(self._announce(name, Entry(content_mark(content), origin, note)), content)

    @contextmanager
    def summaries(self) -> Iterator[Path]:
        """Yields a folder. What is written there becomes summaries, of the same names."""
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir()):
                self.write(file.name, file.read_bytes())

    def link(self, name: str, target: Path) -> None:
        place = self._announce(name, Entry(f"link to {target}"))
        os.symlink(target, place)

    def _announce(self, name: str, entry: Entry) -> str:
        place = self._place(name)
        self._begin()
        if os.path.lexists(place):
            self._refuse_foreign([name] if self._is_foreign(name) else [])
            os.remove(place)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        self._ledger.add(name, entry)
        return place

    @contextmanager
    def expecting(self, *patterns: str) -> Iterator[None]:
        """The files that other code writes meanwhile, under these glob patterns, are ours."""
        self._refuse_foreign([name for name in self._matching(patterns) if self._is_foreign(name)])
        self._begin()
        for pattern in patterns:
            self._ledger.add(f"/{pattern}", Entry(EXPECTED))  # No file's name starts so.
        try:
            yield
        finally:
            self._adopt_expected()

    def _matching(self, patterns: Sequence[str]) -> list[str]:
        files = (file for one in patterns for file in self.path.glob(one) if file.is_file())
        return [file.relative_to(self.path).as_posix() for file in files]

    def _adopt_expected(self, files_too: bool = True) -> None:
        entries = self._ledger.entries
        patterns = [name for name, entry in entries.items() if entry.mark == EXPECTED]
        for pattern in patterns:
            del entries[pattern]
        if patterns and files_too:
            self._adopt(self._matching([pattern[1:] for pattern in patterns]), "")

    def _take_over(self, record: dict[str, Any]) -> None:
        names, doubtful = version_1_folders.sort_files(self.path, record, self._images)
        self._refuse_foreign(doubtful)  # Each is either the user's, or stale.
        summaries = set(names).intersection(version_1_folders.SUMMARIES)
        for name in summaries:
            self._ledger.entries[name] = Entry(file_mark(self._place(name)))
        self._adopt([name for name in names if name not in summaries], version_1_folders.UNKNOWN)

    def _adopt(self, names: Sequence[str], origin: str) -> None:
        for name in names:
            self._ledger.entries[name] = Entry(file_mark(self._place(name)), origin)
        self._ledger.rewrite()

    def finish(self, **facts: object) -> None:
        self._ledger.rewrite()
        self._write_record(complete=True, **facts)


def _links_among(root: Path, paths: Sequence[str]) -> list[Path]:
    """Of these files and of their folders."""
    folders = {
        str(folder) for one in set(map(os.path.dirname, paths)) for folder in Path(one, "x").parents
    }
    return [root / one for one in [*folders, *paths] if os.path.islink(os.path.join(root, one))]


def _partial(place: str) -> str:
    folder, name = os.path.split(place)
    return os.path.join(folder, f".{name[:200]}.partial")


def _replace(place: str, content: bytes) -> None:
    with open(_partial(place), "wb") as file:
        file.write(content)
    os.replace(_partial(place), place)
