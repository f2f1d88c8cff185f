"""A gallery's file: what it keeps, what it refuses, and what it forgets."""

import json
import multiprocessing
import pickle
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import facecaffe
from face_io.pixels.images import read_image
from facecaffe.recognition.galleries import changes, store
from tests.support.caffes import CHECKOUT
from tests.support.checks import assert_refused
from tests.support.known_people import detect_side_by_side, side_by_side

FAR = 0.05  # The small scorer can measure no less for a gallery.
ORIGIN = {"model": "any"}
# Adds faces without end, or so many, and prints each one's number once it is saved.
WRITER = """
import itertools, pathlib, sys, numpy
from facecaffe.recognition.galleries import store
path, person, count = sys.argv[1:]
for _ in itertools.islice(itertools.count(), int(count) or None):
    with store.changing(pathlib.Path(path)) as contents:
        faces = [contents.add(person, None, numpy.ones(2000), {"model": "any"}) for _ in range(3)]
    print(faces[-1].number, flush=True)
"""


@pytest.fixture
def recognizer(known_people, monkeypatch):
    monkeypatch.chdir(known_people)
    detect_side_by_side(monkeypatch)
    return facecaffe.Recognizer(fitted="scorer.h5")


@pytest.fixture
def gallery(recognizer, tmp_path):
    gallery = facecaffe.Gallery(tmp_path / "family.gallery", recognizer)
    gallery.add("Ann", ["gallery/Ann/0.png", "gallery/Ann/1.png"])
    gallery.add("Bo", "gallery/Bo/0.png")
    return gallery


def names_in(gallery, *photos):
    return [match.name for match in gallery.identify(side_by_side(*photos), far=FAR)]


def start_writer(path, person, count):
    words = [sys.executable, "-c", WRITER, str(path), person, str(count)]
    return subprocess.Popen(words, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True)


def test_each_user_of_the_file_sees_the_others_changes(gallery, recognizer):
    group = ["album/Bo/3.png", "album/Di/0.png", "album/Ann/0.png"]
    assert names_in(gallery, *group) == ["Bo", None, "Ann"]
    other = facecaffe.Gallery(gallery.path, recognizer)
    other.add("Di", read_image("gallery/Di/0.png"))
    assert names_in(gallery, *group) == ["Bo", "Di", "Ann"]
    assert facecaffe.Gallery(gallery.path).remove("Bo").people == {"Bo": 1}
    assert names_in(gallery, *group) == [None, "Di", "Ann"]
    assert gallery.people == {"Ann": 2, "Di": 1}
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600


def test_an_empty_gallery_knows_nobody_and_makes_no_file(recognizer, tmp_path):
    gallery = facecaffe.Gallery(tmp_path / "new", recognizer)
    assert names_in(gallery, "album/Bo/0.png") == [None]
    assert gallery.remove("Bo").faces == 0
    assert list(tmp_path.iterdir()) == []


def test_the_threshold_rises_with_the_gallery(gallery):
    assert names_in(gallery, "album/Bo/0.png") == ["Bo"]
    for number in range(8):
        gallery.add(f"person {number}", [f"fitting/person{number}/{n}.png" for n in range(4)])
    with pytest.raises(facecaffe.InputError, match="among 35 faces"):
        names_in(gallery, "album/Bo/0.png")


def test_a_photo_unlike_its_persons_others_is_named_and_can_be_removed(gallery, caplog):
    added = gallery.add("Ann", ["album/Ann/0.png", "album/Ed/0.png", "gallery/Ann/0.png"])
    assert (added.faces, added.doubtful) == (2, ["album/Ed/0.png"])
    assert added.notes == [
        "album/Ed/0.png does not look like the other photos of Ann. It is face 5 of the gallery",
        "gallery/Ann/0.png is among the photos of Ann already",
    ]
    assert added.notes[0] in caplog.text
    with pytest.raises(facecaffe.InputError, match="Bo has no face 5"):
        gallery.remove("Bo", faces=[5])
    assert gallery.remove("Ann", faces=[]).faces == 0
    gallery.remove("Ann", faces=5)
    assert names_in(gallery, "album/Ed/1.png", "album/Ann/1.png") == [None, "Ann"]


def test_a_folder_warns_of_such_a_photo_too(recognizer, tmp_path):
    folder = shutil.copytree("gallery", tmp_path / "known")
    shutil.copyfile("album/Ed/0.png", folder / "Bo/x.png")
    found = facecaffe.identify(folder, "album/Bo/0.png", fitted="scorer.h5", far=FAR)
    assert found.notes == [f"{folder}/Bo/x.png does not look like the other photos of Bo"]


