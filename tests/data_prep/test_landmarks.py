import numpy as np
import pytest

from data_prep.alignment.given import read_hints
from face_io.errors import InputError
from face_io.text.landmarks import POINT_COLUMNS, Hints

VALUES = [105.5, 110, 148, 112, 121, 139, 106, 155, 144, 156]
TEXT = list(map(str, VALUES))


def write(tmp_path, text):
    (tmp_path / "marks").write_bytes(text.encode())
    return tmp_path / "marks"


@pytest.mark.parametrize(
    "text",
    [
        "\t".join(["A B/é 1.jpg", *TEXT]),
        "\ufeff1\r\nlefteye_x lefteye_y\r\n\r\n" + "  ".join(["A B\\é 1.jpg", *TEXT]) + " \r\n",
        ",".join(['"./A B/é 1.jpg"', *TEXT, "\n"]),
        ";".join(["A B/é 1.jpg", *TEXT]).replace("5.5", "5,5"),
        "Title\n"
        + ";".join([*POINT_COLUMNS[::-1], "x", "Path"])
        + "\n;;\n"
        + ";".join([*TEXT[::-1], "7", "A B/é 1.jpg"]),
    ],
)
def test_landmarks_as_people_save_them(tmp_path, text):
    hint = Hints(write(tmp_path, text)).get("A B/é 1.jpg")
    assert hint.points().ravel().tolist() == VALUES
    assert hint.box is None


def test_three_points_or_a_box(tmp_path):
    hints = Hints(write(tmp_path, "a.jpg 1 2 3 4 5 6\nb.jpg 1 2 3 4\n"))
    assert (hints.get("a.jpg").points(), hints.get("a.jpg").points(3).shape) == (None, (3, 2))
    assert hints.get("b.jpg").box.tolist() == [1, 2, 3, 4]


def line(order, name="a.jpg"):
    return " ".join([name, *np.array(TEXT)[order]]) + "\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line(range(9)), "line 1: .* is not an image's path and 10 numbers"),
        ("path,eye1_x\na.jpg,left\n", "line 2: eye1_x is 'left', not a number"),
        (line(range(10)) + line(range(6)), "line 2: a.jpg has other numbers"),
        (line(range(10), "root/a.jpg"), "names none of the images"),
        (line([0, 2, 4, 6, 8, 1, 3, 5, 7, 9]), "seem to be five x values and then five y"),
        (line([2, 3, 0, 1, 4, 5, 8, 9, 6, 7]), "seem to be mirrored"),
        (line([1, 0, 3, 2, 5, 4, 7, 6, 9, 8]), "seem to be mirrored"),
    ],
)
def test_landmarks_that_would_ruin_the_faces_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_hints(write(tmp_path, text), tmp_path, ["a.jpg"])
