"""The classifiers on a net's feature, read from its caffemodel."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.errors import InputError
from face_io.models import weights
from face_io.models.deploy import Head


def read_heads(path: Path, heads: Sequence[Head], width: int) -> dict[str, np.ndarray]:
    """Each head's weights by its name, as classes x (width + 1), with the biases last.

    `width` is the size of the feature. A head that has no biases gets zeros.
    """
    stored = weights.read_values(path, [head.layer for head in heads])
    matrices = {}
    for head in heads:
        blobs = stored.get(head.layer)
        if not blobs or blobs[0].shape[-1] != width:
            raise InputError(f"{path} has no classifier {head.layer!r} on {width}-d features")
        matrix = blobs[0].reshape(-1, width)
        biases = np.zeros(len(matrix), matrix.dtype)
        if len(blobs) > 1 and blobs[1].size == len(matrix):
            biases = blobs[1].ravel()
        matrices[head.name] = np.column_stack([matrix, biases])
    return matrices


def compact(head: np.ndarray) -> np.ndarray:
    """A head with no more rows than columns, whose outputs have the same inner products."""
    return np.asarray(np.linalg.qr(head, mode="r"))


def routing_heads(
    heads: Sequence[np.ndarray], pose_groups: Sequence[Sequence[int]]
) -> dict[str, np.ndarray]:
    """The fields of StochasticRouting, from a pose-directed net's heads.

    `heads` starts with identity and pose, and ends with one head for each of `pose_groups`, which
    lists the pose classes of each group.
    """
    identity = heads[0]
    pose = heads[1]
    groups = heads[-len(pose_groups) :]
    membership = np.zeros((len(pose), len(pose_groups)))
    for group, classes in enumerate(pose_groups):
        membership[:, group] = np.isin(np.arange(len(pose)), classes)
    # Compacted together, the groups also keep the inner products between one another.
    joint = compact(np.hstack(groups))
    return {
        "pose": pose,
        "membership": membership,
        "generic": compact(identity),
        "groups": np.stack(np.hsplit(joint, len(groups))),
    }
