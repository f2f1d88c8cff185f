import numpy as np
import pytest

from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import read_pairs
from face_io.errors import InputError

FOLD = "Ann_B\t1\t2\nZoë\t1\t13\nAnn_B\t1\tZoë\t1\nZoë\t13\tAnn_B\t2\n"
CLEAN = "3\t2\n" + FOLD * 3


def read(tmp_path, text):
    (tmp_path / "pairs.txt").write_bytes(text.encode())
    return read_pairs(tmp_path / "pairs.txt")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "  ").replace("\n", " \n\n"),
        "My pairs\nname,n,other,m\n" + CLEAN.replace("\t", ",").replace("\n", ",\n"),
        CLEAN.replace("\t", ";").replace("Zoë", '"Zoë"'),
    ],
)
def test_lfws_format_as_people_save_it(tmp_path, text):
    pairs = read(tmp_path, text)
    assert pairs.images == ["Ann_B/Ann_B_0001", "Ann_B/Ann_B_0002", "Zoë/Zoë_0001", "Zoë/Zoë_0013"]
    assert pairs.members.tolist() == [[0, 1], [2, 3], [0, 2], [3, 1]] * 3
    assert pairs.same.tolist() == [True, True, False, False] * 3
    assert pairs.folds.tolist() == [0] * 4 + [1] * 4 + [2] * 4


@pytest.mark.parametrize("header", ["6\n", "1 6\n", ""])
def test_one_fold_is_cut_into_ten(tmp_path, header):
    assert read(tmp_path, header + FOLD * 3).folds.tolist() == [*range(10), 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("3\t2", "10\t300"), "has 12 pairs, but its header promises 6,000"),
        (CLEAN + "Ann_B\t1\n", r"line 14: 'Ann_B\\t1' is not"),
        ("Ann_B 1 2\n" * 12, "needs both kinds"),
        ("", "needs both kinds"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_images_are_found_whatever_their_ending_and_named_when_missing(tmp_path):
    pairs = read(tmp_path, CLEAN)
    zoe = "Zoe\u0308"  # As macOS spells it.
    paths = [
        f"{zoe}/{zoe}_0013.png",
        "Zoë/Zoë_0001.JPG",
        "./Ann_B/Ann_B_0002.jpg",
        "Ann_B/Ann_B_0001.jpg",
    ]
    assert pairs.locate(paths, "here").tolist() == [3, 2, 1, 0]
    with pytest.raises(InputError, match=r"here lacks 1 of the 4 images .*: Ann_B/Ann_B_0001\.jpg"):
        pairs.locate(paths[:3], "here")
    with pytest.raises(InputError, match="several images for Ann_B/Ann_B_0001"):
        pairs.locate([*paths, "Ann_B/Ann_B_0001.png"], "here")


def test_random_pairs_read_back_with_the_right_answers(tmp_path):
    labels = np.repeat([0, 1, 2], [4, 3, 1])
    paths = [f"p {label}/a, {index}.jpg" for index, label in enumerate(labels)]
    write_random_pairs(tmp_path / "pairs.txt", paths, labels, per_kind=100, seed=0)
    pairs = read_pairs(tmp_path / "pairs.txt")
    first, second = labels[pairs.locate(paths, "")][pairs.members.T]
    assert np.array_equal(first == second, pairs.same)
    assert len(np.unique(pairs.members, axis=0)) == 2 * pairs.same.sum() == 18


def test_the_official_files(real_data):
    pairs = read_pairs(real_data / "lfw/pairs.txt")
    assert len(pairs.images) == 7701
    assert np.array_equal(pairs.folds, np.arange(6000) // 600)
    assert np.array_equal(pairs.same, np.arange(6000) % 600 < 300)


def test_make_pairs_gives_folds_that_share_nobody(any_caffe, tmp_path):
    lines = [f"p{person}/{n}.jpg" for person in range(80) for n in range(1 + 3 * (person < 60))]
    (tmp_path / "list").write_text("\n".join(lines))
    any_caffe.tool("make_pairs", tmp_path / "list", tmp_path / "pairs", "--count", 200)
    pairs = read_pairs(tmp_path / "pairs")
    people = pairs.people[pairs.members]
    assert np.array_equal(people[:, 0] == people[:, 1], pairs.same)
    assert np.bincount(pairs.folds, pairs.same).tolist() == [20] * 10
    assert sum(len(np.unique(people[pairs.folds == fold])) for fold in range(10)) == len(
        np.unique(people)
    )
