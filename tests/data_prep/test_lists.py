from collections import Counter

import numpy as np
import pytest

from face_io.datasets import open_faces
from face_io.errors import InputError
from face_io.lists.label_table import LabelTable
from face_io.lists.list_files import read_list
from face_io.pixels.images import read_image
from facecaffe import balance_list, build_lmdb, jitter_faces, make_list, make_pairs, split_list


def tree(root, **counts):
    for person, count in counts.items():
        (root / person).mkdir(parents=True)
        for number in range(count):
            (root / person / f"{number}.jpg").touch()
    return root


def entries(path):
    listing = read_list(path, path.parent)
    return [
        (p, listing.names[label], listing.numbers[label])
        for p, label in zip(listing.paths, listing.labels)
    ]


def test_trees_are_merged_by_name_cleaned_and_relabelled(any_caffe, tmp_path):
    stills = tree(tmp_path / "stills", Ann_Lee=1, Bo=1, Empty=0, José_García=3, Zed=2)
    frames = tree(tmp_path / "frames", **{"ann lee": 1, "#1 fan": 2})
    (tmp_path / "pairs").write_text("1 1\nJose_Garcia\t1\t2\nOther 1 Bob 2\n")
    flags = ["--min-images", 2, "--exclude", tmp_path / "pairs", "--out", tmp_path / "list"]
    report = any_caffe.tool("make_list", stills, frames, *flags).stdout
    assert entries(tmp_path / "list") == [
        ("stills/Ann_Lee/0.jpg", "Ann_Lee", 0),
        ("stills/Zed/0.jpg", "Zed", 1),
        ("stills/Zed/1.jpg", "Zed", 1),
        ("frames/#1 fan/0.jpg", "#1 fan", 2),
        ("frames/#1 fan/1.jpg", "#1 fan", 2),
        ("frames/ann lee/0.jpg", "Ann_Lee", 0),
    ]
    assert "with under 2 images, and their 1 images: Bo" in report
    assert "in a test set, and their 3 images: José_García" in report
    assert ["2", "3", "#" * 40] in [line.split() for line in report.splitlines()]


@pytest.mark.parametrize(
    "test_set",
    [
        "Aaron Peirsol\n",
        "2\naaron_peirsol\t4\n",
        "X 1 Aaron_Peirsol 2",
        "Aaron_Peirsol/1.jpg 0",
        "X/1.jpg Aaron_Peirsol/1.jpg 0",
        "stills/Aaron_Peirsol/1.jpg 0",
        "Aaron_Peirsol_0001.jpg",
    ],
)
def test_identifiers_need_their_names(tmp_path, test_set):
    (tmp_path / "list").write_text("data/0045/1.jpg 5\ndata/0099/1.jpg 9\n")
    (tmp_path / "test").write_text(test_set)
    (tmp_path / "names").write_text("0045 Aaron Peirsol\n0099\tSomeone Else\n")
    arguments = {
        "sources": [tmp_path / "list"],
        "out": tmp_path / "out",
        "exclude": [tmp_path / "test"],
    }
    with pytest.raises(InputError, match="identifiers such as '0045'"):
        make_list(**arguments)
    make_list(**arguments, names=tmp_path / "names")
    assert entries(tmp_path / "out") == [("data/0099/1.jpg", "0099", 0)]


def test_the_made_list_tells_who_was_kept_and_dropped(tmp_path):
    root = tree(tmp_path / "faces", Ann=1, Bo=2, Cy=3, Di=4)
    (root / "notes.txt").touch()
    (tmp_path / "test").write_text("Ann\nCy\n")
    made = make_list(root, min_images=2, exclude=tmp_path / "test")
    assert made.rows() == [
        {"label": 0, "name": "Bo", "images": 2},
        {"label": 1, "name": "Di", "images": 4},
    ]
    assert (made.path, made.root, made.images, made.people) == (None, root, 6, 2)
    assert (made.read.images, made.read.people, made.read.other_files) == (10, 4, 1)
    assert (made.too_few.names, made.too_few.images) == (["Ann"], 1)
    assert (made.tested.names, made.tested.images) == (["Ann", "Cy"], 4)


