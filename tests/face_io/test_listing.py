import pytest

from face_io.errors import InputError
from face_io.lists.folders import list_folder
from face_io.lists.list_files import read_list

CLEAN = "Zoë B/b 1.jpg 10\na/1.JPG 9\n"


def read(tmp_path, content):
    file = tmp_path / "list.txt"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    listing = read_list(file, tmp_path)
    return listing.paths, listing.labels.tolist(), listing.names


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace("/", "\\"),
        "./Zoë B/b 1.jpg\t10\n./a/1.JPG   9",
        'My faces 2024\npath,label\n"Zoë B/b 1.jpg",10\n,\na/1.JPG,"9"\n',
        "label,path\n10,Zoë B/b 1.jpg\n9 a/1.JPG\n",
        "Zoë B/b 1.jpg 1.0e+01\na/1.JPG 9.0e+00\n",
        "# A comment.\nZoë B/b 1.jpg;10.0;\na/1.JPG;9;\n",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == (["Zoë B/b 1.jpg", "a/1.JPG"], [1, 0], ["9", "10"])


def test_without_labels_the_folder_is_the_person(tmp_path):
    assert read(tmp_path, "b/x/1.jpg\r\na/2.jpg\r\n") == (
        ["b/x/1.jpg", "a/2.jpg"],
        [1, 0],
        ["a", "b"],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.jpg cat\nb.jpg 1\n", "line 2: .* but line 1 has the name 'cat'"),
        ("a.jpg 1\nb.jpg 1 2\n", "line 2: .* one whole-number label"),
        ("a.jpg 1\nb.jpg 1.5\n", "line 2: .* one whole-number label"),
        ("a.jpg 1\nb/b.jpg\n", "line 2: give a label on every line or on none"),
        ("a.jpg,1\nTotal,1\n", "line 2: 'Total,1' is not a path"),
        ("a.jpg -1\n", "line 1: the label -1 is negative"),
        ("a.jpg\n", "line 1: 'a.jpg' needs a label"),
        ("\n", "lists no images"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        (CLEAN.encode("cp1252"), "line 1: not UTF-8"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_folder_tree(tmp_path):
    for name in ["b/video/1.PNG", "a/1.jpg", "a/._1.jpg", "a/notes.txt", "loose.jpg", "empty/x.db"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    listing = list_folder(tmp_path)
    assert (listing.paths, listing.names) == (["a/1.jpg", "b/video/1.PNG"], ["a", "b"])
    assert listing.passed_over == 3
