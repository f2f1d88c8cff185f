import csv
import json
import re

import numpy as np
import pytest

import facecaffe
from data_prep.synthetic import POSE_NAMES
from face_eval.protocols.cfp import read_cfp
from face_eval.protocols.ijba_files import Templates
from face_eval.protocols.multi_pie import multi_pie_protocol
from face_io.errors import InputError
from face_io.features import Features, write_features
from face_io.text.landmarks import Hints
from tests.support.checks import assert_refused


def oracle_and_random(folder, paths, people):
    labels = np.unique(people, return_inverse=True)[1]
    random = np.random.default_rng(0).normal(size=(len(paths), 16))
    for name, features in [("oracle", np.eye(labels.max() + 1)[labels]), ("random", random)]:
        write_features(folder / name, [Features(paths, np.float32(features), None)], {}, False)


def run(one_caffe, folder, tool, *flags):
    report = one_caffe.tool(tool, *flags, "--json", "out", "--force", cwd=folder).stdout
    return report, json.loads((folder / "out").read_text())


def test_cfp(engine, real_data, tmp_path):
    protocols = read_cfp(real_data / "cfp")
    for name, second_view in [("FF", "frontal"), ("FP", "profile")]:
        pairs = protocols[name]
        assert np.bincount(2 * pairs.folds + pairs.same).tolist() == [350] * 20
        assert {pairs.images[n].split("/")[1] for n in pairs.members[:, 1]} == {second_view}
        assert np.array_equal(np.equal(*pairs.people[pairs.members.T]), pairs.same)

    paths = [
        str(path.relative_to(real_data / "cfp"))
        for path in real_data.glob("cfp/Data/Images/*/*/*.jpg")
    ]
    oracle_and_random(tmp_path, paths, [path.split("/")[2] for path in paths])
    flags = [
        "--protocol",
        real_data / "cfp/Protocol",
        "--features",
        "oracle",
        "random",
        "--pca",
        "none",
    ]
    _, results = run(engine, tmp_path, "cfp_eval", *flags)
    assert list(results) == ["FF", "FP"]
    for oracle, random in (one["results"] for one in results.values()):
        assert [oracle[key] for key in ("accuracy", "auc", "eer")] == pytest.approx([1, 1, 0])
        assert [random[key] for key in ("accuracy", "auc", "eer")] == pytest.approx(
            [0.5] * 3, abs=0.025
        )


def test_ijba(any_caffe, real_data, tmp_path):
    sightings = set()
    for file in real_data.glob("ijba/*/*/*.csv"):
        with open(file) as table:
            sightings |= {
                (row["SUBJECT_ID"], row["FILE"]) for row in csv.DictReader(table) if "FILE" in row
            }
    oracle_and_random(
        tmp_path,
        ["/".join(one) for one in sorted(sightings)],
        [one[0] for one in sorted(sightings)],
    )
    outputs = {
        name: run(
            any_caffe, tmp_path, "ijba_eval", "--protocol", real_data / "ijba", "--features", name
        )[1]
        for name in ["oracle", "random"]
    }
    verification, search = (split["counts"] for split in outputs["oracle"]["splits"])
    assert verification == {"templates": 1970, "comparisons": 11_787, "genuine": 1803}
    assert (search["gallery"], search["probes"]) == (112, 1803)
    oracle, random = (
        {one["figure"]: one["mean"] for one in output["results"]} for output in outputs.values()
    )
    assert list(oracle.values()) == [1, 1, 1, 1, 0, 0]
    assert list(random) == [
        "tar_at_far_0.01",
        "tar_at_far_0.001",
        "rank1",
        "rank5",
        "fnir_at_fpir_0.1",
        "fnir_at_fpir_0.01",
    ]
    assert list(random.values()) == pytest.approx([0.01, 0.001, 1 / 112, 5 / 112, 1, 1], abs=0.025)


HEADER = "TEMPLATE_ID,SUBJECT_ID,FILE,MEDIA_ID,FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT\n"


def test_a_video_counts_as_much_as_a_photo(tmp_path):
    rows = ["1,7,a.jpg,1", *(f"1,7,frame/{n}.jpg,2" for n in range(3))]
    (tmp_path / "t.csv").write_text(HEADER + "\n".join(rows))
    features = np.array([[5, 0], [0, 1], [0, 1], [0, 1]])
    (vector,) = Templates.read(tmp_path / "t.csv").pool(features).vectors
    assert vector == pytest.approx([3 / 2**0.5] * 2)  # The photo is 5 long, and the video 1.


def test_two_subjects_in_one_image_need_a_feature_each(engine, tmp_path):
    (tmp_path / "t.csv").write_text(HEADER + "1,7,img/a.jpg,1,0,0,9,9\n2,8,img/a.jpg,1,20,0,9,9\n")
    with pytest.raises(InputError, match=r"7/img/a\.jpg, 8/img/a\.jpg"):
        Templates.read(tmp_path / "t.csv").locate(["img/a.jpg"], "f")
    (tmp_path / "img").mkdir()
    (tmp_path / "img/a.jpg").write_text("pixels")
    engine.tool("import_faces", "ijb-a", ".", "t.csv", "--out", "out", cwd=tmp_path)
    assert (tmp_path / "out-images/8/img/a.jpg").read_text() == "pixels"
    assert Hints(tmp_path / "out/faces.csv").get("8/img/a.jpg").box.tolist() == [20, 0, 9, 9]


