"""What happens to a folder of images when a tool is run on it again."""

import numpy as np
import pytest

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.job import align_tree
from data_prep.cropping import crop_patches
from face_io.errors import InputError
from face_io.writing.image_folder import aligner_of

FACE = "synthetic0000/synthetic0000_0001.png"
POINTS = np.array([[30, 51], [65, 51], [48, 71], [33, 92], [62, 92]])


def marks(folder, values):
    (folder / "marks").write_text(f"{FACE} {' '.join(map(str, np.ravel(values)))}")
    (folder / "list").write_text(FACE)
    return {"landmarks": folder / "marks", "listed": folder / "list"}


def test_force_deletes_only_the_tools_own_files(faces, tmp_path):
    out = tmp_path / "out"
    align_tree(Aligner(), faces, out, **marks(tmp_path, POINTS))
    with pytest.raises(InputError, match="holds the work of align_faces"):
        crop_patches("eyes", faces, out, force=True)
    with pytest.raises(InputError, match="overlap"):
        align_tree(Aligner(), faces, out, out / "alignment.csv", force=True)
    (out / "synthetic0000/notes.txt").touch()
    with pytest.raises(InputError, match=r"did not write \(synthetic0000/notes.txt"):
        align_tree(Aligner(), faces, out, **marks(tmp_path, POINTS), force=True)
    assert (out / FACE).exists()


def test_sets_aligned_by_other_means_are_told_apart(faces, tmp_path):
    for name, values in [("five", POINTS), ("three", POINTS[:3])]:
        align_tree(Aligner(), faces, tmp_path / name, **marks(tmp_path, values))
        assert (
            aligner_of(tmp_path / name) == f"mostly {name} given points; given landmarks to 112x96"
        )


@pytest.mark.parametrize(
    ("values", "message"), [(POINTS[[1, 0, 2]], "mirrored"), (POINTS / 112, "from 0 to 1")]
)
def test_landmarks_that_would_ruin_every_face_are_refused(faces, tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        align_tree(Aligner(), faces, tmp_path / "out", **marks(tmp_path, values))
