"""Which nets are too large for Caffe's binary snapshots."""

from __future__ import annotations

from facecaffe_files.versioned import BadFile

# A protobuf message stays under 2 GiB. The rest is room for the layers' names and options.
MOST_BYTES = (2 << 30) - (16 << 20)
_BYTES_PER_VALUE = 4


def fits_protobuf(values: int) -> bool:
    """Return whether a binary caffemodel or solverstate can hold this many float32 values."""
    return _BYTES_PER_VALUE * values <= MOST_BYTES


def copies_in_a_file(solver_type: str, with_diffs: bool = False) -> int:
    """Return how many values the larger file of a snapshot holds for each parameter."""
    return 2 if with_diffs or solver_type in ("Adam", "AdaDelta") else 1


def require_binary_fit(values: int, solver: object) -> None:
    """Raise BadFile, naming the solver's file, unless a binary file can hold this many values."""
    if not fits_protobuf(values):
        gibibytes = _BYTES_PER_VALUE * values / 2**30
        raise BadFile(
            f"{solver}: a snapshot of this net needs a file of {gibibytes:.2f} GiB, which "
            "is too much for protobuf's limit of 2 GiB. Add `snapshot_format: HDF5` to the solver."
        )
