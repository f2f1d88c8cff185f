"""Center loss (Wen et al., ECCV 2016), by the rule of the authors' caffe-face."""

from __future__ import annotations

from array_api_compat import array_namespace

from caffe_layers.maths import Array


def center_loss(offsets: Array) -> tuple[Array, Array]:
    """Return sum |x_i - c[y_i]|^2 / 2M, and its gradient for the features (M x D).

    `offsets` (M x D) holds x_i - c[y_i]. This is the paper's L_C, divided by M.
    """
    count = offsets.shape[0]
    loss = (offsets * offsets).sum() / (2 * count)
    return loss, offsets / count


def add_center_updates(
    center_diff: Array, offsets: Array, labels: Array, labels_by_rank: Array | None = None
) -> None:
    """center_diff[j] += sum(c_j - x_i) / (1 + n_j), over the n_j samples of class j.

    This is the paper's update rule for the centres, delta c_j. It is no gradient, and carries
    neither the loss weight nor 1/M. `center_diff` is classes x D, `offsets` M x D, `labels` M, and
    `labels_by_rank` ranks x M. The sum and n_j run over all ranks once their diffs are averaged.
    """
    xp = array_namespace(offsets)
    if labels_by_rank is None:
        labels_by_rank = labels[None]
    same_class = xp.astype(labels[:, None] == labels[None, :], offsets.dtype)
    class_sums = same_class @ offsets

    same_on_any_rank = xp.astype(labels[:, None] == labels_by_rank.reshape(1, -1), offsets.dtype)
    class_sizes = same_on_any_rank.sum(1)
    divisors = (1 + class_sizes) / len(labels_by_rank)
    # All samples of a class compute the same row, so repeated indices write one value.
    center_diff[labels] -= class_sums / divisors[:, None]


def moved_centers(centers: Array, offsets: Array, labels: Array, alpha: float) -> Array:
    """The paper's own step, c_j - alpha * delta c_j. Classes outside the batch stay in place."""
    moved = array_namespace(centers).asarray(centers, copy=True)
    add_center_updates(moved, -alpha * offsets, labels)  # The updates are linear in the offsets.
    return moved
