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
    """A header, and the value that each row of IdLookupTable.csv asks for, within its image."""
    values = np.clip(pixels, 0, sizes[:, None, ::-1]).reshape(len(pixels), -1)
    rows = {image: row for row, image in enumerate(image_ids)}
    columns = {name: column for column, name in enumerate(points.columns)}
    result: list[tuple[object, object]] = [("RowId", "Location")]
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
        if image not in rows:
            raise row.error(f"there is no prediction for image {image}. Predict on test.csv.")
        if name not in columns:
            raise row.error(f"the net does not predict {name!r}. Train it on training.csv.")
        result.append((row_id, float(values[rows[image], columns[name]])))
    if not row_ids:
        raise InputError(f"{lookup} has no rows")
    return result
