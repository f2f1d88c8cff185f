"""align_faces with a detector, on what cameras give. Here a face is a square of one colour."""

import csv
import json
import os
import weakref

import numpy as np
import pillow_heif
import pytest

import facecaffe
from data_prep.alignment import finder, names
from data_prep.alignment.following import follow
from data_prep.detection.faces import BLURRED, FoundFace
from data_prep.lists.splitting import originals
from face_io.errors import ArgumentError, InputError, OutOfMemory, OutputExists
from face_io.lists.folders import list_folder
from face_io.lists.list_files import read_list
from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.text.landmarks import Hint, Hints
from facecaffe.cli.text import alignment as text
from facecaffe.recognition import aligning, detection
from tests.support.videos import write_video

ANN, BOB = 2, 0  # The channel of each one's colour.
DIM = 150  # Such a face counts as blurred.


def scene(*faces):
    """Each face is its channel, its x, its side, and perhaps its brightness."""
    image = np.zeros((96, 240, 3), np.uint8)
    for channel, x, side, *brightness in faces:
        top = 48 - side // 2
        image[top : top + side, x : x + side, channel] = brightness or 255
    return image


def find_squares(photo, _detector, _min_size):
    image = photo.at_least(1).image
    _, _, regions, _ = cv2.connectedComponentsWithStats(np.uint8(image.max(2) > 100))
    faces = []
    for box in regions[1:, :4]:
        x, y, side, _ = box
        points = geometry.as_pairs(geometry.from_box(box)(geometry.TEMPLATE))
        is_dim = image[y + side // 2, x + side // 2].max() < 200
        faces.append(FoundFace(box.astype(float), points, 1, BLURRED if is_dim else None))
    return sorted(faces, key=lambda face: -face.side)


def colours_of(faces):
    colours = np.array([face[64, 48] for face in faces], float)
    return colours / np.linalg.norm(colours, axis=1, keepdims=True)


class Squares:
    description = "Squares 1"


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch, tmp_path):
    monkeypatch.setattr(detection, "make_detector", lambda *_: Squares())
    monkeypatch.setattr(finder, "find_faces", find_squares)
    monkeypatch.setattr(aligning, "_make_describer", lambda *_: colours_of)
    monkeypatch.chdir(tmp_path)
    for person in ("Ann", "Bob"):
        os.makedirs(f"in/{person}")


def write_photo(path, *faces):
    image = scene(*faces)
    if path.lower().endswith(".heic"):
        pillow_heif.from_bytes("BGR", (240, 96), image.tobytes()).save(f"in/{path}")
    else:
        cv2.imwrite(f"in/{path}", image)


def person_in(path):
    return images.read_image(path)[64, 48].argmax()


@pytest.fixture
def interview(tmp_path):
    """Bob opens it, walks in front of Ann, and after a cut is in her very place."""
    ann = (ANN, 90, 60)
    shots = [[(BOB, 90, 60)], [ann], [ann, (BOB, 156, 80)], [], [(*ann, DIM)], [ann], [ann]]
    pictures = [scene(*faces) for faces in shots for _ in range(2)]
    return write_video(tmp_path / "in/Ann/a.avi", pictures, per_second=2)


def test_a_video_gives_the_sound_frames_of_its_subject(interview, capsys):
    write_photo("Bob/b.png", (BOB, 90, 60))
    aligned = facecaffe.align_faces("in", "out")
    with open(aligned.table) as file:
        rows = [(row["video"], row["seconds"], row["method"]) for row in csv.DictReader(file)]
    methods = ["somebody else", "detected", "detected", "no face", "blurred", *2 * ["detected"]]
    frames = [("Ann/a.avi", str(second), method) for second, method in enumerate(methods)]
    assert rows == [*frames, ("", "", "detected")]

    listing = list_folder(aligned.folder)
    assert listing.names == ["Ann", "Bob"]
    assert listing.paths[:4] == [f"Ann/a.avi.0000{second}000ms.jpg" for second in (1, 2, 5, 6)]
    assert [person_in(f"out/{path}") for path in listing.paths] == [ANN] * 4 + [BOB]
    assert [row["face_file"] for row in aligned.rows() if row["face_file"]] == listing.paths
    assert len(Hints(aligned.table).rows) == 8

    text.align_faces(aligned)
    assert capsys.readouterr().out.splitlines()[:3] == [
        "out: 5 faces from 1 photos and 7 frames of 1 videos (Squares 1, main face, to 112x96)",
        "  detected: 5",
        "  blurred: 1, left out",
    ]
    assert "3 photos or frames were left out" in aligned.notes[0]
    assert originals(listing.paths, np.arange(1, 6, dtype=np.uint64)).tolist() == [0, 0, 0, 0, 4]


