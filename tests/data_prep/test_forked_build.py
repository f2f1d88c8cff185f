"""A large build reads its images in forked processes, and gives what a small one gives."""

import shutil

import numpy as np
import pytest

from face_io.datasets import open_faces
from face_io.handover import Tray

# The script is a process of its own, since a test runner's threads would rule out a fork.
SCRIPT = """
import multiprocessing, os, sys
import facecaffe
from data_prep.building import reading, source_images

reading.core_count = lambda: 2
source_images._MOST_IMAGES_PER_CHUNK = 2  # More chunks than there are trays.
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))

def build(out, fewest):
    reading._FEWEST_FOR_FORKS = fewest
    forks.clear()
    built = facecaffe.{build}("faces", out + "/set", resize=(56, 48), {options})
    return len(forks), built.images, built.people, built.unreadable

def build_in_a_pool(out):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(build, (out, 1))

print(build("threads", 1000))
print(build("forks", 1))
print(build_in_a_pool("pool"))
"""


def stored(folder):
    faces = open_faces(folder / "set")
    pixels = [faces.image(index).tobytes() for index in range(len(faces))]
    (mean,) = folder.rglob("*mean.binaryproto")
    fingerprints = faces.file_fingerprints().tolist()
    return faces.paths, faces.labels.tolist(), pixels, fingerprints, mean.read_bytes()


@pytest.mark.parametrize(
    ("build", "options"), [("build_lmdb", ""), ("build_lmdb", "encoded=True"), ("build_h5", "")]
)
def test_forks_threads_and_a_callers_own_worker_agree(any_caffe, faces, tmp_path, build, options):
    root = shutil.copytree(faces, tmp_path / "faces")
    broken = ["synthetic0002/synthetic0002_0001.png", "synthetic0005/synthetic0005_0004.png"]
    for path in broken:
        (root / path).write_bytes(b"")
    (tmp_path / "script.py").write_text(SCRIPT.format(build=build, options=options))

    done = any_caffe.run("python", "script.py", cwd=tmp_path)
    account = (70, 12, dict.fromkeys(broken, "the file is empty"))
    assert done.stdout.splitlines() == [str((forks, *account)) for forks in (0, 4, 0)]
    assert stored(tmp_path / "forks") == stored(tmp_path / "threads") == stored(tmp_path / "pool")


def test_a_result_outlives_its_tray_and_may_be_larger():
    tray = Tray()
    random = np.random.RandomState(0)
    arrays = [random.rand(3, 4), random.rand(1 << 20), random.rand(5, 6).T, np.zeros(0)]
    parcel = tray.put(("name", arrays))
    name, taken = tray.take(parcel)
    tray.put(np.ones(1000))
    assert name == "name"
    assert [array.tolist() for array in taken] == [array.tolist() for array in arrays]
    assert parcel.ends[-1] == arrays[0].nbytes + arrays[2].nbytes
