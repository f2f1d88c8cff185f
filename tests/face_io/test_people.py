"""Who is who, by folders and by a table's column."""

import numpy as np
import pytest

import facecaffe
from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.lists.label_table import LabelTable
from face_io.people import find_people, folder_people, people_of, person_key
from facecaffe.recognition.galleries.naming import first_folders

SIX = [f"P{number}" for number in range(6)]


def paths_in(*patterns, people=SIX):
    return [pattern.format(person) for pattern in patterns for person in people]


@pytest.mark.parametrize(
    ("patterns", "people"),
    [
        (["{}/1.jpg", "{}/2.jpg"], SIX),
        (["{}/a/1.jpg", "{}/b/1.jpg", "{}/c/1.jpg", "{}/d/1.jpg"], SIX),
        (["{}/video1/1.jpg", "{}/video2/1.jpg", "{}/video3/1.jpg"], SIX[:2]),
        (["{}/frontal/01.jpg", "{}/profile/01.jpg"], ["001", "002"]),
        (["{}/1.jpg"], ["female", "male"]),
        (["{}/1.jpg"], ["Ann", "ann", "Val", "test"]),
        (["lfw/{}/1.jpg"], SIX),
        (["/srv/sets/train/{}/clip/1.jpg"], SIX),
        (["../sets/{}/1.jpg"], ["Ann", "Anna"]),
        (["D:/sets/{}/1.jpg"], SIX),
    ],
)
def test_the_folder_that_names_the_person(patterns, people):
    assert people_of(paths_in(*patterns, people=people), "set") == people * len(patterns)


@pytest.mark.parametrize(
    "paths",
    [
        [*paths_in("train/{}/1.jpg", "val/{}/2.jpg"), "train/sample.png", "logo.png"],
        [*paths_in("Training/{}/1.jpg"), *paths_in("test/{}.jpg")],
        paths_in("train/{}/1.jpg", "test/{}/1.jpg", people=["female", "male"]),
        [*paths_in("stills/{}/1.jpg", "frames/{}/1.jpg"), "stills/sample.png"],
        [*paths_in("{}/1.jpg"), *paths_in("train/{}/1.jpg")],
        [f"part{part}/P{part}{n}/1.jpg" for part in range(8) for n in range(2)],
        [f"{letter}/{letter}{n}/1.jpg" for letter in "ABCDEFGH" for n in range(60)],
        [*paths_in("{}/1.jpg"), *(f"others/Q{n}/1.jpg" for n in range(60))],
    ],
)
def test_batches_are_never_people(paths):
    with pytest.raises(InputError, match="set: the first folder should name the person"):
        folder_people(paths, "set")


@pytest.mark.parametrize(
    "patterns",
    [["{}.jpg"], ["images/{}.jpg"], ["train/{}.jpg", "test/{}.jpg"], ["Ann/video1/{}.jpg"]],
)
def test_paths_that_tell_nobody_apart(patterns):
    with pytest.raises(InputError, match="does not tell people apart"):
        people_of(paths_in(*patterns), "set")


def test_a_stray_image_is_nobodys():
    paths = ["lfw/sample.jpg", *paths_in("lfw/{}/1.jpg")]
    assert folder_people(paths, "set") == ["", *SIX]
    with pytest.raises(InputError, match=r"1 images are in no person's folder: lfw/sample\.jpg"):
        people_of(paths, "set")


def test_a_gallery_may_hold_one_person_and_named_photos(tmp_path):
    paths = ["Ann/home/1.jpg", "Ann/work/1.jpg", "Bo.jpg"]
    assert first_folders(paths, tmp_path) == ["Ann", "Ann", ""]
    with pytest.raises(InputError, match="staff may hold several"):
        first_folders(paths_in("staff/{}/1.jpg"), tmp_path)
    with pytest.raises(InputError, match="photos may hold several"):
        first_folders(["photos/Ann.jpg", "photos/Bo.jpg"], tmp_path)


