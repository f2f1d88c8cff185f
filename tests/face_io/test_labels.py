import numpy as np
import pytest

import facecaffe
from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.labels.points import Points, find_mirror, point_columns
from face_io.labels.tasks import Task, find_task
from face_io.lists.label_table import LabelTable, is_label_table
from facecaffe.training.recipes.published import KAGGLE_POINTS
from facecaffe.training.tailoring.tasks import parse_pose_groups


def table_of(tmp_path, column, cells):
    rows = "".join(f"p/{number}.jpg;{cell}\n" for number, cell in enumerate(cells))
    (tmp_path / "t.csv").write_text(f"path;{column}\n{rows}")
    return LabelTable(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("column", "cells", "rule", "bins", "mirrored"),
    [
        ("pose", ["Left", "up", "far_right", ""], None, (), ["right", "up", "far_left", None]),
        ("light", ["bright", "upright", "NA"], None, (), ["bright", "upright", None]),
        ("yaw", ["-15", "0", "+030", "15,0"], None, (), ["15", "0", "-30", "-15"]),
        ("elevation", ["-15", "15"], None, (), ["-15", "15"]),
        ("pose", ["0", "1", "2", "-1"], None, (), [None] * 4),
        ("pose", ["0", "1", "10", "-1"], "reverse", (), ["10", "1", "0", None]),
        ("smile", ["-1", "1"], None, (), ["-1", "1"]),
        ("light", ["1", "2", "7"], "1:7", (), ["7", "2", "1"]),
        (
            "yaw",
            ["-31", "-30", "30", "99.5", ""],
            None,
            (-30, 30),
            ["above 30", "-30 to 30", "-30 to 30", "below -30", None],
        ),
    ],
)
def test_what_a_flip_does_to_each_kind_of_label(tmp_path, column, cells, rule, bins, mirrored):
    table = table_of(tmp_path, column, cells)
    task = find_task([table], column, rule, bins)
    once = task.mirrored(task.labels(table))
    assert [task.classes[n] if n >= 0 else None for n in once] == mirrored
    assert np.array_equal(task.mirrored(once), np.where(once >= 0, task.labels(table), -1))


def test_labels_that_would_go_wrong_are_refused(tmp_path):
    table = table_of(tmp_path, "yaw", range(-150, 150))
    for arguments, message in [
        (("yaw", None), "300 values.*--bins"),
        (("yaw", None, (-10, 30)), "changes sign"),
        (("pitch", None), "no column 'pitch'"),
        (("yaw", "a:b", (-5, 5)), "pairs A:B"),
    ]:
        with pytest.raises(InputError, match=message):
            find_task([table], *arguments)
    with pytest.raises(InputError, match=r"line 2: yaw is '-150'"):
        Task("yaw", ("0", "1")).labels(table)
    with pytest.raises(InputError, match="leads back"):
        Task("pose", ("a", "b", "c"), (1, 2, 0))


def test_rows_find_their_images(tmp_path):
    table = table_of(tmp_path, "pose", "abc")
    assert table.rows_of(["x/p/2.png", "p/9.jpg", "p/0.jpg"], "db").tolist() == [2, -1, 0]
    with pytest.raises(InputError, match="names no image of db"):
        table.rows_of(["q/0.jpg"], "db")
    with open(table.file, "a") as file:
        file.write("p/0.jpg;z\n")
    with pytest.raises(InputError, match=r"line 5: p/0\.jpg has other labels on line 2"):
        LabelTable(table.file).rows_of(["p/0.jpg"], "db")
    assert is_label_table(table.file)
    assert not is_label_table(table_of(tmp_path, "label", "12").file)


@pytest.mark.parametrize(
    ("classes", "given", "groups"),
    [
        (["left", "right", "straight", "up"], [], [[0], [1], [2, 3]]),
        (range(13), [], [[0, 1, 2, 3], [4, 5, 6, 7, 8], [9, 10, 11, 12]]),
        ([-90, -45, -30, 0, 30, 45], [], [[0, 1], [2, 3, 4], [5]]),
        (["frontal", "profile"], [], [[0], [1]]),
        ("abc", ["c,A", "b"], [[0, 2], [1]]),
    ],
)
def test_pose_groups(classes, given, groups):
    assert (
        list(map(list, parse_pose_groups(Task("pose", tuple(map(str, classes))), given))) == groups
    )


def test_kaggles_points_have_the_tutorials_swaps_and_specialists():
    mirror = find_mirror(KAGGLE_POINTS, np.zeros((1, 15, 2)))
    swaps = [(2 * a, 2 * b) for a, b in enumerate(mirror) if a < b]
    assert swaps == [(0, 2), (4, 8), (6, 10), (12, 16), (14, 18), (22, 24)]
    groups = Points(KAGGLE_POINTS, mirror).groups()
    assert sorted(2 * len(names) for names in groups.values()) == [2, 2, 4, 6, 8, 8]


def test_numbered_points_find_their_partners_by_symmetry():
    columns = point_columns(["x1", "y1", "x2", "y2", "p3x", "p3y", "box_x", "box_y", "index"])
    assert list(columns) == ["p1", "p2", "p3"]
    shape = np.array([[[-0.4, -0.3], [0.01, 0.2], [0.42, -0.3]]])
    assert find_mirror(list(columns), shape) == (2, 1, 0)
    assert find_mirror(list(columns), shape + np.array([0.3, 0])) == ()


def test_one_name_without_a_side_sends_all_to_the_mean_shape():
    names, shape = (
        ["lefteye", "righteye", "mouth_l", "mouth_r"],
        [[-4, -3], [4, -3], [-3, 4], [3, 4]],
    )
    assert find_mirror(names, np.array([shape]) / 10) == (1, 0, 3, 2)


@pytest.mark.parametrize("header", ["image,identity", "filename,celebrity"])
def test_a_list_with_any_header_keeps_its_labels(tmp_path, header):
    (tmp_path / "list").write_text(f"{header}\n1.jpg,28\n2.jpg,5\n3.jpg,28\n")
    assert open_listing(tmp_path / "list").people_by_path() == {
        "1.jpg": "28",
        "2.jpg": "5",
        "3.jpg": "28",
    }


def test_a_table_that_names_nobody_splits_by_image_only(tmp_path):
    (tmp_path / "t").write_text("path,gender\n" + "".join(f"{n}.jpg,male\n" for n in range(10)))
    files = [tmp_path / name for name in "tab"]
    with pytest.raises(InputError, match="does not tell people apart"):
        facecaffe.split_list(*files, by="person")
    assert facecaffe.split_list(*files, val_fraction=0.2).val.images == 2
