"""The classifiers on a net's feature, read from its caffemodel."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.errors import InputError
from face_io.models import weights
from face_io.models.deploy import Head


def read_heads(path: Path, heads: Sequence[Head], width: int) -> dict[str, np.ndarray]:
    """Each as classes x (width + 1), with the biases last."""
    stored, matrices = weights.read_values(path, [head.layer for head in heads]), {}
    for head in heads:
        blobs = stored.get(head.layer)
        if not blobs or blobs[0].shape[-1] != width:
            raise InputError(f"{path} has no classifier {head.layer!r} on {width}-d features")
        matrix = blobs[0].reshape(-1, width)
        has_bias = len(blobs) > 1 and blobs[1].size == len(matrix)
        matrices[head.name] = np.column_stack(
            [matrix, blobs[1].ravel() if has_bias else 0 * matrix[:, 0]]
        )
    return matrices


def compact(head: np.ndarray) -> np.ndarray:
    """A head with no more rows than columns, whose outputs have the same inner products."""
    return np.asarray(np.linalg.qr(head, mode="r"))


def routing_heads(
    heads: Sequence[np.ndarray], pose_groups: Sequence[Sequence[int]]
) -> dict[str, np.ndarray]:
    """StochasticRouting's fields, from a pose-directed net's heads in their order."""
    generic, pose, groups = heads[0], heads[1], heads[-len(pose_groups) :]
    joint = compact(np.hstack(groups))
    return {
        "pose": pose,
        "membership": np.array(
            [[n in group for group in pose_groups] for n in range(len(pose))], float
        ),
        "generic": compact(generic),
        "groups": np.stack(np.hsplit(joint, len(groups))),
    }
