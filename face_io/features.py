"""Feature files: `paths`, `features` and `mirror_features` in one h5 file."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Protocol, Sequence

import h5py
import numpy as np

from face_io.errors import InputError, first_few
from face_io.h5 import NewH5, append_rows, open_h5, plain_attributes, set_attributes
from face_io.people import NOBODY, named_people, people_of, require_told_apart
from face_io.text.paths import clean_path
from face_io.writing.shards import in_order
from face_io.writing.staging import staged

FORMAT_VERSION = 1
_MODEL_KEYS = ("weights_sha256", "blob", "input_shape", "mean", "scale", "rgb", "patch")


@dataclass(frozen=True)
class Features:
    """Row i belongs to `paths[i]`. Other people's files may lack the mirror images' features."""

    paths: list[str]
    features: np.ndarray
    mirror_features: np.ndarray | None
    name: str = ""  # What to call it in a message.
    origin: Mapping[str, Any] = field(default_factory=dict)  # The model, preprocessing and aligner.
    listed_people: Mapping[str, str] | None = None  # By path, where a labelled list gave them.
    routing: Mapping[str, np.ndarray] | None = None  # A pose-directed net's classifiers.
    # Of a model with a training record: which images it has seen, and the codes of its people.
    trained_rows: np.ndarray | None = None
    trained_people: np.ndarray | None = None

    def people(self) -> list[str]:
        if not self.listed_people:
            return people_of(self.paths, self.name)
        people = [self.listed_people[path] for path in self.paths]
        require_told_apart(people, self.name)
        if unknown := [path for path, person in zip(self.paths, people) if person == NOBODY]:
            raise InputError(
                f"{self.name} has no person for {first_few(unknown)}. Remove those rows."
            )
        return people

    @classmethod
    def join(cls, parts: Sequence[Features]) -> Features:
        mirrors = [part.mirror_features for part in parts if part.mirror_features is not None]
        trained = [part.trained_rows for part in parts if part.trained_rows is not None]
        return replace(
            parts[0],
            trained_rows=np.concatenate(trained) if trained else None,
            paths=[path for part in parts for path in part.paths],
            features=np.concatenate([part.features for part in parts]),
            mirror_features=np.concatenate(mirrors) if mirrors else None,
        )

    def take(self, rows: np.ndarray) -> Features:
        mirrors = None if self.mirror_features is None else self.mirror_features[rows]
        paths = [self.paths[row] for row in rows]
        return replace(
            self,
            paths=paths,
            features=self.features[rows],
            mirror_features=mirrors,
            trained_rows=None if self.trained_rows is None else self.trained_rows[rows],
        )

    def check_finite(self) -> None:
        sides = [side for side in (self.features, self.mirror_features) if side is not None]
        broken = np.flatnonzero(~np.isfinite(sum(side.sum(1) for side in sides)))
        if len(broken):
            names = first_few([self.paths[row] for row in broken])
            raise InputError(
                f"{self.name} gives NaN or infinite features for {names}. Did it diverge?"
            )


class FeatureFile:
    """The paths are read at once, and the features as they are asked for."""

    def __init__(self, path: Path, as_shard: bool = False) -> None:
        self._path, self.name = path, str(path)
        with open_h5(path, "paths", "features") as file:
            self.origin = plain_attributes(file, FORMAT_VERSION)
            if "shard" in self.origin and not as_shard:
                raise InputError(f"{path} is one shard of several. Join them with merge_shards.")
            self.paths = list(map(clean_path, self._texts(file, "paths")))
            people = self._texts(file, "people") if "people" in file else []
            if people and "weights_sha256" not in self.origin:  # Another script's, so as typed.
                people = named_people(people, self.paths)
            self.listed_people = dict(zip(self.paths, people)) or None
            self.routing = {name: item[()] for name, item in file.get("routing", {}).items()}
            self.trained_rows = file["trained_rows"][()] if "trained_rows" in file else None
            self.trained_people = file["trained_people"][()] if "trained_people" in file else None
            self._sides = [name for name in ("features", "mirror_features") if name in file]
            for dataset in (file[name] for name in self._sides):
                fits = dataset.shape == file["features"].shape and dataset.shape[:1] == (
                    len(self.paths),
                )
                if (
                    not fits
                    or dataset.ndim < 2
                    or not dataset.size
                    or dataset.dtype.kind not in "fiu"
                ):
                    raise InputError(
                        f"{path}: {dataset.name[1:]} is {dataset.dtype} of shape {dataset.shape}, "
                        f"but needs an equal row of numbers for each of the {len(self.paths)} paths"
                    )

    def _texts(self, file: h5py.File, name: str) -> list[str]:
        if not h5py.check_string_dtype(file[name].dtype) or file[name].size != file["paths"].size:
            raise InputError(
                f"{self.name}: `{name}` must hold text for each image, not {file[name].size} of "
                f"{file[name].dtype}"
            )
        return list(map(os.fsdecode, np.ravel(file[name][()])))

    @property
    def has_mirrors(self) -> bool:
        return len(self._sides) == 2

    def parts(self, rows: int, mirrors: bool = True) -> Iterator[Features]:
        with open_h5(self._path) as file:
            for start in range(0, len(self.paths), rows):
                paths, span = self.paths[start : start + rows], slice(start, start + rows)
                sides = [
                    np.asarray(file[name][span], np.float32).reshape(len(paths), -1)
                    for name in self._sides[: 1 + mirrors]
                ]
                mirrored = sides[1] if len(sides) == 2 else None
                yield Features(
                    paths,
                    sides[0],
                    mirrored,
                    self.name,
                    self.origin,
                    self.listed_people,
                    self.routing,
                    None if self.trained_rows is None else self.trained_rows[span],
                    self.trained_people,
                )


def read_features(path: Path) -> Features:
    file = FeatureFile(path)
    return next(file.parts(len(file.paths)))


class HasOrigin(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Mapping[str, Any]: ...


def require_same_origin(
    first: HasOrigin, second: HasOrigin, remedy: str, aligner: bool = True
) -> None:
    """Of what both record. An aligner that only one records counts as another."""
    keys = [key for key in _MODEL_KEYS if key in first.origin and key in second.origin]
    for key in keys + ["aligner"] * aligner:
        values = [one.origin.get(key, "") for one in (first, second)]
        if values[0] != values[1]:
            shown = " and ".join("unrecorded" if value == "" else repr(value) for value in values)
            raise InputError(
                f"{first.name} and {second.name} differ in their {key}: {shown}. {remedy}"
            )


def merge_features(shards: Sequence[Path], out: Path, force: bool) -> str:
    """Returns what to tell the user."""
    opened = {path: FeatureFile(path, as_shard=True) for path in shards}
    files = [
        opened[p] for p in in_order({p: one.origin.pop("shard", "") for p, one in opened.items()})
    ]
    for file in files:
        require_same_origin(files[0], file, "Extract all shards with one command.")
    parts = (part for one in files for part in one.parts(4096))
    count, _ = write_features(out, parts, files[0].origin, force)
    return f"{out}: the features of {count:,} images, from {len(files)} shards"


def write_features(
    path: Path, parts: Iterable[Features], origin: Mapping[str, object], force: bool
) -> tuple[int, ...]:
    """Returns the shape of `features`."""
    with staged(path, force) as new, NewH5(new) as file:
        set_attributes(file, {"format_version": FORMAT_VERSION, **origin})
        for part in parts:
            if part.routing and "routing" not in file:
                file.create_group("routing").update(part.routing)
            texts = {"paths": part.paths}
            if part.listed_people:
                texts["people"] = [part.listed_people[path] for path in part.paths]
            for name, values in texts.items():
                append_rows(
                    file, name, np.array(list(map(os.fsencode, values)), h5py.string_dtype())
                )
            if part.trained_rows is not None:
                append_rows(file, "trained_rows", part.trained_rows)
                if "trained_people" not in file:
                    file["trained_people"] = part.trained_people
            append_rows(file, "features", part.features)
            if part.mirror_features is not None:
                append_rows(file, "mirror_features", part.mirror_features)
        return file["features"].shape
