"""NCCL, which the engine leaves out. Scripts can import it and ask for it, as on a CPU build."""

from __future__ import annotations

from caffe.errors import CaffeError

_NO_NCCL = (
    "the engine has no caffe.NCCL. To train on several GPUs, run `caffe train -gpu 0,1`, "
    "which works with Python layers too."
)


def has_nccl() -> bool:
    """Return False, as stock Caffe does when it is built without NCCL."""
    return False


class NCCL:
    """Raises a CaffeError that says what to use instead."""

    def __init__(self, *arguments: object) -> None:
        raise CaffeError(_NO_NCCL)

    @staticmethod
    def new_uid() -> str:
        """Raise the same error. A script that trains on several GPUs calls this first."""
        raise CaffeError(_NO_NCCL)
