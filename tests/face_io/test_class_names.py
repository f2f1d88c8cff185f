"""Slips in a column of labels never become classes."""

import shutil

import pytest

from face_io.errors import InputError
from face_io.labels.slips import find_slip
from facecaffe.training.tailoring import Request, write_recipe


@pytest.mark.parametrize(
    ("counts", "slip"),
    [
        ({"male": 3, "female": 2, "femal": 1}, ("femal", "female")),
        ({"neutral": 5, "nuetral": 4}, ("nuetral", "neutral")),
        ({"happy": 9, "sad": 9, "hapoy": 1}, ("hapoy", "happy")),
        ({"male": 5, "m": 4, "female": 5}, ("m", "male")),
        ({"woman": 1, "female": 5, "male": 5}, ("woman", "female")),
        ({"far_left": 5, "far left": 4}, ("far left", "far_left")),
        ({"male": 90, "female": 1}, None),
        ({"right": 9, "bright": 8, "night": 7, "sad": 9, "mad": 1}, None),
        ({"left15": 9, "left30": 1, "type_a": 9, "type_b": 1, "15": 9, "-15": 1, "1": 1}, None),
    ],
)
def test_slips(counts, slip):
    assert find_slip(counts) == slip


def gender(faces, tmp_path, trained, validated):
    """One image of each person. The first people train, and the last validate."""
    people = sorted(faces.glob("synthetic*"))
    for name, cells, own in [("train", trained, people), ("val", validated, people[6:])]:
        paths = [min(person.iterdir()).relative_to(faces) for person in own]
        rows = [f"{path},{cell}" for path, cell in zip(paths, cells)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["path,gender", *rows]))
    sets = {"data": tmp_path / "train.csv", "val": tmp_path / "val.csv", "root": faces}
    return write_recipe(Request("gender", out=tmp_path / "out", net="small", **sets))


def test_classes_are_shown_with_their_counts(faces, tmp_path):
    recipe = gender(faces, tmp_path, ["Male", "male", "female", "NA"], ["FEMALE", "female"])
    tallies = [(one.data.name, one.counts, one.unlabelled) for one in recipe.class_tallies]
    assert tallies == [
        ("train.csv", {"female": 1, "male": 2}, 1),
        ("val.csv", {"female": 2, "male": 0}, 0),
    ]


@pytest.mark.parametrize(
    ("trained", "validated", "message"),
    [
        (["male", "female"], ["male", "F"], r"val\.csv, line 3: gender is 'f', .* female, male"),
        (["male", "female", "female", "femle"], ["male"], r"train\.csv, line 5: gender is 'femle'"),
        (["0", "1", "1", "#REF!"], ["0"], r"train\.csv, line 5: .* most of its values are numbers"),
    ],
)
def test_no_extra_class_is_made(faces, tmp_path, trained, validated, message):
    with pytest.raises(InputError, match=message):
        gender(faces, tmp_path, trained, validated)


def test_folders_of_classes_must_agree_too(faces, tmp_path):
    images = sorted(faces.glob("*/*.png"))[::6]
    for folder, image in zip(["train/female", "train/male", "val/F", "val/male"], images):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(image, tmp_path / folder)
    request = Request("gender", tmp_path / "train", tmp_path / "out", "small", tmp_path / "val")
    with pytest.raises(InputError, match="val has the gender F, but"):
        write_recipe(request)