def split_four_people(folder, by, seed=0):
    """The entries of both lists, for 40 images."""
    if not (folder / "faces").exists():
        tree(folder / "faces", a=1, b=9, c=10, d=20)
    parts = [folder / "train", folder / "val"]
    split_list(folder / "faces", *parts, by=by, val_fraction=0.25, seed=seed, force=True)
    return [entries(part) for part in parts]


def test_a_split_by_image_shares_its_labels_and_follows_the_seed(tmp_path):
    train, val = split_four_people(tmp_path, "image")
    assert (len(train), len(val), len({*train, *val})) == (30, 10, 40)
    everyone = set(zip("abcd", range(4)))
    assert {(name, label) for _, name, label in train} == everyone
    assert {(name, label) for _, name, label in val} < everyone
    assert split_four_people(tmp_path, "image") == [train, val]
    assert split_four_people(tmp_path, "image", seed=1) != [train, val]


def test_a_split_by_person_labels_each_list_from_0(tmp_path):
    train, val = split_four_people(tmp_path, "person")
    assert len(train + val) == 40
    assert {label for _, _, label in train} == {0, 1, 2}
    assert {label for _, _, label in val} == {0}
    assert {name for _, name, _ in train}.isdisjoint(name for _, name, _ in val)


def test_a_table_is_parsed_once_and_split_without_its_rows_of_nobody(tmp_path, monkeypatch):
    rows = [f"{person}/{n}.jpg,{person},{n}" for person in "abcd" for n in range(2)]
    (tmp_path / "all.csv").write_text("\n".join(["path,person,age", "x/0.jpg,NA,9", *rows]))
    parsed = []
    parse = LabelTable.__init__

    def counted(table, file):
        parsed.append(file.name)
        parse(table, file)

    monkeypatch.setattr(LabelTable, "__init__", counted)
    parts = [tmp_path / "train.csv", tmp_path / "val.csv"]
    split_list(tmp_path / "all.csv", *parts, by="person", val_fraction=0.25)
    assert parsed == ["all.csv"]
    train, val = (part.read_text().splitlines()[1:] for part in parts)
    assert sorted(train + val) == rows
    assert [row[0] for row in val] == [val[0][0]] * 2


def test_pairs_are_drawn_from_distinct_images(faces, tmp_path):
    balance_list(faces, tmp_path / "doubled", balance=12)
    made = make_pairs(tmp_path / "doubled", tmp_path / "pairs", count=20)
    assert (made.pairs, made.folds, made.images, made.people) == (40, 1, 72, 12)
    assert made.copies_left_out == 72
    assert made.notes == ["72 repeats and jittered copies were left out"]
    assert len(made.path.read_text().splitlines()) == 41


def test_no_copy_of_a_validation_image_is_trained_on(tmp_path):
    names = [f"a/{n}{copy}.jpg 0\n" for n in range(20) for copy in [".jitter1", "", "", ".jitter2"]]
    (tmp_path / "list").write_text("".join(names))
    report = split_list(tmp_path / "list", tmp_path / "train", tmp_path / "val", val_fraction=0.25)
    train, val = ([path for path, *_ in entries(tmp_path / name)] for name in ["train", "val"])
    assert (len(train), len(val), report.copies_left_out) == (60, 5, 15)
    assert {path.split(".")[0] + ".jpg" for path in train}.isdisjoint(val)
    assert not any("jitter" in path for path in val)


def test_balancing_into_a_range(any_caffe, tmp_path):
    any_caffe.tool(
        "balance_list", tree(tmp_path / "f", a=2, b=6, c=20), tmp_path / "out", "--balance", "5-8"
    )
    uses = Counter(entries(tmp_path / "out"))
    counts = {
        person: sorted(n for entry, n in uses.items() if entry[1] == person) for person in "abc"
    }
    assert counts == {"a": [2, 3], "b": [1] * 6, "c": [1] * 8}


