import csv

import numpy as np
import pytest

from data_prep.synthetic import LIGHTS, POSE_NAMES, write_faces
from face_io.pixels.images import read_image
from face_io.text.landmarks import POINTS


def test_the_seed_decides_the_faces(faces, tmp_path):
    usual = (faces / "synthetic0001/synthetic0001_0002.png").read_bytes()
    for seed, name in [(0, "synthetic0001"), (1, "synthetic0001s1")]:
        write_faces(str(tmp_path), people=2, images_each=2, seed=seed)
        assert ((tmp_path / name / f"{name}_0002.png").read_bytes() == usual) == (seed == 0)


def test_the_faces_stay_those_that_the_manual_shows(faces):
    last = (faces / "labels.csv").read_text().splitlines()[-1].split(",")
    assert last[1:7] == ["female", "far right", "front", "neutral", "41.81", "53.39"]
    colour = read_image(faces / last[0]).mean((0, 1))
    assert colour == pytest.approx([77.472, 91.481, 151.078], abs=0.01)


def test_the_labels_describe_the_pictures(faces):
    with open(faces / "labels.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 72
    turn, slant = [], []
    for row in rows:
        grey = read_image(faces / row["path"], gray=True)[..., 0].astype(float)
        eye1, eye2, nose, mouth1, mouth2 = (
            np.array([float(row[f"{point}_x"]), float(row[f"{point}_y"])]) for point in POINTS
        )
        whites = []
        for x, y in np.round([eye1, eye2]).astype(int):
            whites.append(grey[y - 1 : y + 2, x - 6 : x + 7].max())
            assert grey[y, x] < 0.5 * whites[-1]  # The pupil.
        assert mouth1[0] < mouth2[0]
        turn.append(nose[0] - (eye1 + eye2 + mouth1 + mouth2)[0] / 4)
        slant.append(whites[1] / whites[0])
    assert np.corrcoef(turn, [POSE_NAMES.index(row["pose"]) for row in rows])[0, 1] > 0.95
    assert np.corrcoef(slant, [LIGHTS.index(row["light"]) for row in rows])[0, 1] > 0.7