def test_multi_pie_by_pose(any_caffe, tmp_path):
    shots = [
        (subject, camera, light)
        for subject in (200, 201, 202)
        for camera in ("051", "050", "140", "110")
        for light in (3, 7)
    ]
    paths = [f"s/{subject}_01_01_{camera}_{light:02}.png" for subject, camera, light in shots]
    # In profile, everyone looks like subject 201.
    features = np.float32(
        [np.eye(3)[1 if camera == "110" else subject - 200] for subject, camera, _ in shots]
    )
    write_features(tmp_path / "f", [Features(paths, features, None)], {}, False)
    _, result = run(any_caffe, tmp_path, "gallery_eval", "--features", "f", "--multi-pie")
    groups = [(one["group"], one["probes"], one["rank1"]) for one in result["groups"]]
    assert groups == [("all", 14, 12 / 14), ("0", 2, 1), ("±15", 8, 1), ("±90", 4, 0.5)]
    assert (result["gallery_images"], result["unused_images"], result["cmc"][1]) == (2, 8, 1)


def test_any_gallery_by_any_label(engine, faces, tmp_path):
    paths = sorted(str(path.relative_to(faces)) for path in faces.glob("*/*"))
    oracle_and_random(tmp_path, paths, np.arange(72) // 6)
    (tmp_path / "gallery").write_text("\n".join(paths[:60:3]))
    flags = ["gallery_eval", "--features", "oracle", "--gallery", "gallery"]
    _, result = run(engine, tmp_path, *flags, "--labels", faces / "labels.csv", "--by", "pose")
    assert (result["rank1"], result["gallery_people"], result["probes_without_mate"]) == (1, 10, 12)
    assert [one["group"] for one in result["groups"]] == ["all", *sorted(POSE_NAMES)]
    assert sum(one["probes"] for one in result["groups"][1:]) == 40
    assert_refused(
        engine.tool(*flags, "--probes", "gallery", cwd=tmp_path, check=False), "in the gallery too"
    )


def at_angle(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


@pytest.fixture
def small_ijba(tmp_path):
    """Two splits whose figures can be worked out by hand. Returns the features, by name.

    Subjects 1 and 2 are enrolled. The probe at 60 degrees lies nearer the wrong one, and one of
    the ten strangers lies nearer subject 1 than its probe at 20 degrees does.
    """
    faces = [(1, 0), (2, 90), (1, 5), (1, 20), (1, 60), (2, 92), (3, -10), (4, -15)]
    faces += [(subject, 200) for subject in range(5, 13)]
    lines = [f"{n},{subject},{n}.jpg,{n}\n" for n, (subject, _) in enumerate(faces)]
    # The true pairs are 5 and 60 degrees apart, and the others 10, 15 and then 90.
    comparisons = "0,2\n0,4\n0,6\n0,7\n" + "0,1\n" * 98
    for split, probes in [(1, lines[2:]), (2, lines[2:4] + lines[5:])]:
        (tmp_path / f"search_gallery_{split}.csv").write_text(HEADER + "".join(lines[:2]))
        (tmp_path / f"search_probe_{split}.csv").write_text(HEADER + "".join(probes))
    (tmp_path / "verify_metadata_1.csv").write_text(HEADER + "".join(lines))
    (tmp_path / "verify_comparisons_1.csv").write_text(comparisons)
    return {f"{subject}/{n}.jpg": at_angle(angle) for n, (subject, angle) in enumerate(faces)}


def test_ijba_by_hand(engine, small_ijba, tmp_path, monkeypatch):
    read = []
    read_templates = Templates.read
    monkeypatch.setattr(Templates, "read", lambda file: read.append(file) or read_templates(file))
    scores = facecaffe.ijba_eval(tmp_path, features=small_ijba)
    assert len(read) == len(set(read)) == 5
    assert {row["figure"]: row["mean"] for row in scores.rows()} == {
        "tar_at_far_0.01": 0.5,
        "tar_at_far_0.001": None,
        "rank1": (3 / 4 + 1) / 2,
        "rank5": 1,
        "fnir_at_fpir_0.1": pytest.approx((2 / 4 + 1 / 3) / 2),
        "fnir_at_fpir_0.01": None,
    }
    assert (scores.tar, scores.rank1) == (0.5, 0.875)

    stored = Features(list(small_ijba), np.float32(list(small_ijba.values())), None)
    write_features(tmp_path / "f", [stored], {}, False)
    report, content = run(engine, tmp_path, "ijba_eval", "--protocol", ".", "--features", "f")
    assert content["results"] == scores.rows()
    assert "1:N, split 2: 2 gallery, 13 probes, 3 mated" in report
    assert re.search(r"rank-1 +87\.50 +17\.68\n", report)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("verify_comparisons_1.csv", "0,99\n", "must name templates of .* but has 99"),
        ("verify_comparisons_1.csv", "0,1\n", "never compares two templates of one subject"),
        ("search_probe_2.csv", HEADER + "6,3,6.jpg,6\n", "no probe of split 2 shows a subject"),
        ("copy/search_gallery_2.csv", "", "split 2 would count twice"),
    ],
)
def test_a_faulty_ijba_protocol(small_ijba, tmp_path, file, text, message):
    (tmp_path / "copy").mkdir()
    (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=message):
        facecaffe.ijba_eval(tmp_path, features=small_ijba)


def test_a_search_fails_if_the_mate_is_outranked_however_well_it_scores(small_ijba, tmp_path):
    with open(tmp_path / "search_gallery_1.csv", "a") as gallery:
        gallery.write("99,99,99.jpg,99\n")
    features = {**small_ijba, "99/99.jpg": at_angle(93)}
    _, first_search, _ = facecaffe.ijba_eval(tmp_path, features=features).splits
    assert first_search.rates["fnir_at_fpir_0.1"] == 3 / 4


def test_multi_pie_enrols_the_earliest_session():
    paths = [f"{subject}_0{session}_01_051_07.png" for subject in (201, 202) for session in (3, 2)]
    assert multi_pie_protocol(paths, "here").gallery.tolist() == [1, 3]
