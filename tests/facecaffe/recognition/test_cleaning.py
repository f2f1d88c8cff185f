"""clean_faces as a whole: its inputs, its three files, and overruling."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

import facecaffe
from data_prep.synthetic import write_faces
from face_eval.cleaning.copies import duplicates
from face_io.features import Features, read_features, write_features
from face_io.lists.list_files import read_list
from face_io.lists.listing import listing_of
from face_io.pixels.images import read_image, resize
from face_io.pixels.opencv import cv2
from face_io.placing.jitter import Jitter
from facecaffe.recognition.cleaning import page
from facecaffe.recognition.cleaning.overruling import read_overruled
from facecaffe.recognition.cleaning.pictures import Picture, correlation
from tests.support.tiny_model import write_model

ODD = "=<b>&Zoë"  # A name that a spreadsheet would run, and a browser would obey.
FOUND = {
    ("wrong label", "001/moved.png", "002"),
    ("shared picture", "004/shared.png", "003"),
    ("duplicate", "005/again.png", "005"),
    ("two names", ODD, "006"),
    ("in a test set", "007", "Ann"),
    ("unreadable", "008/broken.png", None),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Drawn pictures with made-up features. The people are 000 to 039, with one fault of a kind."""
    folder = tmp_path_factory.mktemp("cleaning")
    write_faces(folder / "drawn", people=124, images_each=1)
    drawn = sorted(folder.glob("drawn/*/*.png"))
    random = np.random.default_rng(0)
    centres = random.normal(size=(41, 128))
    vectors = {}

    def add(path, person):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        drawn.pop().rename(folder / path)
        vectors[path] = 3 + centres[person] + 0.6 * random.normal(size=128)

    for person in range(40):
        for number in range(3):
            add(f"faces/{person:03}/{number}.png", person)
    add("faces/001/moved.png", 2)
    add(f"faces/{ODD}/0.png", 6)
    add("test/Ann/0.png", 7)
    add("test/Bo/0.png", 40)
    for original, copy in ("003/0", "004/shared"), ("005/0", "005/again"):
        shutil.copy(folder / f"faces/{original}.png", folder / f"faces/{copy}.png")
        vectors[f"faces/{copy}.png"] = vectors[f"faces/{original}.png"] + 0.1 * centres[40]
    (folder / "faces/008/broken.png").write_text("no image")
    for name in "faces", "test":
        own = {
            path.partition("/")[2]: row for path, row in vectors.items() if path.startswith(name)
        }
        features = Features(list(own), np.array(list(own.values())), None)
        write_features(folder / f"{name}.h5", [features], {}, force=False)
    return folder


@pytest.fixture
def clean(project, tmp_path):
    def run(source=project / "faces", out="clean.txt", **options):
        usual = {"features": project / "faces.h5", "test": project / "test.h5"}
        return facecaffe.clean_faces(source, tmp_path / out, **{**usual, **options})

    return run


def found(cleaned):
    def subject(one):
        return one.person if one.kind in ("two names", "in a test set") else one.path

    return {(one.kind, subject(one), one.other_person) for one in cleaned.findings}


def people_in(cleaned):
    return read_list(cleaned.path, cleaned.root).people_by_path()


def test_each_fault_is_mended_and_counted_and_nothing_is_deleted(project, clean, tmp_path):
    before = sorted(project.rglob("*"))
    cleaned = clean()
    assert found(cleaned) == FOUND
    assert sorted(project.rglob("*")) == before
    left_out = [numbers["images left out"] for numbers in cleaned.counts.values()]
    assert left_out == [1, 0, 1, 1, 0, 3, 1]
    assert (cleaned.images_read, cleaned.images, cleaned.people) == (125, 118, 39)
    assert people_in(cleaned)[f"{ODD}/0.png"] == "006"

    built = facecaffe.build_lmdb(cleaned.root, tmp_path / "db", list=cleaned, resize=(14, 12))
    assert built.images == 118
    assert built.names == [f"{person:03}" for person in range(40) if person != 7]
    assert {line.split()[-1] for line in cleaned.path.read_text().splitlines()} == set(
        map(str, range(39))
    )


def test_the_page_and_the_table_keep_names_as_text(project, clean, monkeypatch):
    cleaned = clean(test_root=project / "test")
    html = cleaned.page.read_text()
    assert "<b>&Zo" not in html
    assert "=&lt;b&gt;&amp;Zoë" in html
    assert "Looks like 002" in html
    assert "cannot be read" not in html
    assert html.count("<article>") == 5
    rows = list(csv.DictReader(cleaned.table.open()))
    assert [(row["path"], row["person"]) for row in rows if row["kind"] == "two names"] == [
        (f"./{ODD}/0.png", f"'{ODD}")
    ]

    monkeypatch.setattr(page, "MOST_CARDS", 2)
    html = clean(out="strict.txt", wrong_below=0.95).page.read_text()
    assert html.count("<article>") <= 2 * 6
    assert "are shown" in html