def test_the_subject_is_whoever_fills_most_of_the_video():
    near, far = np.eye(2)[:1], np.eye(2)[1:]
    assert follow([far, far, far, near, near], [20, 20, 20, 90, 90]) == [None, None, None, 0, 0]
    assert follow([far] * 300 + [near] * 400, [50] * 700) == [None] * 300 + [0] * 400


def test_videos_resume_and_follow_their_input(interview, tmp_path):
    other = write_video(tmp_path / "in/Bob/b.avi", [scene((BOB, 90, 60))])
    table = facecaffe.align_faces("in", "out").table
    whole = table.read_text()
    assert facecaffe.align_faces("in", "out").done_earlier == 5
    for lost in ("Ann/a.avi.00005000ms.jpg", names.record_name("Ann/a.avi")):
        os.remove(f"out/{lost}")
        assert facecaffe.align_faces("in", "out").done_earlier == 1
        assert table.read_text() == whole
    with pytest.raises(OutputExists, match="other settings"):
        facecaffe.align_faces("in", "out", frame_rate=2)

    other.unlink()
    assert "Bob/b.avi.00000000ms.jpg" in facecaffe.align_faces("in", "out").removal_notes[0]
    write_video(interview, [scene((ANN, 90, 60))])
    facecaffe.align_faces("in", "out")
    assert list_folder(table.parent).paths == ["Ann/a.avi.00000000ms.jpg"]


