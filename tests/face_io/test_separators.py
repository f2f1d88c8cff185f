"""Every reader takes the same separators."""

import pytest

from face_eval.verification.pair_lines import parse_line
from face_io.datasets import open_listing
from face_io.text.landmarks import Hints


@pytest.mark.parametrize("separator", [",", ", ", ";", "; ", "\t", " "])
def test_lists_landmarks_and_pairs_take_each_separator(tmp_path, separator):
    def file_of(*rows):
        (tmp_path / "file").write_text("".join(separator.join(row) + "\n" for row in rows))
        return tmp_path / "file"

    assert open_listing(file_of(["a/1.jpg", "7"], ["b/1.jpg", "9"])).numbers == [7, 9]
    hints = Hints(file_of(["a/1.jpg", "1.5", "2", "30", "40"]))
    assert hints.get("a/1.jpg").box.tolist() == [1.5, 2, 30, 40]
    assert parse_line(separator.join(["a/1.jpg", "b/1.jpg", "0"])) == ("a/1.jpg", "b/1.jpg", False)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("header", ["", "path|box_x|box_y|box_width|box_height\n"])
def test_a_comma_is_a_decimal_point_beside_another_separator(tmp_path, header, separator):
    (tmp_path / "file").write_text(f"{header}a/1.jpg|1,5|2,25|30|40\n".replace("|", separator))
    assert Hints(tmp_path / "file").get("a/1.jpg").box.tolist() == [1.5, 2.25, 30, 40]
