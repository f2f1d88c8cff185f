import re

import numpy as np
import pytest

import caffe
from caffe_layers.data.sampling import BalancedSampler
from data_prep.cropping import crop_patches
from face_io.features import read_features
from face_io.lists.balancing import Balancer
from face_io.pixels.images import read_image
from face_io.text.landmarks import Hints
from facecaffe.training import contact_sheet
from tests.caffe_layers.test_face_data import face_data
from tests.support.checks import assert_close
from tests.support.pycaffe import batches


def test_online_balancing_rotates_unless_it_is_an_ensembles_member():
    labels = np.repeat([0, 1], [2, 12])
    for turn, distinct in [(None, 14), (1, 6)]:
        sampler = BalancedSampler(Balancer(labels, 4, 4, 0), turn, 8, 0, True)
        epochs = np.array([sampler.indices(step) for step in range(3)])
        assert (labels[epochs].sum(1) == 4).all()
        assert len(np.unique(epochs)) == distinct
    assert set(epochs[0]) == set(Balancer(labels, 4, 4, 0).indices(1))


def test_the_data_layer_balances_and_cuts(any_caffe, faces):
    options = "batch_size: 24, balance: 2, member: 2, patch: eyes, mean: 0, scale: 1"
    data, labels = any_caffe.call(batches, face_data(faces, options), 2)
    eyes = {read_image(path)[37:65, 16:79].tobytes() for path in faces.glob("*/*")}
    seen = {np.uint8(patch).transpose(1, 2, 0).tobytes() for patch in np.concatenate(data)}
    assert (len(seen), seen <= eyes) == (24, True)
    assert np.bincount(labels[0].astype(int)).tolist() == [2] * 12


def test_a_patch_model_is_trained_and_run_with_no_cropped_copy(any_caffe, faces, tmp_path):
    flags = ["--net", "small", "--max-iter", 3, "--batch-size", 8, "--patch", "eye", "--balance", 3]
    any_caffe.tool("make_prototxt", "center", "--data", faces, "--out", tmp_path, *flags)
    any_caffe.run("caffe", "train", "-solver", tmp_path / "solver.prototxt")
    files = tmp_path / "deploy.prototxt", tmp_path / "snapshot_iter_3.caffemodel"
    flags = [
        "--model",
        files[0],
        "--weights",
        files[1],
        "--images",
        faces,
        "--out",
        tmp_path / "f.h5",
    ]
    assert "patch eye, BGR" in any_caffe.tool("extract_features", *flags).stdout

    stored, net = read_features(tmp_path / "f.h5"), caffe.Net(*files, caffe.TEST)
    face = (read_image(faces / stored.paths[0]).transpose(2, 0, 1)[None] - 127.5) / 128
    assert_close(stored.features[:1], net.forward(data=face[..., 37:65, 16:44])["feature"])
    other_eye_mirrored = face[..., 37:65, 52:80][..., ::-1]
    assert_close(stored.mirror_features[:1], net.forward(data=other_eye_mirrored)["feature"])


def test_eyes_from_raw_landmarks_with_a_width_filter(any_caffe, faces, tmp_path):
    hints = Hints(faces / "labels.csv")
    widths = {p: 1.78 * np.linalg.norm(np.diff(hints.get(p).points(2), axis=0)) for p in hints.rows}
    flags = ["--landmarks", faces / "labels.csv", "--width", "50-60"]
    report = any_caffe.tool("crop_patches", "eyes", faces, tmp_path / "out", *flags).stdout
    written = {str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/*/*")}
    assert written == {path for path, width in widths.items() if 50 <= width <= 60}
    assert 0 < len(written) < len(widths)
    assert f"too narrow: {sum(width < 50 for width in widths.values())}," in report
    assert f"too wide: {sum(width > 60 for width in widths.values())}," in report
    assert ["50-59", str(len(written))] in [line.split()[:2] for line in report.splitlines()]
    mean = np.mean(
        [read_image(tmp_path / "out" / path, gray=True)[..., 0] for path in written], axis=0
    )
    assert np.unravel_index(mean[10:20, :30].argmin(), (10, 30)) == (5, 14)  # The pupil


def test_patches_from_aligned_faces(faces, tmp_path):
    assert crop_patches("eye", faces, tmp_path / "out").patches == 72
    name = "synthetic0003/synthetic0003_0002.png"
    assert np.array_equal(
        read_image(tmp_path / "out" / name), read_image(faces / name)[37:65, 16:44]
    )


@pytest.mark.parametrize("kind", ["folder", "lmdb", "layer"])
def test_a_contact_sheet_shows_the_faces_as_they_are(any_caffe, faces, small_lmdbs, tmp_path, kind):
    net = tmp_path / "net.prototxt"
    net.write_text(face_data(faces, "batch_size: 3, shuffle: false, mean: [9, 8, 7], scale: 0.1"))
    source = {"folder": faces, "lmdb": small_lmdbs[0], "layer": net}[kind]
    flags = ["--landmarks", faces / "labels.csv"] if kind == "folder" else []
    report = any_caffe.tool(
        "contact_sheet", source, tmp_path / "sheet.png", "--count", 7, *flags
    ).stdout
    assert re.search(r"\b7 images", report)
    has_cyan = (read_image(tmp_path / "sheet.png") == [255, 255, 0]).all(2).any()
    assert has_cyan == (kind == "folder")
    if kind == "layer":
        tile = list(contact_sheet.tiles_of_layer(net, 7, "TRAIN"))[6]
        assert tile.caption == "1"
        assert np.array_equal(tile.image, read_image(sorted(faces.glob("*/*"))[6]))
