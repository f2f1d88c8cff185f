"""cluster as a whole: its records, what it prints, and the score against folders."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import facecaffe
from face_io.pixels.images import encode_image, read_image
from facecaffe.recognition.albums import clustering
from tests.support.known_people import expected_score, write_project
from tests.support.videos import write_video


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("albums")
    write_project(folder)
    return folder


@pytest.fixture
def album(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return shutil.copytree(project / "album", tmp_path / "album")


@pytest.fixture
def cluster(project, album):
    def run(root=album, far=0.002, **options):
        fitted = project / "scorer.h5"
        return facecaffe.cluster(root, fitted=fitted, aligned=True, far=far, **options)

    return run


def test_the_command_finds_the_people_and_numbers_them_by_size(any_caffe, project, tmp_path):
    line = "cluster album --fitted scorer.h5 --aligned --far 0.002"
    outputs = {name: tmp_path / name for name in ("json", "csv", "draw", "report")}
    flags = [word for name, path in outputs.items() for word in (f"--{name}", path)]
    lines = any_caffe.tool(*line.split(), *flags, cwd=project).stdout.splitlines()
    assert lines[0] == "15 faces in 5 clusters; the largest has 5, and 1 have one"
    assert lines[4].split()[:4] == ["person", "1", "5", "5"]
    assert lines[-1].split() == ["BCubed", "100.00", "100.00", "100.00"]

    rows = json.loads(outputs["json"].read_text())
    found = [(row["cluster"], row["path"].partition("/")[0]) for row in rows]
    sizes = {"Bo": 5, "Di": 4, "Ed": 3, "Ann": 2, "Cy": 1}
    assert found == [one for one in enumerate(sizes, 1) for _ in range(sizes[one[1]])]
    ann = rows[-2]
    assert (ann["photo"], ann["person"], ann["box"]) == (
        "album/Ann/1.png",
        "person 4",
        [0, 0, 96, 112],
    )
    together = expected_score(project, "album/Ann/0.png", "album/Ann/1.png")
    assert (ann["score"], rows[-1]["score"]) == (pytest.approx(together, abs=1e-4), None)
    with open(outputs["csv"]) as file:
        cells = [
            (row["path"], int(row["cluster"]), row["box_width"]) for row in csv.DictReader(file)
        ]
    assert cells == [(row["path"], row["cluster"], "96") for row in rows]
    assert len(list(outputs["draw"].glob("*/*.png"))) == 15
    assert outputs["report"].read_text().count("<img") == 15


def test_a_grown_album_gets_the_clusters_of_a_first_run(cluster, album, tmp_path):
    (album / "Di").rename(tmp_path / "Di")
    assert cluster(draw=album / "drawn").reused == 0
    (tmp_path / "Di").rename(album / "Di")
    (album / "Bo/empty.png").touch()
    grown = cluster()
    assert (grown.photos, grown.reused, grown.left_out) == (16, 11, [album / "Bo/empty.png"])
    first = cluster(cache=False)
    assert (first.reused, first.paths) == (0, grown.paths)
    assert first.labels.tolist() == grown.labels.tolist()


def test_no_output_replaces_a_photo_even_if_it_need_not_be_read(cluster, album):
    cluster()
    with pytest.raises(facecaffe.InputError, match="is no text file"):
        cluster(report=album / "Bo/0.png", force=True)


def test_clusters_are_scored_against_folders_only_where_those_can_be_people(cluster, album):
    (album / "Bo/4.png").rename(album / "Cy/4.png")
    precision, recall, _ = cluster().agreement.scores["pairwise"]
    # The clusters have 20 pairs, of which the folders part 4. The folders have 17 pairs.
    assert (precision, recall) == pytest.approx((16 / 20, 16 / 17))
    assert cluster(album / "Di").agreement is None

    for number, person in enumerate(sorted(album.iterdir())):
        person.rename(album / f"Rome {2000 + number}")
    assert cluster().agreement is None

    for number, photo in enumerate(sorted(album.glob("*/*"))):
        folder = album / ["Beach", "Party", "Wedding"][number % 3]
        folder.mkdir(exist_ok=True)
        photo.rename(folder / f"{number}.png")
    assert cluster().agreement is None


def test_what_cannot_be_done_is_refused_before_any_work(cluster, tmp_path, monkeypatch):
    with pytest.raises(facecaffe.InputError, match="below the lowest"):
        cluster(far=1e-5)
    monkeypatch.setattr(clustering, "MOST_CLUSTERED", 14)
    with pytest.raises(facecaffe.InputError, match="has 15 photos, but 14 is the most"):
        cluster()
    assert not (tmp_path / "cache/facecaffe/albums").exists()


def test_every_face_of_real_group_photos_and_videos_with_no_options(real_data, tmp_path):
    folders = sorted((real_data / "lfw/original_fold1").iterdir())
    people = [sorted(one.iterdir()) for one in folders if len(list(one.iterdir())) >= 4][:4]
    album = tmp_path / "album"
    album.mkdir()
    for number in range(3):
        group = np.hstack([read_image(photos[number]) for photos in people])
        (album / f"{number}.jpg").write_bytes(encode_image(group, lossless=False))
    blank = np.zeros((250, 250, 3), np.uint8)
    (album / "blank.png").write_bytes(encode_image(blank, lossless=True))
    write_video(album / "clip.avi", [blank, *[read_image(people[2][3])] * 2], per_second=1)

    grouped = facecaffe.cluster(album)
    in_column = {}
    for row in grouped.rows():
        if row["path"].endswith(".jpg"):
            column, x = divmod(row["box"][0] + row["box"][2] / 2, 250)
            if abs(x - 125) < 30:  # The others are bystanders.
                in_column.setdefault(column, []).append(row["person"])
    assert all(seen == [seen[0]] * 3 for seen in in_column.values())
    assert len({seen[0] for seen in in_column.values()} - {"unknown"}) == 4
    assert (album / "clip.avi", in_column[2][0], 1, 2) in grouped.appearances
    [faceless] = [row for row in grouped.rows() if row["path"] == "blank.png"]
    assert (faceless["cluster"], faceless["status"]) == (None, "no face")

    for photo in [*album.glob("*.jpg"), album / "clip.avi"]:
        Path(photo).unlink()
    empty = facecaffe.cluster(album, report=tmp_path / "page.html", csv=tmp_path / "faces.csv")
    assert (empty.clusters, empty.reused, empty.left_out) == (0, 1, [album / "blank.png"])
