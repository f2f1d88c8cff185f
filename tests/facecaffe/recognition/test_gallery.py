"""A gallery's file: what it keeps, what it refuses, and what it forgets."""

import json
import shutil
import sqlite3
import stat
import subprocess
import sys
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
    gallery.remove("Ann", faces=[5])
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
        changes.remove_person(path, person, [])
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
