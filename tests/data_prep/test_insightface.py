"""import_faces on insightface's training sets and test files."""

import h5py
import numpy as np
import pytest

import facecaffe
from data_prep.importers.unpacking import Unpacking
from face_eval.verification.pairs import read_pairs
from face_io.errors import InputError
from face_io.lists.list_files import read_list
from face_io.pixels.images import encode_image, read_image
from face_io.writing.image_folder import aligner_of
from tests.support.packed_files import pairs_among, square, write_bin, write_rec

LABELS = [0, 0, 1, 1, 1, 2]


@pytest.fixture(scope="module")
def files(faces):
    return sorted(faces.glob("*/*"))[:6]


@pytest.fixture(scope="module")
def contents(files):
    return [square(file) for file in files]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def face2rec2(contents):
    """Images from id 1, then the record 0, then each person's range."""
    images = [((label, 1), n + 1, contents[n]) for n, label in enumerate(LABELS)]
    return [*images, ((7, 10), 0, b""), ((1, 3), 7, b""), ((3, 6), 8, b""), ((6, 7), 9, b"")]


def im2rec(contents):
    return [(LABELS[n], n, contents[n]) for n in (4, 0, 5, 2, 1, 3)]


def imported(source="train.rec", **options):
    return facecaffe.import_faces("insightface", source, out="out", **options)


def people_by_content(result):
    listing = read_list(result.list, result.root)
    people = listing.people_by_path()
    return {(result.root / path).read_bytes(): person for path, person in people.items()}


def test_from_a_download_to_a_training_set(stock, tmp_path, contents):
    write_rec(tmp_path / "train.rec", face2rec2(contents))
    (tmp_path / "property").write_text("3,112,112")
    report = stock.tool("import_faces", "insightface", ".", "--out", "out", cwd=tmp_path)
    assert report.stdout.splitlines() == [
        "out/list.txt: 6 images of 3 people, with paths from out-images",
        "out/faces.csv: a row for each",
        "4 of the 10 records are an index, with no image",
    ]
    listing = read_list(tmp_path / "out/list.txt", tmp_path)
    assert listing.labels.tolist() == LABELS
    assert [(tmp_path / "out-images" / path).read_bytes() for path in listing.paths] == contents
    assert aligner_of(tmp_path / "out-images") == "insightface, to 112x112"
    built = facecaffe.build_lmdb("out-images", "db", list="out/faces.csv", encoded=True)
    assert (built.images, built.people, built.shape) == (6, 3, (3, 112, 112))


def test_a_narrow_training_set_is_cropped(tmp_path, files, contents):
    write_rec(tmp_path / "train.rec", face2rec2(contents))
    built = facecaffe.build_h5(imported().root, "a.h5", resize=(112, 96), shuffle=False)
    assert "were cropped to the middle 112x96" in built.notes[-1]
    with h5py.File("a.h5") as stored:
        assert np.array_equal(stored["data"][0].transpose(1, 2, 0), read_image(files[0]))


def test_a_shuffled_set_without_an_index(tmp_path, contents):
    write_rec(tmp_path / "train.rec", im2rec(contents))
    (tmp_path / "train.idx").unlink()
    result = imported()
    assert people_by_content(result) == {c: f"0000000{n}" for c, n in zip(contents, LABELS)}
    assert not result.notes


NAMES = ["Zoe Ng", "m.0abc", "0000045"]
IM2REC_LINES = [f"{n}\t{label:f}\t{NAMES[label]}/{n}.jpg" for n, label in enumerate(LABELS)]
FACE2REC2_LINES = [f"1\t/raid/{NAMES[label]}/{n}.jpg\t{label}" for n, label in enumerate(LABELS)]
NOT_ALIGNED = "0\t/raid/other/1.jpg\t3\t1\t1\t9\t9"  # face2rec2 gives it no id.


