"""The small files of CFP, IJB-A, MegaFace and Kaggle's contest: read right, or refused by line."""

import json

import numpy as np
import pytest

import facecaffe
from face_eval.megaface import lists
from face_eval.protocols.cfp import read_cfp
from face_eval.protocols.ijba_files import Templates, read_comparisons
from face_io.errors import InputError
from face_io.features import Features, write_features
from face_io.labels.points import Points
from facecaffe.recognition.prediction.kaggle import submission_rows


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.fixture
def cfp(tmp_path):
    for view, name in (("F", "frontal"), ("P", "profile")):
        lines = [f"{n + 1} ../Data/Images/00{n // 2}/{name}/0{n % 2}.jpg\n" for n in range(4)]
        write(tmp_path / f"Pair_list_{view}.txt", "number path\n" + "".join(lines))
        for fold in ("2", "10"):
            write(tmp_path / f"Split/F{view}/{fold}/same.txt", '1,2\n"3";"4"\n')
            write(tmp_path / f"Split/F{view}/{fold}/diff.txt", "1,3\n2,4\n")
    return tmp_path


def test_cfp_with_titles_and_quotes(cfp):
    pairs = read_cfp(cfp)["FP"]
    assert pairs.same.tolist() == [True, True, False, False] * 2
    assert [pairs.images[n] for n in pairs.members[1]] == [
        "001/frontal/00.jpg",
        "001/profile/01.jpg",
    ]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("Split/FF/2/same.txt", "1\n3,4\n", "line 1: '1' is not a number and"),
        ("Split/FF/2/same.txt", "1,2,1\n3,4\n", "line 1: '2,1' is not an image's number"),
        ("Split/FP/2/same.txt", "1,2\n3,9\n", "line 2: Pair_list_P.txt has no image 9"),
        ("Split/FF/10/diff.txt", "1,3\n", "has 1 pairs, and others have 2"),
        ("Pair_list_F.txt", "1 a/1.jpg\n1 a/2.jpg\n", "line 2: an earlier line has the number 1"),
    ],
)
def test_a_faulty_cfp_file(cfp, file, text, message):
    write(cfp / file, text)
    with pytest.raises(InputError, match=message):
        read_cfp(cfp)


def test_ijba_comparisons(tmp_path):
    file = write(tmp_path / "c.csv", "ENROLL_ID,VERIFY_ID\n5.0,6\n")
    assert read_comparisons(file).tolist() == [["5", "6"]]
    for row in ("5", "5,x", "5,6,1"):
        with pytest.raises(InputError, match="line 1: "):
            read_comparisons(write(file, f"{row}\n5,6\n"))


def test_ijba_never_takes_another_subjects_face(tmp_path):
    header = "TEMPLATE_ID,SUBJECT_ID,FILE,MEDIA_ID\n"
    file = write(tmp_path / "t.csv", header + "1,7,img/a.jpg,1\n2,8,img/b.jpg,2\n")
    with pytest.raises(InputError, match=r"lacks 1 of the 2 images .*: 8/img/b\.jpg"):
        Templates.read(file).locate(["7/img/a.jpg", "9/img/b.jpg"], "here")
    with pytest.raises(InputError, match="line 3: template 1 shows subject 8 here, but 7"):
        Templates.read(write(file, header + "1,7,img/a.jpg,1\n1,8,img/b.jpg,2\n"))


PROBES = ["A B/A B_1.png", "A B/A B_2", "C Jr./C Jr._3.jpg", "D, E/D, E_4.jpg"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("file name\nA_B_1.jpg\nA_B_2\n", [0, 1]),
        ('3,"C_Jr._3.png"\n', [2]),
        ("D,_E_4.png\n", [3]),
        ("0\tA B/A B_2.png\t0.3\n", [1]),
    ],
)
def test_a_noise_list(tmp_path, text, found):
    noisy = lists.noisy(write(tmp_path / "noise", text), PROBES, depth=1)
    assert np.flatnonzero(noisy).tolist() == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2@N0/3_0.jpg\n", "names none of these images"),
        ("# nothing\n", "names no images"),
        ("7\nA_B_1.jpg\n", "line 1: '7' is not one image's path"),
        ("A_B_1.jpg\nA_B_2.jpg\tC_Jr._3.jpg\n", "line 2: "),
    ],
)
def test_a_noise_list_that_would_not_clean(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        lists.noisy(write(tmp_path / "noise", text), PROBES, depth=1)


def test_a_probes_id_follows_the_rule_for_names(tmp_path):
    content = {"path": ["1.jpg", "2.jpg", "3.jpg"], "id": ["A B", " A\xa0B", 7]}
    file = write(tmp_path / "list.json", json.dumps(content))
    assert lists.read_list(file)[1] == ["A B", "A B", "7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"path": "a/1.jpg"}, "with a list of paths"),
        ({"path": ["a/1.jpg", "a/2.jpg"], "id": "ab"}, 'an "id" for each'),
        ({"path": ["a/1.jpg", "a/1.jpg"], "id": ["a", "a"]}, "lists the probe a/1.jpg twice"),
    ],
)
def test_a_faulty_devkit_list(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        lists.read_list(write(tmp_path / "list.json", json.dumps(content)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1\n", "line 2: FeatureName is empty"),
        ("1,1,nose_x\n1,1,nose_y\n", "line 3: an earlier line has the RowId 1"),
        ("", "has no rows"),
    ],
)
def test_a_faulty_kaggle_lookup_table(tmp_path, rows, message):
    file = write(tmp_path / "lookup.csv", "RowId,ImageId,FeatureName\n" + rows)
    with pytest.raises(InputError, match=message):
        submission_rows(file, ["1"], Points(("nose",)), np.ones((1, 1, 2)), np.array([[9, 9]]))


def test_cfp_is_scored_from_its_folder(engine, cfp):
    """Both views of a person agree, but for the profiles of the second, which look like nobody."""
    paths = [
        f"00{p}/{view}/0{n}.jpg" for view in ("frontal", "profile") for p in "01" for n in "01"
    ]
    vectors = np.eye(3, dtype=np.float32)[[0, 0, 1, 1, 0, 0, 2, 2]]
    write_features(cfp / "f.h5", [Features(paths, vectors, None)], {}, False)
    scores = facecaffe.cfp_eval(cfp, features=cfp / "f.h5")
    assert (scores.frontal_accuracy, scores.ff.fold_count) == (1, 2)
    shown = engine.tool("cfp_eval", "--protocol", ".", "--features", "f.h5", cwd=cfp).stdout
    assert shown.count("EER (%)") == 2
    assert "\n\nSplit/FP: 8 pairs in 2 folds\n" in shown
