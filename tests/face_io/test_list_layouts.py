"""Lists and tables as other projects write them, and as ours do."""

import os

import pytest

from face_io.datasets import open_listing
from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import images_and_listing, write_list
from face_io.lists.listing import listing_of
from face_io.text.landmarks import Hints
from face_io.text.lines import is_title
from face_io.text.tables import open_table, path_cell, write_rows

PATHS = ["50 Cent/1.jpg", "b/2.PNG", "50 Cent/3.jpg"]


def read(tmp_path, text):
    (tmp_path / "list").write_text(text)
    return open_listing(tmp_path / "list")


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("", "{path} {label}"),
        ("3\n", "{path} {label}"),
        ("", "{label}\t{path}"),
        ("", "{index}\t{label}.000000\t{path}"),
        ("index,label,path\n", "{index},{label},{path}"),
        ("", "{index},{label},{path}"),
        ("", "1\t{path}\t{label}"),
        ("", "0\t{path}\t{label}\t1\t2\t30\t40" + "\t1.5" * 10),
        ("", "{path} {name}"),
        ("", '"{path}","{name}, Jr."'),
        ("Our faces\npath;label\n", "{path};{name}"),
        (",image_path,name\n", "{index},{path},{name}"),
    ],
)
def test_layouts(tmp_path, top, line):
    people = [(7, "Ann Lee"), (12, "Bo"), (7, "ann lee")]
    lines = [
        line.format(index=index, path=path, label=label, name=name)
        for index, (path, (label, name)) in enumerate(zip(PATHS, people))
    ]
    listing = read(tmp_path, top + "\n".join(lines))
    assert listing.paths == PATHS
    assert listing.labels[0] == listing.labels[2] != listing.labels[1]
    assert listing.numbers == ([7, 12] if "{label}" in line and "index" not in top else None)


def test_absolute_paths_need_no_labels(tmp_path):
    assert read(tmp_path, "/sets/n01/1.jpg\n/sets/n02/1.jpg\n").names == ["n01", "n02"]


@pytest.mark.parametrize("header", [",path", "id,path", "index,path"])
def test_row_numbers_are_no_labels(tmp_path, header):
    listing = read(tmp_path, f"{header}\n0,a/1.jpg\n1,a/2.jpg\n2,b/1.jpg\n")
    assert (listing.names, listing.labels.tolist()) == (["a", "b"], [0, 0, 1])


def test_celebas_attributes(tmp_path):
    text = "2\nBald Male \n000001.jpg -1  1\n000002.jpg  1 -1\n"
    (tmp_path / "t").write_text(text)
    table = LabelTable(tmp_path / "t")
    assert (table.paths, table.cells("Male")) == (["000001.jpg", "000002.jpg"], ["1", "-1"])
    with pytest.raises(InputError, match="has 2 rows, but starts with the count 3"):
        read(tmp_path, "3" + text[1:])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a/1.jpg=0\na/2.jpg 0\n", "line 1: .* put # before it"),
        ("0001jpg 4\n0002.jpg 4\n", "line 1"),
        ("path label\na/1.jpg|0\na/2.jpg 0\n", "line 2"),
        ("a/1.jpg O\na/2.jpg 0\n", "line 1 has the name 'O'"),
        ("a/1.jpg a/2.jpg 1\n", "line 1: .* not a path and one"),
        ("./a/1.jpg ./a/2.jpg 1\n", "line 1: .* not a path and one"),
        ("a/1.jpg Ann 3\n", "line 1: .* not a path and one"),
        ("5\ta/1.jpg\t3\n", "line 1: .* numbers on both sides"),
        ("4\na/1.jpg 0\n", "has 1 rows, but starts with the count 4"),
        ("1 a/1.jpg\n2 a/2.jpg\n3 b/1.jpg\n", "the numbers before the paths count the lines"),
        ("path person pose\n1.jpg Ann left\n", "line 1: part a table's columns"),
        ("1.jpg,a\npath,person\n2.jpg,b\n", "line 1: a row above the header"),
        ("path,person\n1.jpg;a\n2.jpg,b\n", "line 2: path is '1.jpg;a'"),
        ("path,person\n1.jpg,a\n2.jpg,b\nTotal,2\n", "line 4: path is 'Total'"),
        ('path,person\n1.jpg,"a\n2.jpg,b\n', "line 2: a quote is not closed"),
        ("path,person,Person\n1.jpg,a,b\n", "two columns called 'person'"),
    ],
)
def test_faulty_rows_are_errors_wherever_they_are(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_total_below_landmarks_is_no_image(tmp_path):
    def paths_in(*names):
        rows = [f"{name},1,2,3,4\n" for name in names]
        (tmp_path / "t").write_text("path,box_x,box_y,box_width,box_height\n" + "".join(rows))
        return list(Hints(tmp_path / "t").rows)

    with pytest.raises(InputError, match="line 4: path is 'Total', which is not an image's"):
        paths_in("1.jpg", "2.jpg", "Total")
    assert paths_in("1.jpg", "2.jpg", "./Total") == ["1.jpg", "2.jpg", "Total"]
    assert paths_in("1.jpg", "bare", "2.jpg") == ["1.jpg", "bare", "2.jpg"]
    assert paths_in("one", "two") == ["one", "two"]


def test_what_a_title_is():
    titles = ["Faces of the study", "image_id x_1 y_1", "Exported 03/04/2024 10:00", "My set 2024"]
    assert all(map(is_title, titles))
    assert not any(map(is_title, ["Ann_Lee 2", "a/1", "1.JPG", "Ann_0001", "300", "Ann 2001"]))


ODD_NAMES = [
    *(os.fsdecode(b"Zo\xeb"), '"Big" Al', " gap", "#1", "=2+2", "'=3", "-x", "12 Bar", "10,000"),
    *("a.jpg b", ",c", "tab\there", "\ufeffmark", "lost\ufffd", "two\u2028lines"),
]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_what_we_write_reads_back(tmp_path, name):
    paths = [f"{name}/1.JPG", f"{name}/2.jpg", f"{name}/no_ending", "zed/no_ending", "bare"]
    people = [name, name, name, "zed", "zed"]
    write_list(tmp_path / "list", listing_of(tmp_path, paths, people))
    assert open_listing(tmp_path / "list").people_by_path() == dict(zip(paths, people))
    with open_table(tmp_path / "table") as file:
        write_rows(file, [["path", "person"], *([path_cell(path), name] for path in paths[:3])])
    table = LabelTable(tmp_path / "table")
    assert (table.paths, table.cells("person")) == (paths[:3], [name.strip()] * 3)


@pytest.mark.parametrize("name", ["a\nb", "a\rb", "a\\b"])
def test_names_that_no_list_can_hold_are_refused(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "1.jpg").touch()
    with pytest.raises(InputError, match="Rename it"):
        list_folder(tmp_path)
    with pytest.raises(InputError, match="Rename it"):
        write_list(tmp_path / "list", listing_of(tmp_path, [f"{name}/1.jpg"], ["a"]))


def test_a_table_gives_its_people_to_the_tools_that_keep_them(tmp_path):
    (tmp_path / "t").write_text("path,age,subject\n1.jpg,30,a\n2.jpg,30,?\n3.jpg,30,b\n")
    paths, passed_over, listing = images_and_listing(tmp_path, tmp_path / "t")
    assert (paths, passed_over, listing.names) == (["1.jpg", "3.jpg"], 1, ["a", "b"])