def test_easy_ensemble_spreads_large_classes_and_repeats_small_ones(tmp_path):
    balance_list(tree(tmp_path / "f", a=2, b=12), tmp_path / "e.txt", balance=4, lists=3)
    lists = [entries(tmp_path / f"e{n}.txt") for n in (1, 2, 3)]
    assert all(Counter(entry[1] for entry in one) == {"a": 4, "b": 4} for one in lists)
    assert len({entry for one in lists for entry in one}) == 14


def test_split_then_jitter_then_build(any_caffe, faces, tmp_path):
    any_caffe.tool("split_list", faces, tmp_path / "train", tmp_path / "val", "--val-fraction", 0.3)
    out = tmp_path / "jittered"
    train = {path for path, *_ in entries(tmp_path / "train")}
    any_caffe.tool("jitter_faces", faces, out, "--list", tmp_path / "train", "--balance", "9-20")
    made = entries(out / "list.txt")
    assert set(Counter(name for _, name, _ in made).values()) == {9}
    assert {path.split(".")[0] + ".png" for path, *_ in made} == train
    assert len({read_image(out / path).tobytes() for path, *_ in made}) == 108

    balance_list(tmp_path / "train", tmp_path / "balanced", balance=8)
    lists = {"list": tmp_path / "balanced", "val": tmp_path / "v", "resize": (8, 8)}
    build_lmdb(faces, tmp_path / "t", val_list=tmp_path / "val", **lists)
    training = open_faces(tmp_path / "t")
    validation = open_faces(tmp_path / "v")
    assert np.bincount(training.labels).tolist() == [8] * 12
    assert sorted(validation.labels) == sorted(label for *_, label in entries(tmp_path / "val"))
    with pytest.raises(InputError, match="shares 50 of its 50 images"):
        build_lmdb(faces, tmp_path / "t", val_list=tmp_path / "train", force=True, **lists)


def test_a_random_validation_share_takes_no_repeated_image(faces, tmp_path):
    balance_list(faces, tmp_path / "balanced", balance=12)
    built = build_lmdb(
        faces, tmp_path / "t", list=tmp_path / "balanced", val=tmp_path / "v", val_fraction=0.25
    )
    assert built.left_out == 18
    sets = [open_faces(tmp_path / name) for name in "tv"]
    train, val = ({one.image(n).tobytes() for n in range(len(one))} for one in sets)
    assert (len(train), len(val), len(train | val)) == (54, 18, 72)


def test_offline_jitter_cuts_large_classes_and_counts_broken_files(faces, tmp_path):
    (tmp_path / "list").write_text(
        "".join(f"synthetic0000/synthetic0000_000{n}.png\n" for n in range(1, 10)) + "x/y.png"
    )
    made = jitter_faces(faces, tmp_path / "out", balance=(2, 3), list=tmp_path / "list")
    assert len(list((tmp_path / "out").glob("*/*"))) == 3
    assert "x/y.png" in (tmp_path / "out/skipped.txt").read_text()
    assert made.copies == 0


def test_exclusion_looks_inside_folders_and_refuses_an_empty_set(tmp_path):
    (tmp_path / "list").write_text("0045/1.jpg\n0099/1.jpg\n")
    (tmp_path / "meta").write_text('0045, "Aaron_Peirsol", 12, 1, m\n0099, "Else", 3, 0, f\n')
    (tmp_path / "lfw").mkdir()
    tree(tmp_path / "lfw/aligned", Aaron_Peirsol=1)
    given = {"sources": [tmp_path / "list"], "names": tmp_path / "meta"}
    assert make_list(**given, exclude=[tmp_path / "lfw"]).tested.names == ["0045"]
    (tmp_path / "empty").write_text("10 300\n")
    with pytest.raises(InputError, match="names nobody"):
        make_list(**given, exclude=[tmp_path / "empty"])
