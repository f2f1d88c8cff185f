"""The engine's one exception for bad input, where stock Caffe would abort the process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from facecaffe_files.versioned import BadFile


class CaffeError(RuntimeError):
    """Bad input. The message names the file or layer, the value found and the remedy.

    `layer_name` is the layer at fault, if there is one. `missing_type` is set if that layer has a
    type that the engine lacks. Either leads to the offending line of the prototxt.
    """

    def __init__(
        self, message: str, *, layer_name: str | None = None, missing_type: str | None = None
    ) -> None:
        super().__init__(message)
        self.layer_name = layer_name
        self.missing_type = missing_type


@contextmanager
def as_caffe_errors() -> Iterator[None]:
    """Turn the errors of `facecaffe_files`, which the pipeline shares, into CaffeErrors."""
    try:
        yield
    except (BadFile, OSError) as error:
        raise CaffeError(str(error)) from None


class located:
    """Puts `place` in front of the message of any CaffeError raised inside.

    Where the place is a layer, `layer_name` is recorded in the error too. This is a class because
    every layer enters it in every pass, and a generator would cost more.
    """

    def __init__(self, place: str, layer_name: str | None = None) -> None:
        self.place = place
        self.layer_name = layer_name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, CaffeError):
            error.args = (f"{self.place}: {error}",)
            if self.layer_name is not None:
                error.layer_name = self.layer_name
