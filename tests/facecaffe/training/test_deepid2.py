import json
import os
import re
import shutil

import pytest

from data_prep.synthetic import write_faces
from face_io.errors import InputError
from facecaffe.training.deepid2.patches import choose_patches
from tests.support.checks import assert_refused


def as_version_1(folder, data):
    record = json.loads((folder / "made-by.json").read_text())
    settings = {"training": record["settings"]["training"], "sources": [str(data)]}
    record.update(format_version=1, settings=settings, writes=[".caffemodel"])
    (folder / "made-by.json").write_text(json.dumps(record))


def test_the_whole_system_runs_resumes_and_grows(any_caffe, engine, faces, tmp_path):
    write_faces(tmp_path / "all", people=30, images_each=5)
    (tmp_path / "test").mkdir()
    for person in sorted((tmp_path / "all").iterdir())[-8:]:
        if person.is_dir():
            shutil.copytree(person, tmp_path / "test" / person.name)
    engine.tool("make_pairs", tmp_path / "test", tmp_path / "pairs.txt")
    tested = len(list((tmp_path / "test").glob("*/*")))
    flags = ["--data", faces, "--fit-images", "all", "--pairs", "pairs.txt", "--images", "test"]
    flags += ["--out", "out", "--batch-size", 16, "--select", 2, "--pca", 12, "--groups", 2]

    def run(*more, check=True):
        return any_caffe.tool("deepid2", *flags, *more, cwd=tmp_path, check=check)

    run("--max-iter", 10, "--patches", 1)
    first = tmp_path / "out/face-4/snapshot_iter_10.caffemodel"
    written = first.stat().st_mtime_ns
    shown = run("--max-iter", 10, "--patches", 2, "--json", "result.json").stdout
    assert first.stat().st_mtime_ns == written
    assert (tmp_path / "out/upper-2/snapshot_iter_10.caffemodel").exists()
    assert f"used {150 - tested} faces of other people" in shown
    groups = re.findall(r"(?m)^Group \d: (.*)", shown)
    vectors = ", ".join(groups).split(", ")
    assert len(groups) == 2
    assert len(set(vectors)) == len(vectors)
    assert set(vectors) <= {"face-4", "face-4 mirrored", "upper-2", "upper-2 mirrored"}
    results = json.loads((tmp_path / "result.json").read_text())["results"]
    assert [row["scorer"] for row in results] == ["joint-bayesian"] * 3
    assert results[-1]["fusion"] == "2 groups, by SVM"
    assert min(row["accuracy"] for row in results) > 0.7
    assert_refused(run("--max-iter", 11, check=False), "--force")
    if any_caffe is engine:
        run("--max-iter", 10, "--patches", 1, "--json", "result.json", "--force")
        assert first.stat().st_mtime_ns == written
        as_version_1(tmp_path / "out", faces)
        os.utime(tmp_path / "out/face-4/solver.prototxt", (0, 0))  # The data is newer than the net.
        assert_refused(run("--max-iter", 10, "--patches", 1, check=False), "before the data")
        run("--max-iter", 2, "--patches", 1, "--force")
        assert (tmp_path / "out.kept1/face-4" / first.name).stat().st_mtime_ns == written


def test_more_patches_begin_with_the_same_ones():
    assert choose_patches(2) == ["face-4", "upper-2"]
    assert choose_patches(200)[:20] == choose_patches(20)
    assert len(set(choose_patches(200))) == 200
    assert choose_patches(["eyes", "face-4", "eyes"]) == ["eyes", "face-4"]
    with pytest.raises(InputError, match="the grid has 200 patches, not 201"):
        choose_patches(201)
    with pytest.raises(InputError, match="'ears'"):
        choose_patches(["ears"])
