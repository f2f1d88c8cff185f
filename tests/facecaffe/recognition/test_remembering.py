"""A second run works only on new photos, and a store that fails costs only time."""

import os
import sqlite3
import stat
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import facecaffe
from face_io.pixels.images import UnreadableImage
from facecaffe.recognition.albums import store
from facecaffe.recognition.albums.remembering import scan_new
from facecaffe.recognition.photos.face import Box, Face
from tests.support.videos import write_video


def embedding_of(content):
    return np.random.default_rng(zlib.crc32(content)).random(8, np.float32)


class Reader:
    """Stands for a Recognizer. Each word of a file is a face."""

    def __init__(self, signature="usual", before=lambda file: None):
        self.signature = signature
        self.before = before
        self.read = []

    def faces(self, photo):
        self.read.append(photo.name)
        words = photo.read_bytes().split() if isinstance(photo, Path) else [b"frame"]
        self.before(photo)
        if b"broken" in words:
            raise UnreadableImage(photo, "not an image")
        points = np.arange(10).reshape(5, 2) / 3
        return [
            Face(Box(0.1, 2.0, 3.0, 4.0), points, 0.9, embedding_of(word), problem)
            for word, problem in zip(words, [None, "blurred"])
        ]


@pytest.fixture
def album(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "album"
    folder.mkdir()
    for name, content in {"a": "ann bo", "b": "cy", "c": "", "d": "di"}.items():
        (folder / f"{name}.jpg").write_text(content)
    return folder


def plain(pictures):
    def of_face(face):
        return (
            face.box,
            face.points.tolist(),
            face.confidence,
            face.embedding.tobytes(),
            face.problem,
        )

    return [one._replace(faces=list(map(of_face, one.faces))) for one in pictures]


def files_read(album, signature="usual", frame_rate=1):
    """Scan it, check that against a scan without the store, and say which files were worked on."""
    files = sorted(album.iterdir())
    reader = Reader(signature)
    found = scan_new(reader, files, frame_rate, cache=True)
    assert plain(found.pictures) == plain(scan_new(Reader(), files, frame_rate, False).pictures)
    return sorted(reader.read)


def test_only_new_and_changed_photos_are_worked_on(album):
    assert len(files_read(album)) == 4
    assert files_read(album) == []

    (album / "a.jpg").rename(album / "moved.jpg")
    (album / "copy.jpg").write_text("di")
    (album / "new.jpg").write_text("ed")
    before = (album / "b.jpg").stat()
    (album / "b.jpg").write_text("fy")  # Its size and its time stay as they were.
    os.utime(album / "b.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert files_read(album) == ["b.jpg", "new.jpg"]
    assert scan_new(Reader(), sorted(album.iterdir()), 1, True).reused == 6
    assert len(files_read(album, signature="another model")) == 6


def test_a_video_is_sampled_again_only_at_another_rate(album):
    write_video(album / "clip.avi", [np.zeros((32, 32, 3), np.uint8)] * 20)
    assert len(files_read(album)) == 4 + 2
    assert files_read(album) == []
    assert len(files_read(album, frame_rate=2)) == 4


def test_unreadable_and_changing_files_are_not_remembered(album):
    (album / "c.jpg").write_text("broken")
    editing = Reader(before=lambda file: file.name == "b.jpg" and file.write_text("edited"))
    scan_new(editing, sorted(album.iterdir()), 1, True)
    assert files_read(album) == ["b.jpg", "c.jpg"]


def test_the_store_is_private_and_loses_the_faces_of_deleted_photos(album, tmp_path):
    files_read(album)
    path = store.store_path()
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path, path.parent)] == [0o600, 0o700]
    assert embedding_of(b"cy").tobytes() in path.read_bytes()

    (album / "b.jpg").unlink()
    (tmp_path / "other.jpg").write_text("ed")
    found = scan_new(Reader(), [tmp_path / "other.jpg"], 1, True)
    assert str(path) in found.notes[0]
    assert embedding_of(b"cy").tobytes() not in path.read_bytes()
    assert b"b.jpg" not in path.read_bytes()
    assert files_read(album) == []


def test_without_the_cache_nothing_is_kept(album, tmp_path):
    scan_new(Reader(), sorted(album.iterdir()), 1, cache=False)
    assert not (tmp_path / "cache").exists()


def test_work_is_saved_while_the_run_goes_on(album, monkeypatch):
    monkeypatch.setattr(store, "_SAVE_SECONDS", -1)
    monkeypatch.setattr(store.FindingStore, "__exit__", lambda *_: None)  # A kill skips it.

    def stop_at_d(file):
        if file.name == "d.jpg":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan_new(Reader(before=stop_at_d), sorted(album.iterdir()), 1, True)
    assert files_read(album) == ["c.jpg", "d.jpg"]  # A file is known to be done at the next one.


@pytest.mark.parametrize("damage", ["all", "cut off", "a page", "a face", "a column", "no text"])
def test_a_damaged_store_is_mended(album, damage):
    files_read(album)
    path = store.store_path()
    content = path.read_bytes()
    damaged = {
        "all": b"rubbish" * 1000,
        "cut off": content[:5000],
        "a page": content[:-8192] + b"\xff" * 8192,
        "a face": content.replace(embedding_of(b"cy").tobytes(), bytes(32)),
        "a column": content.replace(b"checksum", b"checksun"),
        "no text": content.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
    }
    path.write_bytes(damaged[damage])
    assert "b.jpg" in files_read(album)
    assert files_read(album) == []


def test_a_read_only_store_is_still_read(album, monkeypatch):
    files_read(album)
    (album / "new.jpg").write_text("ed")
    connect = sqlite3.connect  # File modes would not stop a test that runs as root.
    read_only = f"{store.store_path().as_uri()}?mode=ro"
    monkeypatch.setattr(sqlite3, "connect", lambda *_, **__: connect(read_only, uri=True))
    assert files_read(album) == files_read(album) == ["new.jpg"]
    assert "readonly" in scan_new(Reader(), [album / "new.jpg"], 1, True).notes[0]


def test_a_cache_folder_that_cannot_be_made_costs_only_time(album, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert len(files_read(album)) == len(files_read(album)) == 4


def test_a_store_that_stays_locked_is_left_alone(album, monkeypatch):
    files_read(album)
    monkeypatch.setattr(store, "_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(store.store_path())) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert len(files_read(album)) == 4
    assert files_read(album) == []


def test_runs_may_share_the_store(album, monkeypatch):
    monkeypatch.setattr(store, "_SAVE_SECONDS", -1)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda signature: files_read(album, signature), "xyz"))
    assert [files_read(album, signature) for signature in "xyz"] == [[], [], []]


def test_too_many_faces_are_refused_as_soon_as_they_are_found(album):
    with pytest.raises(facecaffe.InputError, match="the first 2 files have more than 2 faces"):
        scan_new(Reader(), sorted(album.iterdir()), 1, True, most_faces=2)