def test_one_video_as_the_root_keeps_its_frames_though_it_is_cut_off(interview):
    os.truncate(interview, interview.stat().st_size * 5 // 6)
    for _run in range(2):
        aligned = facecaffe.align_faces(interview, "out", frame_rate=2, size=(56, 56))
        assert aligned.by_method["unreadable"] == 1
        assert "cut off" in aligned.problems["a.avi"]
    assert images.read_image("out/a.avi.00001500ms.jpg").shape == (56, 56, 3)


def test_lists_and_shards_name_the_files_that_were_written(interview, tmp_path):
    write_photo("Bob/b.HEIC", (BOB, 90, 60))
    write_photo("Bob/wall.png")
    (tmp_path / "list").write_text("Ann/a.avi 7\nBob/b.HEIC 3\nBob/wall.png 3\n")
    for number in (1, 2):
        facecaffe.align_faces("in", f"part{number}", list="list", shard=(number, 2))
    facecaffe.merge_shards(["part2", "part1"], out="out")
    listing = read_list(tmp_path / "out/list.txt", tmp_path / "out")
    assert listing.paths == list_folder(tmp_path / "out").paths
    assert listing.written_labels()[listing.labels].tolist() == [7, 7, 7, 7, 3]
    assert (tmp_path / "out/Bob/b.png").read_bytes().startswith(images.PNG_START)


def test_the_face_of_a_heic_takes_no_other_photos_name():
    write_photo("Ann/a.heic", (ANN, 90, 60))
    assert facecaffe.align_faces("in", "out").face_files == ["Ann/a.png"]
    assert facecaffe.align_faces("in", "out").done_earlier == 1
    write_photo("Ann/a.png", (BOB, 90, 60))
    aligned = facecaffe.align_faces("in", "out")
    assert aligned.face_files == ["Ann/a.heic.png", "Ann/a.png"]
    assert [person_in(f"out/{name}") for name in aligned.face_files] == [ANN, BOB]
    write_photo("Ann/a.heic.png")
    with pytest.raises(InputError, match="needs the name"):
        facecaffe.align_faces("in", "out")


def test_a_photo_without_a_face_is_cropped_only_where_that_is_asked_for(interview):
    write_photo("Ann/wall.png")
    write_photo("Ann/dim.png", (ANN, 90, 60, DIM))
    usual = facecaffe.align_faces("in", "usual")
    assert usual.methods[-2:] == ["detected", "no face"]
    assert usual.problems == {"Ann/dim.png": "its face is blurred"}
    assert not os.path.exists("usual/Ann/wall.png")
    assert facecaffe.align_faces("in", "crop", faceless="crop").methods[-1] == "centre crop"
    with pytest.raises(OutputExists, match="other settings"):
        facecaffe.align_faces("in", "crop")

    older = facecaffe.align_faces("in", "older", mtcnn="in")
    assert older.methods == ["detected", "centre crop"]
    assert "1 videos were passed over" in older.notes[-1]
    with pytest.raises(ArgumentError, match="`frame_rate` needs `detector`"):
        facecaffe.align_faces("in", "out", landmarks=usual.table, frame_rate=1)

    os.remove("in/Ann/dim.png")
    interview.unlink()
    with pytest.raises(InputError, match=r"gave no face \(no face: 1\)"):
        facecaffe.align_faces("in", "none")


def test_which_face_is_taken():
    photo = Photo(scene((ANN, 0, 80), (BOB, 110, 20), (BOB, 200, 40)), "a")

    def taken(face=None, *box):
        hint = Hint([*[np.nan] * 10, *box]) if box else Hint()
        aligned = aligning.make_aligner((112, 96), Squares(), face).align(photo, hint)
        assert aligned.faces == 3
        return aligned.method, aligned.hint.box[0]

    assert taken() == taken("largest") == ("detected", 0)
    assert taken("central") == ("detected", 110)
    assert taken("central", 180, 28, 40, 40) == ("detected", 200)  # They overlap by 1/3.
    assert taken("central", 177, 28, 40, 40) == ("given box", 177)  # And here by 0.27.


def test_a_folder_goes_on_with_the_face_that_it_was_begun_with(tmp_path):
    both = [(ANN, 0, 80), (BOB, 110, 20)]
    write_photo("Bob/1.png", *both)
    facecaffe.align_faces("in", "out", mtcnn="in", face="central", min_size=20)
    record = json.loads((tmp_path / "out/made-by.json").read_text())
    assert record["aligner"] == "Squares 1, central face from 20 px, to 112x96"
    assert set(record["settings"]) == {"shard", "sources"}  # All that stored folders have.

    write_photo("Bob/2.png", *both)
    assert facecaffe.align_faces("in", "out", mtcnn="in").done_earlier == 1
    assert person_in("out/Bob/2.png") == BOB
    facecaffe.align_faces("in", "out", mtcnn="in", force=True)
    assert person_in("out/Bob/2.png") == ANN


def test_a_worker_holds_one_photo(monkeypatch):
    alive = weakref.WeakSet()
    counts = []

    def counting(photo, *settings):
        alive.add(photo)
        counts.append(len(alive))
        return find_squares(photo, *settings)

    monkeypatch.setattr(finder, "find_faces", counting)
    for number in range(12):
        write_photo(f"Ann/{number}.jpg", (ANN, 90, 60))
    facecaffe.align_faces("in", "out", workers=1)
    assert counts == [1] * 12


@pytest.mark.parametrize(
    "allocate",
    [
        lambda *_: np.empty(1 << 50, np.uint8),
        lambda *_: cv2.resize(np.zeros((2, 2), np.uint8), (1 << 25, 1 << 25)),
        lambda *_: pytest.importorskip("torch").empty(1 << 50),
    ],
    ids=["NumPy", "OpenCV", "PyTorch"],
)
def test_running_out_of_memory_gives_one_message(monkeypatch, allocate):
    write_photo("Ann/a.png")
    monkeypatch.setattr(finder, "find_faces", allocate)
    with pytest.raises(OutOfMemory, match=r"ran out of memory on in/Ann/a\.png\. Lower `workers`"):
        facecaffe.align_faces("in", "out")


def test_a_shard_with_the_older_columns_joins_a_newer_one(tmp_path):
    write_photo("Ann/a.png", (ANN, 90, 60))
    write_photo("Bob/b.png", (BOB, 90, 60))
    older, _ = (facecaffe.align_faces("in", f"part{n}", shard=(n, 2)).table for n in (1, 2))
    lines = [line.rsplit(",", 3)[0] for line in older.read_text().splitlines()]
    older.write_text("\n".join(lines))
    assert facecaffe.merge_shards(["part1", "part2"], out="out").images == 2
    with open("out/alignment.csv") as file:
        assert [row["face_file"] for row in csv.DictReader(file)] == ["", "Bob/b.png"]