def test_spellings_of_a_name():
    assert person_key("Zoë_O'Neil-Day") == person_key("zoe oneil day")
    assert person_key("12.0") == person_key("12") != person_key("120")
    assert person_key("1-12") != person_key("11-2")
    assert find_people(["ann", "Ann", "BO", "Cy"], ["Ann", "Bo", "ann"]) == [2, 0, 1, -1]


def table_of(tmp_path, header, rows):
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    return LabelTable(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("cells", "people"),
    [
        (["Ann Lee", "ANN  LEE", "ann_lee", "Bo"], ["Ann Lee", "Ann Lee", "Ann Lee", "Bo"]),
        (["7.0", "7", "007", "7.000e+00", "70"], ["7", "7", "7", "7", "70"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["", "NA", "NaN", "null", "?", "-1", "-1.0", "0"], [""] * 7 + ["0"]),
        (["1", "1.000", "1.200"], ["1", "1.000", "1.200"]),
        (["Nan", "Na", "'=Bo"], ["Nan", "Na", "=Bo"]),
    ],
)
def test_a_person_column_follows_the_cell_rules(tmp_path, cells, people):
    rows = [f"all/{number}.jpg,{cell}" for number, cell in enumerate(cells)]
    assert table_of(tmp_path, "File Name,Subject ID", rows).people() == people


def test_cells_that_name_two_folders_are_two_people(tmp_path):
    rows = ["li/1.jpg,li", "Li/1.jpg,Li", "li/2.jpg,LI"]
    assert table_of(tmp_path, "path,person", rows).people() == ["li", "Li", "li"]


def test_rows_without_a_person_are_counted(tmp_path):
    table = table_of(tmp_path, "path,identity", ["1.jpg,a", "2.jpg,NA", "3.jpg,b", "4.jpg,"])
    listing = open_listing(table.file)
    assert listing.people_by_path() == {"1.jpg": "a", "3.jpg": "b"}
    assert table.listed().paths == listing.paths
    assert "2 rows without a person" in " ".join(facecaffe.make_list([table.file]).notes)


@pytest.mark.parametrize(
    ("header", "rows", "column"),
    [
        ("path,name", ["1.jpg,a", "2.jpg,b"], "name"),
        ("path,name,age", ["1.jpg,1,30", "2.jpg,2,30"], None),
        ("id,path,label", ["1,1.jpg,5", "2,2.jpg,5"], "label"),
        ("path,name,label", ["1.jpg,a,0", "2.jpg,a,0", "3.jpg,b,1"], "name"),
        ("path,name,person", ["1.jpg,a,0", "2.jpg,a,1"], "person"),
        ("path,age", ["1.jpg,30", "2.jpg,30", "3.jpg,41"], None),
    ],
)
def test_which_column_is_the_person(tmp_path, header, rows, column):
    assert table_of(tmp_path, header, rows).person_column == column


def test_tables_that_leave_it_open_are_refused(tmp_path):
    table = table_of(tmp_path, "path,name,label", ["1.jpg,a,0", "2.jpg,b,0", "3.jpg,c,1"])
    with pytest.raises(InputError, match="name and label group the images differently"):
        table.people()
    table = table_of(tmp_path, "path,gender", ["all/1.jpg,0", "all/2.jpg,1"])
    with pytest.raises(InputError, match="does not tell people apart"):
        facecaffe.make_list([table.file])


def test_labels_are_named_after_folders_only_if_those_agree(tmp_path):
    (tmp_path / "people").write_text("train/Ann/1.jpg 4\nval/Bo/1.jpg 9\nval/Ann/2.jpg 4\n")
    assert open_listing(tmp_path / "people").people() == ["Ann", "Bo"]
    (tmp_path / "classes").write_text("Ann/1.jpg 0\nBo/1.jpg 1\nCy/1.jpg 1\nDi/1.jpg 0\n")
    listing = open_listing(tmp_path / "classes")
    assert listing.people() == ["0", "1"]
    assert np.array_equal(listing.labels, [0, 1, 1, 0])