def test_options_say_what_is_mended(clean):
    people = people_in(clean(skip=["duplicates", "names"], relabel=True))
    assert people["001/moved.png"] == "002"
    assert people[f"{ODD}/0.png"] == ODD
    assert "005/again.png" in people


def test_no_overruling_is_lost_or_guessed(clean, tmp_path):
    (tmp_path / "a.txt").write_text("001/moved.png\n")
    (tmp_path / "b.txt").write_text("007\n002/0.png\n")
    both = clean(overrule=[tmp_path / "a.txt", tmp_path / "b.txt"])
    assert sum(numbers["overruled"] for numbers in both.counts.values()) == 2
    assert any("no such finding now: 002/0.png" in note for note in both.notes)
    for mark, message in [("FALSCH", "line 2: `overrule` is 'FALSCH'"), ("", "overrules nothing")]:
        (tmp_path / "t.csv").write_text(f"kind,path,overrule\nwrong label,001/moved.png,{mark}\n")
        with pytest.raises(facecaffe.InputError, match=message):
            clean(out="again.txt", overrule=tmp_path / "t.csv")


def test_a_name_may_look_like_a_comment(tmp_path):
    listing = listing_of(tmp_path, ["#1 fan/a.png", "Ann/a.png"], ["#1 fan", "Ann"])
    (tmp_path / "keep.txt").write_text("# Ann\n#1 fan\n#1 fan/a.png\n")
    overruled = read_overruled([tmp_path / "keep.txt"], listing)
    assert ([listing.names[one] for one in overruled.names], overruled.paths) == (
        ["#1 fan"],
        {"#1 fan/a.png"},
    )


def test_of_two_copies_the_larger_is_kept():
    areas = [100, 400, 400]
    faults = duplicates(np.zeros(3, int), {0: {1: 0.97, 2: 0.98}}, areas.__getitem__)
    assert {fault.row: fault.other for fault in faults} == {0: 1, 2: 1}


def test_findings_are_overruled_by_lines_or_by_marks_in_the_table(clean, tmp_path):
    (tmp_path / "keep.txt").write_text(f"# Checked\n001\\moved.png\n007\n{ODD}\n")
    by_lines = clean(overrule=tmp_path / "keep.txt")
    people = people_in(by_lines)
    assert [people[path] for path in ("001/moved.png", "007/0.png", f"{ODD}/0.png")] == [
        *("001", "007", ODD)
    ]
    assert [numbers["overruled"] for numbers in by_lines.counts.values()] == [1, 0, 0, 0, 1, 1, 0]

    # The marks carry over, even through a spreadsheet that takes names for numbers.
    by_lines.table.write_text(by_lines.table.read_text().replace(",007,", ",7,"))
    assert people_in(clean(out="again.txt", overrule=by_lines.table)) == people
    with pytest.raises(facecaffe.InputError, match="also reads it"):
        clean(overrule=by_lines.table, force=True)
    with pytest.raises(facecaffe.OutputExists, match="changed since"):
        clean(force=True)

    (tmp_path / "keep.txt").write_text("007\n001/mvoed.png\n")
    with pytest.raises(facecaffe.InputError, match=r"keep.txt, line 2: '001/mvoed.png' is neither"):
        clean(out="third.txt", overrule=tmp_path / "keep.txt")


@pytest.mark.parametrize("column", ["subject", "label"])
def test_a_table_keeps_its_other_columns(project, clean, tmp_path, column):
    paths = read_features(project / "faces.h5").paths
    lines = [f"./{path};{path.partition('/')[0]};{row},5" for row, path in enumerate(paths)]
    table = tmp_path / "labels.csv"
    table.write_text("\n".join([f"file;{column};age", "x/0.png;;1", *lines]))
    cleaned = clean(table, "clean.csv", root=project / "faces")
    rows = {row["file"]: row for row in csv.DictReader(cleaned.path.open())}
    assert len(rows) == 118
    assert rows[f"./{ODD}/0.png"]["age"] == "121,5"
    assert "1 files or rows passed over" in cleaned.notes[0]
    made = facecaffe.make_list(cleaned.path, root=cleaned.root)
    assert made.images_per_person[made.names.index("006")] == 4


