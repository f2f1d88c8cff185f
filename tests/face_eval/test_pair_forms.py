"""Pairs files in the forms that other projects write, and with the faults that people make."""

import numpy as np
import pytest

from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import read_pairs
from face_io.errors import InputError
from face_io.lists.lookup import locate


def read(tmp_path, lines):
    (tmp_path / "pairs").write_text("\n".join(lines) + "\n")
    return read_pairs(tmp_path / "pairs")


def people_in(order):
    """Two people for each pair, who are one where `order` is true."""
    return [(f"P{n}x", f"P{n}x" if same else f"Q{n}x") for n, same in enumerate(order)]


def path_lines(order, form="{0}/1.jpg {1}/2.jpg {2}", labels=(0, 1)):
    return [form.format(a, b, labels[a == b]) for a, b in people_in(order)]


LFW = np.arange(6000) % 600 < 300
SORTED = np.arange(40) < 20


@pytest.mark.parametrize(
    "heading", [[], ["name,imagenum1,imagenum2,"], ["6000"], ["3000"], ["0,1,2,3"], ["View 2"]]
)
def test_lfws_order_gets_lfws_folds_under_any_heading(tmp_path, heading):
    lines = [f"{a},1,2," if a == b else f"{a},1,{b},2" for a, b in people_in(LFW)]
    pairs = read(tmp_path, heading + lines)
    assert np.array_equal(pairs.folds, np.arange(6000) // 600)
    assert not pairs.dealt


@pytest.mark.parametrize("marks", [[1] * 20, [n // 2 + 1 for n in range(20)]])
def test_two_lines_a_pair(tmp_path, marks):
    lines = []
    for (a, b), mark in zip(people_in(SORTED), marks + [0] * 20):
        lines += [f"{a}_B_0001.jpg {mark}", f"{b}_B_0002.jpg {mark}"]
    pairs = read(tmp_path, lines)
    assert np.array_equal(pairs.same, SORTED)
    assert np.array_equal(pairs.folds, np.arange(40) % 20 // 2)
    assert pairs.names == [f"{name}_B" for pair in people_in(SORTED) for name in pair]
    assert pairs.outsiders(["p0x b/9.jpg", "Q25x_B_0009.jpg", "R_0001.jpg"], None) == ["R_0001.jpg"]
    with pytest.raises(InputError, match=r"line 79: P39x_B_0001\.jpg has no partner"):
        read(tmp_path, lines[:-1])
    with pytest.raises(InputError, match="Is a line missing"):
        read(tmp_path, lines[1:])


def test_a_list_of_images_is_no_pairs_file(tmp_path):
    with pytest.raises(InputError, match="is a list of images"):
        read(tmp_path, [f"p{n // 4}/{n}.jpg {n // 4}" for n in range(40)])


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        ("{2} {0}/1.jpg {1}/2.jpg", (0, 1)),
        ("{0}/1.jpg,{1}/2.jpg,{2}", (-1, "+1")),
        ("{0}/1.jpg;{1}/2.jpg;{2}", ("FALSE", "TRUE")),
        ("{0}\\1.jpg\t{1}\\2.jpg\t{2}", ("No", "Yes")),
    ],
)
def test_labels_in_other_spellings(tmp_path, form, labels):
    pairs = read(tmp_path, ["first,second,label", *path_lines(SORTED, form, labels)])
    assert np.array_equal(pairs.same, SORTED)
    assert [pairs.images[one] for one in pairs.members[-1]] == ["P39x/1.jpg", "Q39x/2.jpg"]


def test_reversed_labels_are_refused(tmp_path):
    with pytest.raises(InputError, match="are reversed"):
        read(tmp_path, path_lines(SORTED, labels=(1, 0)))


@pytest.mark.parametrize(
    "row", ["A/1.jpg A/2.jpg", "A/1.jpg A/2.jpg 2", "A/1.jpg 1", "Ann 1", "Ann,1,,2", "Ann 1 two"]
)
@pytest.mark.parametrize("above", [[], ["a,b,same"]])
def test_a_faulty_first_row_is_no_title(tmp_path, above, row):
    with pytest.raises(InputError, match=f"line {len(above) + 1}: "):
        read(tmp_path, [*above, row, *path_lines(SORTED)])


@pytest.mark.parametrize(("heading", "order"), [(["10 2"], SORTED), ([], np.arange(40) % 2 == 0)])
def test_every_fold_gets_both_kinds(tmp_path, heading, order):
    pairs = read(tmp_path, heading + path_lines(order))
    assert np.bincount(pairs.folds, pairs.same).tolist() == [2] * 10
    assert np.bincount(pairs.folds).tolist() == [4] * 10


@pytest.mark.parametrize(
    "form",
    [
        "train/{0}/1.jpg test/{1}/2.jpg {2}",
        "/data/set/{0}/clip/1.jpg /data/set/{1}/clip/2.jpg {2}",
        "stills/{0}/1.jpg videos/2015/{1}/2.jpg {2}",
        "images/{0}_1.jpg images/{1}_2.jpg {2}",
    ],
)
def test_the_labels_show_which_part_of_a_path_is_the_person(tmp_path, form):
    pairs = read(tmp_path, path_lines(SORTED, form))
    assert pairs.names == [name for pair in people_in(SORTED) for name in pair]


def test_numbered_files_name_nobody(tmp_path):
    lines = [f"img/{n}.jpg img/{n + 1}.jpg {n % 3 < 2:d}" for n in range(11)]
    pairs = read(tmp_path, lines)
    assert pairs.names is None
    assert pairs.people.tolist() == [n // 3 for n in range(12)]
    listed = {"img/0.jpg": "A", "img/50.jpg": "A", "img/51.jpg": "B"}
    assert pairs.outsiders(list(listed), listed) == ["img/51.jpg"]


@pytest.mark.parametrize(
    "name",
    ['"Tiny" T/', " lead/", "a\tb/", "#1/", "=x/", ",;/", "7 /", "x.jpg y/", "Jos\udce9/", ""],
)
@pytest.mark.parametrize("ending", [".jpg", ""])
def test_odd_names_read_back(tmp_path, name, ending):
    paths = [f"{name}{n}{ending}" for n in range(4)] + [f"b/{n}.jpg" for n in range(4)]
    labels = np.repeat([0, 1], 4)
    write_random_pairs(tmp_path / "pairs", paths, labels, per_kind=50, seed=1)
    pairs = read_pairs(tmp_path / "pairs")
    assert sorted(pairs.images) == sorted(paths)
    first, second = labels[pairs.locate(paths, "")][pairs.members.T]
    assert np.array_equal(first == second, pairs.same)


@pytest.mark.parametrize("name", ["a\nb/{}.jpg", "a\\b/{}.jpg", "a/{} "])
def test_names_that_would_not_read_back_are_refused(tmp_path, name):
    paths = [name.format(n) for n in range(8)]
    with pytest.raises(InputError, match="Rename"):
        write_random_pairs(tmp_path / "pairs", paths, np.repeat([0, 1], 4), per_kind=50, seed=1)


def test_one_file_does_not_stand_in_for_two():
    assert locate(["a/1.png", "a/1.png"], ["a/1.jpg"], "here", "pairs").tolist() == [0, 0]
    with pytest.raises(InputError, match=r"names both a/1\.jpg and a/1\.png, but here has only"):
        locate(["a/1.jpg", "a/1.png"], ["a/1.jpg"], "here", "pairs")