def test_of_several_faces_the_one_like_the_person_is_taken(gallery):
    couple = side_by_side("album/Ed/0.png", "album/Bo/0.png")
    assert gallery.add("Bo", couple).notes == []
    assert names_in(gallery, "album/Ed/1.png") == [None]
    [note] = gallery.add("Ed", couple).notes
    assert note.startswith("photo 1 has 2 faces. Ed is taken to be 96x112 pixels at x 0")


def test_photos_without_a_usable_face_are_counted_and_never_stored(gallery):
    flat = np.full((112, 96, 3), 99, np.uint8)
    added = gallery.add("Di", ["square.png", "empty.png", flat, "gallery/Di/0.png"])
    assert (added.faces, added.left_out) == (1, ["square.png", "empty.png", "photo 3"])
    with pytest.raises(facecaffe.NoUsableFace, match=r"square\.png: no face was found"):
        gallery.add("Cy", "square.png")
    assert "Cy" not in gallery.people


def test_spellings_of_a_name(gallery):
    gallery.add(unicodedata.normalize("NFD", " Zoë  Li"), "album/Cy/0.png")
    assert gallery.remove("Zoë Li").faces == 1
    with pytest.raises(facecaffe.InputError, match="nobody called ann, but has Ann"):
        gallery.remove("ann")
    assert gallery.add("bo", "album/Di/0.png").notes == ["bo is now another person than Bo"]
    assert gallery.remove("Bo").notes == [f"{gallery.path} still has bo"]
    with pytest.raises(facecaffe.ArgumentError, match="name must be some text"):
        gallery.add(["album/Di/0.png"], "Di")


def test_a_removed_person_is_gone_from_the_bytes(tmp_path):
    """Interleaved rows of many sizes make SQLite move them between pages, which leaves copies."""
    path = tmp_path / "g"
    random = np.random.default_rng(0)
    with store.changing(path) as contents:
        faces = [
            contents.add(f"Person-{n % 7}-", "p" * (n * 37 % 300), random.normal(size=16), ORIGIN)
            for n in range(700)
        ]
    for person in [f"Person-{number}-" for number in range(6)]:
        assert person.encode() in path.read_bytes()
        changes.remove_person(path, person, None)
        content = path.read_bytes()
        assert person.encode() not in content
        own = [face.embedding.astype("<f4").tobytes() for face in faces if face.person == person]
        assert not any(embedding[20:36] in content for embedding in own)
    assert list(tmp_path.iterdir()) == [path]
    assert facecaffe.gallery_list(path).people == {"Person-6-": 100}


def test_another_models_features_are_refused(gallery, tmp_path):
    facecaffe.fit_scorer(features="fitting.h5", out=tmp_path / "sum.h5", fusion="add")
    facecaffe.fit_scorer(features="fitting.h5", out=tmp_path / "reduced.h5", pca=20)
    message = "another model's features: their fusion is 'concat', not 'add'"
    with pytest.raises(facecaffe.InputError, match=message):
        facecaffe.Gallery(gallery.path, facecaffe.Recognizer(fitted=tmp_path / "sum.h5"))
    for command in facecaffe.identify, facecaffe.gallery_add:
        more = {"far": FAR} if command is facecaffe.identify else {}
        with pytest.raises(facecaffe.InputError, match=message):
            command(gallery.path, "album", fitted=tmp_path / "sum.h5", **more)
    # Another scorer for the same features needs no new gallery.
    found = facecaffe.identify(gallery, "album/Ann", fitted=tmp_path / "reduced.h5", far=FAR)
    assert found.people == ["Ann", "Ann"]


