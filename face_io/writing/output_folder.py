"""A long job's folder, which resumes, follows its inputs, and loses no file of the user's."""

from __future__ import annotations

import json
import os
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Collection, Iterator, Sequence

from face_io import inputs
from face_io.calls import option
from face_io.digests import content_mark
from face_io.errors import InputError, OutputExists, first_few
from face_io.writing import version_1_folders
from face_io.writing.copy_names import original_name
from face_io.writing.folder_files import FolderFiles, visible_files, write_whole
from face_io.writing.holding import holding
from face_io.writing.image_folder import FORMAT_VERSION, RECORD, read_record
from face_io.writing.job import recorded_form
from face_io.writing.ledger import Entry


class OutputFolder:
    """Use it in a `with`. A job with the same settings resumes; with `force` it starts afresh.

    Each file has an origin: a word for the state of its inputs, from `digests.origin_of`. A job
    says which origins to `keep`, must `write` each file that the folder then lacks, and ends with
    `finish`. `images` are those that it reads, under the first of its `sources`.

    Attributes:
        path: The folder.
        without_input: The files of an earlier run whose image is no longer among `images`.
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
        self.without_input: list[str] = []
        self._sources = sources
        self._images = images
        self._must_clear = force
        self._tool = tool
        self._aligner = aligner
        if sources:
            settings["sources"] = [os.path.realpath(path) for path in sources]
        self._settings = recorded_form(settings)

    def __enter__(self) -> OutputFolder:
        place = Path(os.path.realpath(self.path))
        if place.is_file():
            raise OutputExists(f"{self.path} is a file, but the output is a folder")
        self._require_apart(place)
        with ExitStack() as stack:
            stack.enter_context(holding(place, resumes=True, through=RECORD))
            self._record = read_record(self.path) or version_1_folders.demo_record(self.path)
            self._require_reusable(self._record)
            self._files = FolderFiles(self.path, self._tool)
            stack.callback(self._files.ledger.close)
            self._entries = self._files.ledger.entries
            self._take_up_earlier_run()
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
            if visible_files(self.path):
                raise OutputExists(
                    f"{self.path} holds other files. Choose another name for the output."
                )
        elif earlier["tool"] != self._tool:
            raise OutputExists(
                f"{self.path} holds the work of {earlier['tool']}. Choose another name."
            )
        elif not self.has_settings_of(earlier) and not self._must_clear:
            raise OutputExists(
                f"{self.path} was made with other settings (see its {RECORD}). "
                f"Choose another name, or replace it with {option('force', True)}."
            )

    def has_settings_of(self, record: dict[str, Any]) -> bool:
        """Whether the run that left this record, from `read_record`, was the same job."""
        settings = record["settings"]
        if record["format_version"] == 1:
            settings = version_1_folders.settings_like(self._settings, settings)
        return bool(settings == self._settings and record["aligner"] == self._aligner)

    def _take_up_earlier_run(self) -> None:
        if self._record and self._record["format_version"] == 1 and not self._entries:
            version_1_folders.take_over(self.path, self._record, self._images, self._files)
        if self._must_clear:
            # Since a kill, the user may have written what was expected, so that is never deleted.
            self._files.stop_expecting()
            unknown = [name for name in visible_files(self.path) if name not in self._entries]
            self._files.refuse(unknown)
            self._remove(list(self._entries))
        else:
            self._files.adopt_expected()
            self.without_input = self._find_without_input()

    def _find_without_input(self) -> list[str]:
        """A trial on a short list, or photos that were cleared away, must not cost a whole set."""
        if not self._images or not self._entries:
            return []
        present = set(map(original_name, self._images))
        names = [name for name, entry in self._entries.items() if entry.origin]
        gone = [name for name in names if original_name(name) not in present]
        if len(gone) > len(names) / 2:
            raise OutputExists(
                f"the input no longer has {len(gone):,} of the {len(names):,} images in "
                f"{self.path}, so they would be removed. Choose another name, or give "
                f"{option('force', True)}."
            )
        return gone

    def _remove(self, names: Sequence[str]) -> None:
        self._files.require_own(names)
        self._begin()
        self._files.remove(names)
        self._must_clear = False
        self._write_record(complete=False)

    def _begin(self) -> None:
        """Mark the folder as unfinished. This comes late, so that a refusal leaves it as it was."""
        if self._record is None or self._record["complete"] or self._must_clear:
            self._write_record(complete=False)

    def _write_record(self, **state: object) -> None:
        self._record = {
            "format_version": FORMAT_VERSION,
            "tool": self._tool,
            "aligner": self._aligner,
            # A kill while it is emptied must leave settings that only `force` goes on from.
            "settings": {} if self._must_clear else self._settings,
            **state,
        }
        write_whole(self._files.place(RECORD), json.dumps(self._record, indent=2).encode())

    def keep(self, origins: Collection[str]) -> None:
        """Remove the files of any other origin, and the summaries."""
        self._remove([name for name, entry in self._entries.items() if entry.origin not in origins])

    def removal_notes(self) -> list[str]:
        """A note for the job's result on the files `without_input`, if there are any."""
        if not self.without_input:
            return []
        count = len(self.without_input)
        examples = first_few(self.without_input, 3)
        return [f"{count:,} images removed, being no longer in the input ({examples})"]

    def has(self, name: str) -> bool:
        """Whether this run or an earlier one wrote that file, and it is still there."""
        return self._files.has(name)

    def origin(self, name: str) -> str | None:
        """The origin that a file was written with, or None if the folder lacks it."""
        return self._entries[name].origin if self.has(name) else None

    def set_origin(self, name: str, origin: str) -> None:
        self._files.ledger.add(name, self._entries[name]._replace(origin=origin))

    def note(self, name: str) -> Any:
        """The note that a file was written with."""
        return self._entries[name].note

    def write(self, name: str, content: bytes, origin: str = "", note: Any = None) -> None:
        """Write a file. One without an origin is a summary, which each run writes anew."""
        place = self._make_room(name, Entry(content_mark(content), origin, note))
        write_whole(place, content)

    def link(self, name: str, target: Path) -> None:
        """Make a symbolic link, which counts as a summary."""
        place = self._make_room(name, Entry(f"link to {target}"))
        os.symlink(target, place)

    def _make_room(self, name: str, entry: Entry) -> str:
        place = self._files.place(name)
        self._begin()
        self._files.make_room(name, place, entry)
        return place

    @contextmanager
    def summaries(self) -> Iterator[Path]:
        """Yield a scratch folder. The files written there become summaries of the same names."""
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir()):
                self.write(file.name, file.read_bytes())

    @contextmanager
    def expecting(self, *patterns: str) -> Iterator[None]:
        """The files that other code writes in the block, under these glob patterns, are ours."""
        self._files.require_own(self._files.matching(patterns))
        self._begin()
        for pattern in patterns:
            self._files.expect(pattern)
        try:
            yield
        finally:
            self._files.adopt_expected()

    def finish(self, **facts: object) -> None:
        """Mark the folder as complete, with these `facts` in its record."""
        self._files.ledger.rewrite()
        self._write_record(complete=True, **facts)


def _links_among(root: Path, paths: Sequence[str]) -> list[Path]:
    """Those of these files, and of the folders above them, that are symbolic links."""
    folders = set()
    for folder in set(map(os.path.dirname, paths)):
        folders.add(folder)
        folders.update(map(str, Path(folder).parents))
    return [root / one for one in [*folders, *paths] if os.path.islink(os.path.join(root, one))]
