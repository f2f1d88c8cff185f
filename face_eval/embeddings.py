"""Features that are given in memory, from any framework, in place of a feature file."""

from __future__ import annotations

import math
import os
from collections import Counter
from typing import Any, Iterator, KeysView, Mapping, ValuesView

import numpy as np

from face_io.errors import InputError, first_few
from face_io.text.paths import clean_path


class Embeddings:
    """One vector for each image, with what is known of the images.

    Every evaluator takes this wherever it takes a feature file. A bare array or mapping there
    stands for `Embeddings(it)`. Anything that `np.asarray` takes will do for an array: lists,
    pandas objects and tensors on the CPU. Vectors are scored as float32, as a feature file stores
    them, and the caller's arrays are never changed.

    Args:
        vectors: N x D numbers, or a mapping from each image's name to its D numbers.
        names: N names, as a pairs file or a list spells them, such as "Ann/Ann_0001.jpg".
            A mapping's keys give them, and so does the index of a pandas object, if it is text.
        people: N labels, as text or whole numbers, or a mapping from name to label. -1, NaN and
            None mean that the person is not known. Without this, the names' folders say.
        mirrors: The vectors of the mirror images, in the same form as `vectors`.

    Example:
        >>> facecaffe.Embeddings([[1, 0], [0.9, 0.1], [0, 1]], people=["Ann", "Ann", "Bo"])
        Embeddings(3 x 2, with people)
    """

    def __init__(
        self, vectors: Any, *, names: Any = None, people: Any = None, mirrors: Any = None
    ) -> None:
        require_one_order(vectors=vectors, names=names, people=people, mirrors=mirrors)
        require_same_columns(vectors=vectors, mirrors=mirrors)
        self.index = pandas_index(vectors)
        self.columns = _column_labels(vectors)
        if isinstance(vectors, Mapping):
            if names is not None:
                raise InputError("the keys of a mapping are the names, so leave out `names`")
            names = list(vectors)
            vectors = list(vectors.values())
        elif names is None and self.index and isinstance(self.index[0], (str, os.PathLike)):
            names = self.index

        self.vectors = _matrix(vectors, "vectors")
        self.names = None if names is None else _names(names, len(self))
        if self.names and self.index and names is not self.index:
            _refuse_reordered_index(self.names, self.index)
        self.people = None
        if people is not None:
            self.people = as_labels(self._by_row(people, "people"), "`people`", len(self))
        self.mirrors = None
        if mirrors is not None:
            self.mirrors = _matrix(self._by_row(mirrors, "mirrors"), "mirrors")
            if self.mirrors.shape != self.vectors.shape:
                raise InputError(
                    f"the mirrors have the shape {self.mirrors.shape}, but the vectors "
                    f"{self.vectors.shape}. Give one mirror image's vector for each image."
                )

    def __len__(self) -> int:
        return len(self.vectors)

    def __repr__(self) -> str:
        rows, width = self.vectors.shape
        known = [part for part in ("names", "people", "mirrors") if getattr(self, part) is not None]
        if not known:
            return f"Embeddings({rows} x {width})"
        return f"Embeddings({rows} x {width}, with {' and '.join(known)})"

    def _by_row(self, values: Any, what: str) -> Any:
        """Put a mapping's values in the order of the names. Anything else is in order already."""
        if not isinstance(values, Mapping):
            return values
        if self.names is None:
            raise InputError(f"`{what}` is a mapping from names, but the vectors have no names")
        by_name = dict(zip(_names(list(values), len(values)), values.values()))
        missing = [name for name in self.names if name not in by_name]
        if missing:
            raise InputError(f"`{what}` has no entry for {first_few(missing)}")
        return [by_name[name] for name in self.names]


def as_array(values: Any, what: str, dtype: Any = None) -> np.ndarray:
    """`np.asarray`, with an error that says what to do."""
    if np.ma.is_masked(values):
        raise InputError(f"some of {what} are masked. Leave those out, or fill them in.")
    try:
        return np.asarray(values, dtype)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{what} cannot be read as an array. All rows must have one length, and a tensor may "
            f"need .detach().float().cpu(). NumPy says: {error}"
        ) from None


def as_labels(values: Any, what: str, count: int, allows_fractions: bool = False) -> list[str]:
    """`count` labels as text. One that is missing becomes the empty text."""
    labels = []
    for label in _column(values, what, count):
        if _is_missing(label):
            labels.append("")
        elif isinstance(label, (bytes, os.PathLike)):
            labels.append(os.fsdecode(label))
        elif isinstance(label, float) and label.is_integer():
            labels.append(str(int(label)))
        elif isinstance(label, (str, int)) or (isinstance(label, float) and allows_fractions):
            labels.append(str(label))
        else:
            raise InputError(f"{what} must hold text or whole numbers, but has {label!r}")
    return labels


def _is_missing(label: Any) -> bool:
    if isinstance(label, float):
        return math.isnan(label)
    return label is None or type(label).__name__ == "NAType"  # That is pandas.NA.