def test_without_the_pictures_only_equal_features_are_copies(project, clean):
    cleaned = clean(project / "faces.h5", features=None)
    assert cleaned.counts["duplicate"]["found"] == 0
    assert "If they are elsewhere, give `root`" in cleaned.notes[-1]
    assert "001/moved.png cannot be read" in cleaned.page.read_text()
    with_root = clean(project / "faces.h5", "other.txt", features=None, root=project / "faces")
    assert found(with_root) == {one for one in FOUND if one[0] != "unreadable"}


def test_what_cannot_be_cleaned_is_refused(project, clean, small_lmdbs, tmp_path):
    stored = read_features(project / "test.h5")
    narrow = replace(stored, features=stored.features[:, :8])
    write_features(tmp_path / "narrow.h5", [narrow], {}, force=False)
    for name in "ab":
        write_features(tmp_path / f"{name}.h5", [stored], {"blob": name}, force=False)
    for options, message in [
        ({"source": small_lmdbs[0]}, "is a built set"),
        ({"source": project / "faces.h5"}, "a feature file already"),
        ({"features": project / "test.h5"}, "lacks 125 of the 125 images"),
        ({"test": tmp_path / "narrow.h5"}, "have 8 dimensions"),
        ({"features": tmp_path / "a.h5", "test": tmp_path / "b.h5"}, "differ in their blob"),
        ({"test": project / "faces.h5"}, "no image is left"),
        ({"test_root": [project, project]}, "one for each"),
        ({"wrong_below": 30}, "is a cosine"),
    ]:
        with pytest.raises(facecaffe.InputError, match=message):
            clean(**options)
    assert not list(tmp_path.glob("clean*"))


def test_the_command_runs_a_model_on_stock_caffe(stock, faces, tmp_path):
    deploy, weights = write_model(tmp_path / "model")
    person = shutil.copytree(faces, tmp_path / "faces") / "synthetic0003"
    original = read_image(person / "synthetic0003_0001.png")
    cv2.imwrite(str(person / "z.jpg"), original[:, ::-1])
    (person / "empty.png").touch()
    flags = ["--model", deploy, "--weights", weights, "--runtime", "pycaffe"]
    shown = stock.tool("clean_faces", "faces", "clean.txt", *flags, cwd=tmp_path).stdout
    lines = [line.split() for line in shown.splitlines()]
    assert shown.startswith("Read 74 images of 12 people")
    assert ["unreadable", "1", "0", "1"] in lines
    assert ["duplicate", "1", "0", "1"] in lines
    assert "thresholds from only 12 people are rough" in shown


def test_copies_are_told_from_other_photos_of_a_person(real_data):
    random = np.random.default_rng(0)
    folder = real_data / "lfw/aligned/Tony_Blair"
    photos = [read_image(folder / f"Tony_Blair_000{n}.jpg", gray=True) for n in range(1, 7)]
    first, *others = map(Picture.of, photos)
    assert max(correlation(first, other) for other in others) < 0.9
    for photo in photos:
        blurred = resize(resize(photo, (70, 60)), (112, 96))
        copy = Jitter(0.03, 2, 0.02, 0.1).apply(blurred, random, flip=True)
        assert correlation(Picture.of(photo), Picture.of(copy)) > 0.95

    # The sitter has not moved, and the lamp has by only 20 degrees.
    lamps = [real_data / f"yale_b/yaleB01/yaleB01_P00A{a}.jpg" for a in ("-010E-20", "+010E-20")]
    assert correlation(*(Picture.of(read_image(file, gray=True)) for file in lamps)) == 0


def test_the_default_model_cleans_three_people_against_a_flat_folder(real_data, tmp_path):
    def photos(person):
        return sorted((real_data / "lfw/aligned" / person).iterdir())

    for person in "Tony_Blair", "Serena_Williams", "Colin_Powell":
        (tmp_path / "faces" / person).mkdir(parents=True)
        for photo in photos(person)[:4]:
            shutil.copy(photo, tmp_path / "faces" / person)
    shutil.copy(photos("Serena_Williams")[5], tmp_path / "faces/Tony_Blair/wrong.jpg")
    (tmp_path / "test").mkdir()
    shutil.copy(photos("Colin_Powell")[9], tmp_path / "test/1.jpg")
    shutil.copy(photos("Vladimir_Putin")[0], tmp_path / "test/2.jpg")
    cleaned = facecaffe.clean_faces(
        tmp_path / "faces", tmp_path / "clean.txt", test=tmp_path / "test", runtime="pycaffe"
    )
    assert found(cleaned) == {
        ("wrong label", "Tony_Blair/wrong.jpg", "Serena_Williams"),
        ("in a test set", "Colin_Powell", "1.jpg"),
    }
    assert cleaned.notes == []
