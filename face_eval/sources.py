"""The one way from what a caller gave, a file or arrays, to the features that are scored."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping

import numpy as np

from face_eval.embeddings import Embeddings
from face_io.calls import option
from face_io.errors import InputError
from face_io.features import FeatureFile, Features, read_features
from face_io.people import named_people


@dataclass(frozen=True)
class ArrayFeatures(Features):
    """Features that came as arrays. Without names, the paths are stand-ins for messages."""

    has_names: bool = True
    has_other_numbers: bool = False  # A pandas index numbers the rows other than by position.

    def people(self) -> list[str]:
        if not self.has_names and not self.listed_people:
            raise InputError(
                f"nothing says whom the rows of {self.name} show. "
                "Give facecaffe.Embeddings(vectors, people=labels)."
            )
        return super().people()


class ArrayFile:
    """Features in memory, read in parts as a FeatureFile is."""

    def __init__(self, features: Features) -> None:
        self.whole = features
        self.name = features.name
        self.paths = features.paths
        self.origin = features.origin
        self.trained_rows = features.trained_rows
        self.has_mirrors = features.mirror_features is not None

    def parts(self, rows: int, mirrors: bool = True) -> Iterator[Features]:
        count = len(self.paths)
        for start in range(0, count, rows):
            yield self.whole.take(np.arange(start, min(start + rows, count)))


def load_features(source: Any, argument: str, name: str | None = None) -> Features:
    """The features of a file, an Embeddings, an N x D array or a mapping from name to vector.

    `argument` is the option that gave them. Messages and tables call arrays by that, or by `name`.
    """
    if isinstance(source, Path):
        return read_features(source)
    embeddings = as_embeddings(source, argument)
    positions = range(len(embeddings))
    paths = embeddings.names or [f"{argument} row {row}" for row in positions]
    listed_people = None
    if embeddings.people is not None:
        listed_people = dict(zip(paths, named_people(embeddings.people, paths)))
    return ArrayFeatures(
        paths,
        embeddings.vectors,
        embeddings.mirrors,
        name=name or argument,
        listed_people=listed_people,
        has_names=embeddings.names is not None,
        has_other_numbers=_numbers_rows_otherwise(embeddings.index),
    )


def _numbers_rows_otherwise(index: list[Any] | None) -> bool:
    if not index or isinstance(index[0], (str, Path)):
        return False
    return index != list(range(len(index)))


def as_embeddings(source: Any, argument: str) -> Embeddings:
    """Wrap a bare array or mapping. An error names the `argument` that it was given as."""
    if isinstance(source, Embeddings):
        return source
    try:
        return Embeddings(source)
    except InputError as error:
        raise InputError(f"{option(argument)}: {error}") from None


def load_models(given: Any, argument: str) -> list[Features]:
    """The features of each model, from an option that takes one model or a list of them."""
    sources = split_into_models(given, argument)
    if len(sources) == 1:
        return [load_features(sources[0], argument)]
    return [
        load_features(source, argument, f"{argument}[{index}]")
        for index, source in enumerate(sources)
    ]


def split_into_models(given: Any, argument: str) -> list[Any]:
    """A list of files, Embeddings or mappings is several models. A list of rows is one."""
    if given is None:
        return []
    if not isinstance(given, list):
        return [given]
    is_model = [isinstance(item, (Path, Embeddings, Mapping)) for item in given]
    if all(is_model):
        return given
    if any(is_model):
        raise InputError(
            f"{option(argument)} lists several models, so give each array in it as "
            "facecaffe.Embeddings(array)"
        )
    return [given]


def open_features(source: Any, argument: str) -> FeatureFile | ArrayFile:
    """As `load_features`, but a file's features are read only as they are asked for."""
    if isinstance(source, Path):
        return FeatureFile(source)
    return ArrayFile(load_features(source, argument))


def has_names(features: Features | FeatureFile | ArrayFile) -> bool:
    """Whether the rows have images' names. Only an array can lack them."""
    if isinstance(features, ArrayFile):
        features = features.whole
    return not isinstance(features, ArrayFeatures) or features.has_names


def require_names(features: Features | FeatureFile | ArrayFile, needed_by: object) -> None:
    """Raise if the features came as an array without names, in which nothing can be looked up."""
    if not has_names(features):
        raise InputError(
            f"{needed_by} needs the images' names, but the rows of {features.name} have none. "
            "Give a mapping from name to vector, or facecaffe.Embeddings(vectors, names=names)."
        )
