"""A folder of images that a long job fills. Its record says how it was made, and if it is whole."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path, PurePosixPath
from typing import Any, Sequence

from face_io.errors import InputError, first_few

RECORD = "made-by.json"
FORMAT_VERSION = 1
IMAGE_ENDINGS = (
    *(".jpg", ".png", ".jpeg", ".jpe", ".jfif", ".bmp", ".pgm", ".ppm", ".pnm"),
    *(".tif", ".tiff", ".webp", ".gif", ".avif", ".heic"),
)


def read_record(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if record["format_version"] <= FORMAT_VERSION:
            return record
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / RECORD} is damaged. Delete it.") from None
    raise InputError(f"{folder} comes from a newer facecaffe. Upgrade to read it.")


def check_whole(folder: Path, as_shard: bool = False) -> None:
    folder = folder.resolve()
    for place in [folder, *folder.parents]:
        record = read_record(place)
        if record and not record["complete"]:
            raise InputError(f"{record['tool']} did not finish {place}. Run it again; it resumes.")
        if record and record.get("settings", {}).get("shard") and not as_shard:
            raise InputError(f"{place} is one shard of several. Join them with merge_shards.")


def aligner_of(folder: Path) -> str:
    """How the faces there were aligned, or "" if that is not recorded."""
    folder = folder.resolve()
    record = next(filter(None, map(read_record, [folder, *folder.parents])), None)
    if record and record.get("usual_method"):
        return f"mostly {record['usual_method']}; {record['aligner']}"
    return record["aligner"] if record else ""


def is_inside(path: str) -> bool:
    """Whether a name from a data file stays below the folder that it is joined to."""
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return bool(parts) and parts[0] != "/" and ".." not in parts and "\0" not in path


class ImageFolder:
    """A job with the same settings resumes. With `force`, it starts afresh.

    `writes` has the endings of the job's files. No folder with other files is ever emptied.
    """

    def __init__(
        self,
        folder: Path,
        sources: Sequence[Path],
        force: bool,
        tool: str,
        aligner: str = "",
        writes: Sequence[str] = IMAGE_ENDINGS,
        **settings: object,
    ) -> None:
        self.path, place = folder, folder.resolve()
        for source in (path.resolve() for path in sources):
            if place == source or place in source.parents or source in place.parents:
                raise InputError(f"{folder} and {source} overlap. Put the output somewhere else.")
        settings["sources"] = [str(path.resolve()) for path in sources]
        self._record = {"format_version": FORMAT_VERSION, "tool": tool, "aligner": aligner}
        self._record["settings"] = json.loads(json.dumps(settings))
        self._writes, earlier = list(writes), read_record(folder)
        if earlier and earlier["tool"] != tool:
            raise InputError(f"{folder} holds the work of {earlier['tool']}. Choose another name.")
        if earlier and force:
            own = (*(ending.lower() for ending in earlier["writes"]), RECORD, ".partial")
            if foreign := [name for name in self._files() if not name.lower().endswith(own)]:
                raise InputError(
                    f"{folder} also holds files that {tool} did not write ({first_few(foreign)}). "
                    "Move them, or choose another name."
                )
            # A kill must leave it unfinished, and with settings that only --force goes on from.
            self.write(RECORD, json.dumps({**earlier, "settings": {}, "complete": False}).encode())
            for entry in list(os.scandir(place)):
                if entry.name != RECORD:
                    (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.remove)(
                        entry.path
                    )
        elif earlier and any(earlier[key] != value for key, value in self._record.items()):
            raise InputError(
                f"{folder} was made with other settings (see its {RECORD}). "
                "Choose another name, or replace it with --force."
            )
        elif not earlier and folder.exists() and any(n[0] != "." for n in os.listdir(folder)):
            raise InputError(f"{folder} holds other files. Choose another name for the output.")
        self._mark(complete=False)

    def _files(self) -> list[str]:
        return [
            Path(folder, name).relative_to(self.path).as_posix()
            for folder, _, names in os.walk(self.path)
            for name in names
            if name != ".DS_Store"
        ]

    def _mark(self, **state: object) -> None:
        record = {**self._record, "writes": self._writes, **state}
        self.write(RECORD, json.dumps(record, indent=2).encode())

    def leftovers(self, paths: Sequence[str]) -> list[str]:
        """A line for the user if an earlier run left images that are not among `paths`."""
        images = {name for name in self._files() if name.lower().endswith(IMAGE_ENDINGS)}
        stale = sorted(images.difference(paths))
        return [
            f"Warning: {len(stale):,} images from an earlier run are no longer in the input "
            f"({first_few(stale, 3)}). --force starts afresh without them."
        ] * bool(stale)

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.path, name))

    def write(self, name: str, content: bytes) -> None:
        if not is_inside(name):
            raise InputError(f"{name!r} would lie outside {self.path}. Give paths from the root.")
        folder, base = os.path.split(os.path.join(self.path, name))
        os.makedirs(folder, exist_ok=True)
        partial = os.path.join(folder, f".{base}.partial")
        with open(partial, "wb") as file:
            file.write(content)
        os.replace(partial, os.path.join(folder, base))

    def finish(self, usual_method: str = "") -> None:
        self._mark(complete=True, usual_method=usual_method)
