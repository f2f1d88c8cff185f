import pytest

from data_prep.building.build import build
from data_prep.building.keypoints import build_keypoints
from data_prep.building.settings import BuildSettings
from data_prep.lists.jobs import split_list
from data_prep.synthetic import write_faces
from face_io.datasets.lmdb_faces import LmdbWriter


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Forty drawn people in `faces`, split by person as tables, LMDBs and keypoint sets."""
    folder = tmp_path_factory.mktemp("crowd")
    faces, table = folder / "faces", folder / "faces/labels.csv"
    write_faces(faces, people=40, images_each=10)
    split_list(table, folder / "train.csv", folder / "val.csv", "person", 0.25)
    for part in "train", "val":
        listed = folder / f"{part}.csv"
        build(BuildSettings(faces, folder / part, listed, (42, 36)), LmdbWriter)
        build_keypoints(
            BuildSettings(
                faces, folder / f"{part}.h5", landmarks=listed, resize=(42, 36), gray=True
            )
        )
    return folder