def as_python(item: Any) -> Any:
    """A scalar of NumPy or PyTorch as Python's own. Anything else stays as it is."""
    return item.item() if getattr(item, "ndim", None) == 0 else item


def pandas_index(values: Any) -> list[Any] | None:
    """The index of a Series or a DataFrame, or None for anything else."""
    return list(values.index) if hasattr(values, "iloc") else None


def require_one_order(**columns: Any) -> None:
    """Rows are matched by position, where a user of pandas may expect a match by index."""
    indexes = {name: pandas_index(values) for name, values in columns.items()}
    indexed = [name for name, index in indexes.items() if index is not None]
    for name in indexed[1:]:
        if indexes[name] != indexes[indexed[0]]:
            raise InputError(
                f"`{indexed[0]}` and `{name}` have different pandas indexes, so it is unclear "
                "which rows belong together. Align them, or give .to_numpy() to go by position."
            )


def require_same_columns(**sources: Any) -> None:
    """Dimensions are matched by position, where a user of pandas may expect a match by label."""
    labelled = {name: _column_labels(source) for name, source in sources.items()}
    first, second = labelled.values()
    if first and second and first != second and set(first) == set(second):
        raise InputError(
            f"`{'` and `'.join(labelled)}` have the same columns in different orders. "
            "Put them in one order, or give .to_numpy() to go by position."
        )


def _column_labels(source: Any) -> list[Any]:
    """The column labels of a DataFrame or of Embeddings made from one. Others have none."""
    return list(getattr(source, "columns", ()))


def _refuse_reordered_index(names: list[str], index: list[Any]) -> None:
    if names != index and set(names) == set(index):
        raise InputError(
            "`names` has the pandas index of the vectors in another order. "
            "Leave it out, and the index names the rows."
        )


def _column(values: Any, what: str, count: int) -> list[Any]:
    if isinstance(values, (KeysView, ValuesView, Iterator)):
        values = list(values)
    column = as_array(values, what, object)
    if column.shape not in ((count,), (count, 1)):
        raise InputError(
            f"{what} must have one entry for each of the {count:,} vectors, "
            f"but has the shape {column.shape}"
        )
    return [as_python(item) for item in column.ravel()]


def _names(values: Any, count: int) -> list[str]:
    names = []
    for name in _column(values, "`names`", count):
        if not isinstance(name, (str, bytes, os.PathLike)) or not os.fspath(name):
            raise InputError(
                f"an image's name must be text or a path, not {name!r}. Numbers would be taken "
                "for rows, so make them text with str()."
            )
        names.append(clean_path(os.fsdecode(name)))
    repeated = [name for name, uses in Counter(names).items() if uses > 1]
    if repeated:
        raise InputError(
            f"several vectors have the name {first_few(repeated)}. A name stands for one image; "
            "labels of people go in `people`."
        )
    return names


def _matrix(values: Any, what: str) -> np.ndarray:
    """N x D float32 that cannot be written to, and that shares the caller's memory if it can."""
    array = as_array(values, f"the {what}")
    if array.dtype == object and array.ndim > 0:  # Such as a pandas column of vectors.
        array = as_array(array.tolist(), f"the {what}")
    if array.dtype.kind not in "fiu":
        raise InputError(f"the {what} must all be numbers, but NumPy reads them as {array.dtype}")
    long_axes = [length for length in array.shape[1:] if length > 1]
    if array.size == 0 or len(long_axes) != 1:  # Nets often give N x D x 1 x 1.
        raise InputError(
            f"the {what} must be N x D, a row of two or more numbers for each image, but have the "
            f"shape {array.shape}. Join batches with np.concatenate, and give several models as "
            "a list of Embeddings."
        )
    array = array.reshape(len(array), -1)
    with np.errstate(over="ignore", under="ignore"):
        matrix = np.ascontiguousarray(array, np.float32).view()
    _require_usable_lengths(array, matrix, what)
    matrix.flags.writeable = False
    return matrix


def _require_usable_lengths(given: np.ndarray, matrix: np.ndarray, what: str) -> None:
    squared_lengths = np.einsum("ij,ij->i", matrix, matrix)
    suspects = np.flatnonzero(~np.isfinite(squared_lengths) | (squared_lengths == 0))
    broken = suspects[~np.isfinite(given[suspects]).all(axis=1)]
    if len(broken):
        raise InputError(f"the {what} have NaN or infinite values in {_rows_text(broken)}")
    out_of_range = suspects[given[suspects].any(axis=1)]
    if len(out_of_range):
        raise InputError(
            f"the {what} in {_rows_text(out_of_range)} are too long or too short for float32. "
            "Scale them."
        )


def _rows_text(rows: np.ndarray) -> str:
    noun = "row" if len(rows) == 1 else "rows"
    return f"{noun} {first_few([str(row) for row in rows])}"