def test_other_files_are_refused_and_left_as_they_were(gallery, tmp_path):
    photo = shutil.copy("album/Bo/0.png", tmp_path)
    with closing(sqlite3.connect(tmp_path / "mine.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    (tmp_path / "cut").write_bytes(gallery.path.read_bytes()[:5000])
    with closing(sqlite3.connect(gallery.path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for path, message in [
        (photo, "is not a gallery"),
        (tmp_path / "mine.db", "is not a gallery"),
        (tmp_path / "cut", "is damaged"),
        (gallery.path, "format version 2.*Upgrade"),
        (tmp_path, "is a folder"),
    ]:
        with pytest.raises(facecaffe.InputError, match=message):
            facecaffe.gallery_add(path, "album/Di", name="Di", fitted="scorer.h5")
    with pytest.raises(facecaffe.MissingFile, match="typo"):
        facecaffe.identify(tmp_path / "typo", "album", fitted="scorer.h5")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_processes_add_at_once_and_a_kill_loses_nothing_that_was_saved(tmp_path):
    path = tmp_path / "g"
    writers = [start_writer(path, person, 15) for person in "AB"]
    killed = start_writer(path, "C", 0)
    saved = [int(killed.stdout.readline()) for _ in range(10)]
    killed.kill()
    for writer in [killed, *writers]:
        writer.communicate()
    listed = facecaffe.gallery_list(path)
    assert (listed.people["A"], listed.people["B"]) == (45, 45)
    assert listed.people["C"] % 3 == 0
    assert {row["face"] for row in listed.rows() if row["person"] == "C"} >= set(saved)


def test_threads_add_and_identify_at_once(gallery):
    def enrol_and_find(number):
        gallery.add(f"person {number}", f"fitting/person{number}/0.png")
        return names_in(gallery, f"fitting/person{number}/1.png")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(enrol_and_find, range(8))) == [[f"person {n}"] for n in range(8)]


def test_the_commands(any_caffe, known_people, tmp_path):
    def run(command, *words, **options):
        return any_caffe.tool(command, path, *words, cwd=known_people, **options)

    path = tmp_path / "new folder/family.gallery"
    model = ["--fitted", "scorer.h5", "--aligned"]
    added = run("gallery_add", "gallery", "empty.png", *model).stdout
    assert added.endswith(f"{path}: added 6 faces of 3 people; 1 photos were left out\n")
    assert run("gallery_remove", "Di").stdout == f"{path}: removed 2 faces of Di\n"
    assert_refused(run("gallery_remove", "Di", check=False), "nobody called Di")
    assert run("gallery_list").stdout.splitlines()[4].split()[:2] == ["Bo", "3"]
    run("identify", "album/Ann", "album/Di", *model, "--json", tmp_path / "out")
    records = json.loads((tmp_path / "out").read_text())
    assert [record["person"] for record in records] == ["Ann"] * 2 + ["unknown"] * 4


def test_a_name_in_the_place_of_a_photo_gets_the_remedy(recognizer, tmp_path):
    with pytest.raises(facecaffe.InputError, match="If it is a person's name, give it as `name`"):
        facecaffe.gallery_add(tmp_path / "g", ["Ann", "album/Ann/0.png"], fitted="scorer.h5")


def lay_out(folder, **photos_by_person):
    for person, paths in photos_by_person.items():
        for number, path in enumerate(paths):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(f"album/{person}/{number}.png", folder / path)


@pytest.mark.parametrize(
    ("bo", "di", "given", "people"),
    [
        (["Bo.png", "Bo (2).png", "Bo - Copy.png"], ["Di1.png", "Di_02.png"], ["."], "Bo Di"),
        (["Guest 1.png"], ["Guest 2.png"], ["."], "Guest_1 Guest_2"),
        (["1001.png"], ["1002.png"], ["."], "1001 1002"),
        (["Bo/0.png", "Bo/1.png"], ["Di/0.png"], ["Bo"], "Bo"),
        (["Bo/beach.png", "Bo/wedding.png"], ["Di/0.png"], ["Bo", "Di"], "Bo Di"),
        (["Bo/2019/a.png", "Bo/2020/b.png", "Bo/c.png"], ["Di/IMG_1.png"], ["."], "Bo Di"),
        (["a/Bo.png"], ["Di/IMG_1.png"], ["a/Bo.png", "Di"], "Bo Di"),
        (["Bo_1.png", "Bo_2.png"], ["Di.png"], ["Bo_1.png", "Bo_2.png", "Di.png"], "Bo Di"),
    ],
)
def test_the_faces_settle_what_paths_leave_open(recognizer, tmp_path, bo, di, given, people):
    lay_out(tmp_path / "in", Bo=bo, Di=di)
    places = [tmp_path / "in" / place for place in given]
    added = facecaffe.gallery_add(tmp_path / "g", places, fitted="scorer.h5")
    assert list(added.people) == [name.replace("_", " ") for name in people.split()]


@pytest.mark.parametrize(
    ("bo", "di"),
    [
        (["2019/Bo.png"], ["2019/Di.png"]),
        (["Family/Bo/1.png", "Family/Bo/2.png"], ["Family/Di/1.png", "Family/Di/2.png"]),
    ],
)
def test_a_folder_of_several_people_is_no_person(recognizer, tmp_path, bo, di):
    lay_out(tmp_path, Bo=bo, Di=di)
    with pytest.raises(facecaffe.InputError, match="Bo, Di in it show different people"):
        facecaffe.identify(tmp_path, "album/Bo", fitted="scorer.h5", far=FAR)


def test_what_a_folder_leaves_out_or_has_twice_is_told(recognizer, tmp_path):
    lay_out(tmp_path / "in", Bo=["Bo/1.png", "Robert/1.png"], Di=["Di/1.png"])
    (tmp_path / "in/Cy").mkdir()
    (tmp_path / "in/Cy/clip.mp4").touch()
    added = facecaffe.gallery_add(tmp_path / "g", tmp_path / "in", fitted="scorer.h5")
    found = facecaffe.identify(tmp_path / "in", "album/Di", fitted="scorer.h5", far=FAR)
    assert (
        added.notes
        == found.notes
        == [
            "1 files were passed over, since they are not images",
            f"{tmp_path / 'in'} has no photo to enrol in Cy",
            "Bo and Robert look like one person, who may then get either name",
        ]
    )
    shutil.copyfile("album/Bo/0.png", tmp_path / "IMG_0042.png")
    with pytest.raises(facecaffe.InputError, match="say with `name` who is in"):
        facecaffe.gallery_add(tmp_path / "g", tmp_path / "IMG_0042.png", fitted="scorer.h5")


def test_the_faces_of_unknown_get_no_name(gallery):
    gallery.add("Unknown", "gallery/Di/0.png")
    stranger, bo = gallery.identify(side_by_side("album/Di/0.png", "album/Bo/0.png"), far=FAR)
    assert (stranger.name, stranger.nearest) == (None, "Unknown")
    assert (bool(stranger), bool(bo)) == (False, True)
    assert json.loads(json.dumps(bo.record()))["box"] == [96, 0, 96, 112]


def test_no_output_replaces_a_photo_or_a_gallery(gallery, tmp_path):
    photo = shutil.copy("album/Bo/0.png", tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for output in {"report": photo}, {"json": gallery.path}:
        with pytest.raises(facecaffe.OutputExists, match="is no text file"):
            facecaffe.identify("gallery", "album", fitted="scorer.h5", force=True, **output)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_gallery_and_its_recognizer_can_be_sent_to_another_process(gallery, monkeypatch):
    photo = read_image("album/Bo/0.png")
    sent = pickle.dumps(gallery)
    monkeypatch.chdir(gallery.path.parent)
    assert [match.name for match in pickle.loads(sent).identify(photo, far=FAR)] == ["Bo"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_is_forked_beside_a_busy_thread_goes_on(gallery):
    def keep_busy():
        while not is_over.is_set():
            gallery.add("Di", "gallery/Di/0.png")
            gallery.remove("Di")

    is_over = threading.Event()
    busy = threading.Thread(target=keep_busy)
    busy.start()
    forking = multiprocessing.get_context("fork")
    children = [forking.Process(target=gallery.remove, args=["Bo"]) for _ in range(8)]
    for child in children:
        child.start()
    is_over.set()
    busy.join()
    for child in children:
        child.join(30)
        child.kill()
    assert [child.exitcode for child in children] == [0] * 8


def test_bad_arguments_are_named(gallery, recognizer, tmp_path):
    [face] = recognizer.faces("album/Bo/0.png")
    assert recognizer.scores([], face).shape == (0, 1)
    assert recognizer.scores([face], face.embedding).item() == pytest.approx(1)
    for message, call in {
        "`far` must be a number": lambda: gallery.identify("album/Bo/0.png", far="0.01"),
        "`comparisons` must be": lambda: recognizer.threshold(0.01, 0),
        "`first` must be faces, or embeddings of 64": lambda: recognizer.scores([1, 2], face),
        "`recognizer` must be": lambda: facecaffe.Gallery("g", "mobilefacenet"),
        "`detector` must be": lambda: facecaffe.Recognizer(fitted="scorer.h5", detector=3),
        "`runtime` must be": lambda: facecaffe.Recognizer(runtime="x"),
        "is no path": lambda: recognizer.faces("data:image/png;base64,AAAA"),
        "is a video": lambda: recognizer.faces("clip.mp4"),
        "typo": lambda: facecaffe.Gallery(tmp_path / "typo/g", recognizer).identify("square.png"),
    }.items():
        with pytest.raises(facecaffe.Error, match=message):
            call()
