"""Input that could be read as other people or classes than were meant."""

import json

import h5py
import numpy as np
import pytest

import facecaffe
from data_prep.lists.excluding import find_excluded
from face_eval.protocols.gallery import from_lists
from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.features import Features, read_features
from face_io.labels.tasks import find_task
from face_io.lists.label_table import LabelTable
from face_io.people import folder_people, named_people
from face_io.pixels.images import encode_image
from facecaffe.training.tailoring import Request, write_recipe

NAMES = [f"{first}_{last}" for first in ("Aa", "Bb", "Cc", "Dd", "Ee") for last in ("One", "Two")]


def written(tmp_path, *lines, name="file"):
    (tmp_path / name).write_text("\n".join(lines), "utf-8")
    return tmp_path / name


def test_many_batches_are_not_people_but_many_people_may_have_folders():
    tops = ["crops", "extra", "hard", "easy", "more"]
    for paths in (
        [f"{tops[n // 2]}/{name}/1.jpg" for n, name in enumerate(NAMES)],
        [f"{name[0]}/{name.lower()}/1.jpg" for name in NAMES],
    ):
        with pytest.raises(InputError, match="the first folder should name the person"):
            folder_people(paths, "set")
    paths = [f"{name}/{event}/1.jpg" for name in tops for event in ("Summer Trip", "New Year")]
    assert sorted(set(folder_people(paths, "set"))) == sorted(tops)


def test_a_column_keeps_names_apart_that_differ_by_more_than_case():
    cells = ["Hà", "Hạ", "Li Na", "Lina", "1-1", "1_1", "1.1", "11"]
    assert named_people(cells, ["x.jpg"] * len(cells)) == cells
    assert len(set(named_people(["Hà", "HA\u0300"], ["x.jpg"] * 2))) == 1


@pytest.mark.parametrize(
    "line",
    [
        "Aa\tb/1.jpg",
        "Aa Aa/1.jpg",
        "Aa,Aa/1.jpg",
        "0\tNaN\ta/1.jpg",
        "a/1.jpg Aa_One val",
        "a/1.jpg # ok",
    ],
)
def test_a_neighbouring_cell_is_not_taken_into_a_path_or_name(tmp_path, line):
    with pytest.raises(InputError, match="line 1"):
        open_listing(written(tmp_path, line))


def test_numbers_that_divide_the_folders_may_be_the_people(tmp_path):
    rows = [f"shard{'ab'[n // 6]}x/{n}.jpg,{n // 2}" for n in range(12)]
    with pytest.raises(InputError, match="either the folders or the column code"):
        open_listing(written(tmp_path, "path,code", *rows))
    assert len(open_listing(written(tmp_path, "path,pid", *rows)).names) == 6


@pytest.mark.parametrize(
    "text",
    [json.dumps(["Aa One", "Zoë Two"]), "Aa One\nZoë Two (actor)", "* Aa One\n2) Zoë Two # x"],
)
def test_decorated_names_are_excluded(tmp_path, text):
    people = ["Aa_One", "Bb_One", "Zoë_Two"]
    assert find_excluded(people, written(tmp_path, text), {}).labels == [0, 2]


@pytest.mark.parametrize(
    "text", ["017\n019", "path,person\na.jpg,017\nb.jpg,019", "10\t1\n017/1.jpg\t019/2.jpg\t0"]
)
def test_short_numbers_are_excluded_where_they_are_people(tmp_path, text):
    people = ["1", "10", "017", "019"]
    assert find_excluded(people, written(tmp_path, text), {}).labels == [2, 3]


def test_a_gallery_is_not_scored_by_classes_or_by_sessions(tmp_path):
    paths = [f"{name}/{n}.jpg" for name in NAMES for n in (1, 2)]
    stored = Features(paths, np.ones((20, 2)), None)
    rows = [f"{path},{n % 4 // 2}" for n, path in enumerate(paths)]
    table = written(tmp_path, "path,label", *rows, name="table")
    with pytest.raises(InputError, match="2 values for 10 folders"):
        from_lists(stored, written(tmp_path, *paths[::2]), None, table, None)
    gallery = written(tmp_path, *(f"{path} {n}" for n, path in enumerate(paths[:6])))
    with pytest.raises(InputError, match="disagree with the folders"):
        from_lists(stored, gallery, None, None, None)


def test_another_scripts_people_follow_the_cell_rules(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["paths"] = [f"{n}.jpg" for n in range(4)]
        file["people"] = ["Aa_One", "aa one", "Bb", "nan"]
        file["features"] = np.ones((4, 2))
    stored = read_features(tmp_path / "f.h5")
    assert stored.take(np.arange(3)).people() == ["Aa_One", "Aa_One", "Bb"]
    with pytest.raises(InputError, match=r"no person for 3\.jpg"):
        stored.people()


def classes_of(tmp_path, cells):
    rows = [f"{n}.jpg,{cell}" for n, cell in enumerate(cells)]
    return find_task([LabelTable(written(tmp_path, "path,kind", *rows))], "kind", None).classes


@pytest.mark.parametrize("odd", [["fem"], ["W"], ["male?"], ["0", "1"] * 20])
def test_a_stray_class_is_refused(tmp_path, odd):
    with pytest.raises(InputError, match="line 62"):
        classes_of(tmp_path, ["male", "female"] * 30 + odd)


@pytest.mark.parametrize("names", [("boy", "girl", "man", "woman"), ("1", "2", "3", "4+")])
def test_sound_classes_pass(tmp_path, names):
    assert classes_of(tmp_path, names * 10) == names


@pytest.mark.parametrize("side", [112, 250])
def test_resizing_does_not_make_photos_fit_for_patches(tmp_path, side):
    for number in range(3):
        (tmp_path / f"in/p{number}").mkdir(parents=True)
        image = np.full((side, side, 3), number, np.uint8)
        (tmp_path / f"in/p{number}/1.png").write_bytes(encode_image(image, True))
    facecaffe.build_lmdb(tmp_path / "in", tmp_path / "db", resize=(112, 96))
    with pytest.raises(InputError, match=f"{side}x{side}"):
        write_recipe(Request("center", tmp_path / "db", tmp_path / "out", "small", patch="eyes"))
