"""Feature files: `paths`, `features` and `mirror_features` in one h5 file."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Protocol, Sequence

import h5py
import numpy as np

from face_io.digests import stamp
from face_io.errors import InputError, first_few
from face_io.h5 import NewH5, append_rows, open_h5, read_attributes, set_attributes
from face_io.merged_shards import MergedShards
from face_io.people import NOBODY, named_people, people_of, require_told_apart
from face_io.text.paths import clean_path
from face_io.writing.shards import in_order
from face_io.writing.staging import staged

FORMAT_VERSION = 1
# Features can be compared with each other only if these parts of their origins agree.
_MODEL_KEYS = ("weights_sha256", "blob", "input_shape", "mean", "scale", "rgb", "patch")
_ROWS_COPIED_AT_ONCE = 4096


@dataclass(frozen=True)
class Features:
    """The features of N images.

    Attributes:
        paths: The images. Row i of each array belongs to `paths[i]`.
        features: N x D.
        mirror_features: The same for the mirror images. Other programs' files may lack them.
        name: What to call these features in a message.
        origin: The model, preprocessing and aligner that made them.
        listed_people: The person of each path, where a labelled list gave them.
        routing: The classifiers of a pose-directed net.
        trained_rows: N booleans for the images that the model was trained on, if that is known.
        trained_people: The codes of the people that it was trained on, likewise.
    """

    paths: list[str]
    features: np.ndarray
    mirror_features: np.ndarray | None
    name: str = ""
    origin: Mapping[str, Any] = field(default_factory=dict)
    listed_people: Mapping[str, str] | None = None
    routing: Mapping[str, np.ndarray] | None = None
    trained_rows: np.ndarray | None = None
    trained_people: np.ndarray | None = None

    def people(self) -> list[str]:
        """The person of each row, from the list if there was one, or else from the folders."""
        if not self.listed_people:
            return people_of(self.paths, self.name)
        people = [self.listed_people[path] for path in self.paths]
        require_told_apart(people, self.name)
        unnamed = [path for path, person in zip(self.paths, people) if person == NOBODY]
        if unnamed:
            raise InputError(
                f"{self.name} has no person for {first_few(unnamed)}. Remove those rows."
            )
        return people

    @classmethod
    def join(cls, parts: Sequence[Features]) -> Features:
        """All the parts' rows, with the name and the origin of the first."""
        mirrors = [part.mirror_features for part in parts if part.mirror_features is not None]
        trained = [part.trained_rows for part in parts if part.trained_rows is not None]
        return replace(
            parts[0],
            paths=[path for part in parts for path in part.paths],
            features=np.concatenate([part.features for part in parts]),
            mirror_features=np.concatenate(mirrors) if mirrors else None,
            trained_rows=np.concatenate(trained) if trained else None,
        )

    def take(self, rows: np.ndarray) -> Features:
        """The rows with these indices, in that order."""
        return replace(
            self,
            paths=[self.paths[row] for row in rows],
            features=self.features[rows],
            mirror_features=None if self.mirror_features is None else self.mirror_features[rows],
            trained_rows=None if self.trained_rows is None else self.trained_rows[rows],
        )

    def check_finite(self) -> None:
        """Raise if a feature holds NaN or infinity."""
        row_sums = self.features.sum(axis=1)  # One such value spoils its row's sum.
        if self.mirror_features is not None:
            row_sums = row_sums + self.mirror_features.sum(axis=1)
        broken = np.flatnonzero(~np.isfinite(row_sums))
        if len(broken):
            names = first_few([self.paths[row] for row in broken])
            raise InputError(
                f"{self.name} gives NaN or infinite features for {names}. Did it diverge?"
            )


class FeatureFile:
    """A file that may be too large for memory. All but the features is read at once.

    Its attributes are those of `Features`. One shard of a job is refused without `as_shard`.
    """

    def __init__(self, path: Path, as_shard: bool = False) -> None:
        self._path = path
        self.name = str(path)
        with open_h5(path, "paths", "features") as file:
            self.origin = read_attributes(file, FORMAT_VERSION)
            if "shard" in self.origin and not as_shard:
                raise InputError(f"{path} is one shard of several. Join them with merge_shards.")
            self.paths = [clean_path(text) for text in self._read_texts(file, "paths")]
            self.listed_people = self._read_people(file)
            self.routing = {name: item[()] for name, item in file.get("routing", {}).items()}
            self.trained_rows = file["trained_rows"][()] if "trained_rows" in file else None
            self.trained_people = file["trained_people"][()] if "trained_people" in file else None
            self.has_mirrors = "mirror_features" in file
            self._check_numbers(file, "features")
            if self.has_mirrors:
                self._check_numbers(file, "mirror_features")

    def _read_texts(self, file: h5py.File, name: str) -> list[str]:
        dataset = file[name]
        if not h5py.check_string_dtype(dataset.dtype) or dataset.size != file["paths"].size:
            raise InputError(
                f"{self.name}: `{name}` must hold text for each image, "
                f"not {dataset.size} of {dataset.dtype}"
            )
        return list(map(os.fsdecode, np.ravel(dataset[()])))

    def _read_people(self, file: h5py.File) -> dict[str, str] | None:
        people = self._read_texts(file, "people") if "people" in file else []
        if not people:
            return None
        is_ours = "weights_sha256" in self.origin
        if not is_ours:  # Another program's names are as someone typed them, so they need tidying.
            people = named_people(people, self.paths)
        return dict(zip(self.paths, people))

    def _check_numbers(self, file: h5py.File, name: str) -> None:
        dataset = file[name]
        has_a_row_each = dataset.ndim >= 2 and dataset.shape[0] == len(self.paths)
        has_numbers = bool(dataset.size) and dataset.dtype.kind in "fiu"
        if not (has_a_row_each and has_numbers and dataset.shape == file["features"].shape):
            raise InputError(
                f"{self.name}: {name} is {dataset.dtype} of shape {dataset.shape}, "
                f"but needs an equal row of numbers for each of the {len(self.paths)} paths"
            )

    def parts(self, rows: int, mirrors: bool = True) -> Iterator[Features]:
        """The features as float32, `rows` at a time. Leaving out `mirrors` halves the reading."""
        with open_h5(self._path) as file:
            for start in range(0, len(self.paths), rows):
                span = slice(start, start + rows)
                mirror_features = None
                if mirrors and self.has_mirrors:
                    mirror_features = _flat_rows(file["mirror_features"], span)
                yield Features(
                    paths=self.paths[span],
                    features=_flat_rows(file["features"], span),
                    mirror_features=mirror_features,
                    name=self.name,
                    origin=self.origin,
                    listed_people=self.listed_people,
                    routing=self.routing,
                    trained_rows=None if self.trained_rows is None else self.trained_rows[span],
                    trained_people=self.trained_people,
                )


