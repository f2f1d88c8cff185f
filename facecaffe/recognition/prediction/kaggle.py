"""The submission file of Kaggle's facial keypoints contest."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.errors import InputError
from face_io.labels.points import Points
from face_io.text.tables import read_table


def submission_rows(
    lookup: Path, image_ids: Sequence[str], points: Points, pixels: np.ndarray, sizes: np.ndarray
) -> list[tuple[object, object]]:
    """A header, and the value that each row of IdLookupTable.csv asks for, within its image.

    `pixels` is N x points x (x, y), and `sizes` has the height and width of each of the N images.
    """
    largest_x_and_y = sizes[:, None, ::-1]
    values = np.clip(pixels, 0, largest_x_and_y).reshape(len(pixels), -1)
    index_of_image = {image: index for index, image in enumerate(image_ids)}
    index_of_column = {name: index for index, name in enumerate(points.columns)}

    submission: list[tuple[object, object]] = [("RowId", "Location")]
    row_ids = set()
    for row in read_table(lookup, "RowId", "ImageId", "FeatureName"):
        row_id = row.text("RowId")
        image = row.text("ImageId")
        name = row.text("FeatureName").lower()
        if not row_id.isdecimal():
            raise row.error(f"RowId is {row_id!r}, not a whole number")
        if row_id in row_ids:
            raise row.error(f"an earlier line has the RowId {row_id} too")
        row_ids.add(row_id)
        if image not in index_of_image:
            raise row.error(f"there is no prediction for image {image}. Predict on test.csv.")
        if name not in index_of_column:
            raise row.error(f"the net does not predict {name!r}. Train it on training.csv.")
        value = values[index_of_image[image], index_of_column[name]]
        submission.append((row_id, float(value)))
    if not row_ids:
        raise InputError(f"{lookup} has no rows")
    return submission