@pytest.mark.parametrize(
    ("layout", "lines"), [(im2rec, IM2REC_LINES), (face2rec2, [NOT_ALIGNED, *FACE2REC2_LINES])]
)
def test_the_list_names_the_people(tmp_path, contents, layout, lines):
    write_rec(tmp_path / "train.rec", layout(contents))
    (tmp_path / "train.lst").write_text("\n".join(lines))
    assert people_by_content(imported()) == {c: NAMES[n] for c, n in zip(contents, LABELS)}


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (FACE2REC2_LINES[::-1], "other labels than the records"),
        ([*FACE2REC2_LINES, "1\tother/1.jpg\t2"], "several folders for the label 2"),
        ([*FACE2REC2_LINES, "1\tm.0abc/1.jpg\t3"], "several labels for one folder"),
        ([*FACE2REC2_LINES, "1\t../1.jpg\t3"], "'..' for a person's folder"),
        (["a/1.jpg 0"], "line 1: not in the form"),
    ],
)
def test_a_list_that_does_not_fit_names_nobody(tmp_path, contents, lines, reason):
    write_rec(tmp_path / "train.rec", face2rec2(contents))
    (tmp_path / "train.lst").write_text("\n".join(lines))
    result = imported()
    assert reason in result.notes[0]
    assert people_by_content(result)[contents[-1]] == "00000002"


def test_every_record_is_counted(tmp_path, contents):
    bad = [(-1, 7, contents[0]), (0.5, 8, contents[0]), ((1, 1), 9, b""), (2, 10, contents[0][:99])]
    write_rec(tmp_path / "train.rec", [*bad, *face2rec2(contents)])
    (tmp_path / "train.idx").write_text("1\t0\n")
    (tmp_path / "property").write_text("4,112,112\n11\n")
    result = imported()
    assert result.images == 6
    assert result.skipped == {
        "its label is not a person's number": 2,
        "it holds no encoded image": 1,
        "not an image, or cut off": 1,
    }
    assert result.notes[1:] == [
        "4 of the 14 records are an index, with no image",
        "Warning: the .idx file counts 1 records, but train.rec has 14",
        "Warning: the file `property` counts 4 people, but train.rec has 3",
        "Warning: the file `property` counts 11 images, but train.rec has 10",
        "Warning: the record with the id 0 counts 6 images, but train.rec has 10",
    ]


@pytest.mark.parametrize("lost_bytes", [8, 40])  # The last record has 40.
def test_a_cut_off_download_is_refused_at_once(tmp_path, contents, lost_bytes):
    file = write_rec(tmp_path / "train.rec", face2rec2(contents))
    file.write_bytes(file.read_bytes()[:-lost_bytes])
    with pytest.raises(InputError, match=r"train\.rec is cut off"):
        imported()
    assert not list(tmp_path.glob("out*"))


def test_a_stopped_import_resumes(tmp_path, contents, monkeypatch):
    write_rec(tmp_path / "train.rec", face2rec2(contents))
    write = Unpacking.write

    def stopping(self, path, content, name):
        if content == contents[3]:
            raise KeyboardInterrupt
        write(self, path, content, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Unpacking, "write", stopping)
        imported()
    first = tmp_path / "out-images/00000000/0.png"
    before = first.stat()
    with pytest.raises(InputError, match="did not finish"):
        facecaffe.build_lmdb("out-images", "db")
    assert imported().images == 6
    assert (first.stat().st_ino, first.stat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)


def test_blue_faces_need_a_decision(tmp_path, files, contents):
    blue = [square(file, swapped=True) for file in files]
    write_rec(tmp_path / "train.rec", im2rec(blue))
    with pytest.raises(InputError, match=r"look blue.*swap_colors=True"):
        imported()
    assert set(people_by_content(imported(swap_colors=False))) == set(blue)
    assert set(people_by_content(imported(swap_colors=True, force=True))) == set(contents)


def test_other_sizes_are_not_recorded_as_aligned(tmp_path):
    photo = encode_image(np.zeros((250, 250, 3), np.uint8), lossless=False)
    write_rec(tmp_path / "train.rec", im2rec([photo] * 6))
    result = imported()
    assert "may not be aligned" in result.notes[0]
    assert aligner_of(result.root) == ""


@pytest.mark.parametrize("count", [40, 33])
def test_a_test_file_keeps_its_pairs_and_folds(tmp_path, faces, count):
    rows = pairs_among(faces, count)
    result = imported(write_bin(tmp_path / "lfw.bin", rows))
    pairs = read_pairs(result.pairs)
    assert result.images == len({path for row in rows for path in row[:2]})

    unpacked = [(result.root / image).read_bytes() for image in pairs.images]
    for fold, places in enumerate(np.array_split(range(count), 10)):
        own = pairs.folds == fold
        found = [
            (unpacked[a], unpacked[b], s) for (a, b), s in zip(pairs.members[own], pairs.same[own])
        ]
        assert found == [(square(rows[n][0]), square(rows[n][1]), rows[n][2]) for n in places]