def _flat_rows(dataset: h5py.Dataset, span: slice) -> np.ndarray:
    """Other programs store a blob as it is, such as N x D x 1 x 1."""
    values = np.asarray(dataset[span], np.float32)
    return values.reshape(len(values), -1)


class WrittenFeatures:
    """A file that was just written, each of whose datasets is read when it is first asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()  # The caller may have changed folder by the time of reading.
        self._stamp = stamp(self._path)

    @cached_property
    def paths(self) -> list[str]:
        return list(map(os.fsdecode, self._read("paths")))

    @cached_property
    def features(self) -> np.ndarray:
        return self._read("features")

    @cached_property
    def mirror_features(self) -> np.ndarray:
        return self._read("mirror_features")

    def _read(self, name: str) -> np.ndarray:
        if stamp(self._path) != self._stamp:
            raise InputError(
                f"{self._path} has been changed or moved since it was written, so it may hold "
                "other features now. Extract them again."
            )
        with open_h5(self._path, name) as file:
            return file[name][()]


def read_features(path: Path) -> Features:
    """The whole of a feature file."""
    file = FeatureFile(path)
    return next(file.parts(len(file.paths)))


class HasOrigin(Protocol):
    """Features, a feature file or a fitted scorer."""

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Mapping[str, Any]: ...


def require_same_origin(
    first: HasOrigin, second: HasOrigin, remedy: str, aligner: bool = True
) -> None:
    """Raise unless both come from one model and preprocessing, as far as both record them.

    With `aligner`, their faces must also be aligned alike. An aligner that only one of them
    records counts as a difference.
    """
    keys = [key for key in _MODEL_KEYS if key in first.origin and key in second.origin]
    if aligner:
        keys.append("aligner")
    _require_same(keys, first, second, remedy)


def _require_same(keys: Sequence[str], first: HasOrigin, second: HasOrigin, remedy: str) -> None:
    for key in keys:
        values = [one.origin.get(key, "") for one in (first, second)]
        if values[0] != values[1]:
            shown = " and ".join("unrecorded" if value == "" else repr(value) for value in values)
            raise InputError(
                f"{first.name} and {second.name} differ in their {key}: {shown}. {remedy}"
            )


def merge_features(shards: Sequence[Path], out: Path, force: bool) -> MergedShards:
    """Join all the shards of one extraction, which may be given in any order."""
    opened = {path: FeatureFile(path, as_shard=True) for path in shards}
    tags = {path: file.origin.get("shard", "") for path, file in opened.items()}
    files = [opened[path] for path in in_order(tags)]
    remedy = "Extract all shards with one command."
    for file in files:
        require_same_origin(files[0], file, remedy)
        _require_same(["precision"], files[0], file, remedy)  # The file records only one.
    origin = {key: value for key, value in files[0].origin.items() if key != "shard"}
    parts = (part for file in files for part in file.parts(_ROWS_COPIED_AT_ONCE))
    count, _ = write_features(out, parts, origin, force)
    return MergedShards(out, count, len(files), holds_features=True)


def write_features(
    path: Path, parts: Iterable[Features], origin: Mapping[str, object], force: bool
) -> tuple[int, ...]:
    """Write the parts as they come, with `origin` as the attributes. Returns the shape, N x D."""
    with staged(path, force) as new, NewH5(new) as file:
        set_attributes(file, {"format_version": FORMAT_VERSION, **origin})
        for part in parts:
            _append_part(file, part)
        return file["features"].shape


def _append_part(file: h5py.File, part: Features) -> None:
    if part.routing and "routing" not in file:
        file.create_group("routing").update(part.routing)
    _append_texts(file, "paths", part.paths)
    if part.listed_people:
        _append_texts(file, "people", [part.listed_people[path] for path in part.paths])
    if part.trained_rows is not None:
        append_rows(file, "trained_rows", part.trained_rows)
        if "trained_people" not in file:
            file["trained_people"] = part.trained_people
    append_rows(file, "features", part.features)
    if part.mirror_features is not None:
        append_rows(file, "mirror_features", part.mirror_features)


def _append_texts(file: h5py.File, name: str, texts: Sequence[str]) -> None:
    """They go as bytes, since a file's name need not be UTF-8."""
    encoded = [os.fsencode(text) for text in texts]
    append_rows(file, name, np.array(encoded, h5py.string_dtype()))
