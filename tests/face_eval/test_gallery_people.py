"""Where gallery_eval learns who is who."""

from dataclasses import replace

import numpy as np
import pytest

from face_eval.matcher import scoring_for
from face_eval.protocols import gallery
from face_eval.protocols.identification import identify_all
from face_io.errors import InputError
from face_io.features import Features

PATHS = [f"shots/{number}.png" for number in range(9)]
PEOPLE = list("aaabbbccc")
# Each image looks like its own person, but for the last, which looks like the first person.
STORED = Features(PATHS, np.eye(3, dtype=np.float32)[[0, 0, 0, 1, 1, 1, 2, 2, 0]], None, "f.h5")


def score(tmp_path, stored=STORED, probes=None, labels=None, by=None):
    if not (tmp_path / "gallery").exists():
        (tmp_path / "gallery").write_text("\n".join(PATHS[::3]))
    protocol = gallery.from_lists(stored, tmp_path / "gallery", probes, labels, by)
    return identify_all(protocol, *scoring_for(stored, None, "original", "cosine"), 3)


def test_the_feature_files_people(tmp_path):
    result = score(tmp_path, replace(STORED, listed_people=dict(zip(PATHS, PEOPLE))))
    assert (result.gallery_people, result.rank1) == (3, pytest.approx(5 / 6))


def test_a_tables_people_and_groups(tmp_path):
    people = ["A", "a", "NA", *PEOPLE[3:]]
    poses = ["up", "up", "up", "up", "UP", "", "up", "up", "down"]
    rows = map(",".join, zip(PATHS, people, poses))
    (tmp_path / "t").write_text("\n".join(["file,subject,pose", *rows]))
    result = score(tmp_path, labels=tmp_path / "t", by="pose")
    assert (result.images_without_person, result.rank1) == (1, pytest.approx(4 / 5))
    groups = [(one.group, one.probes, one.rank1) for one in result.groups[1:]]
    assert groups == [("down", 1, 0), ("missing", 1, 1), ("up", 3, 1)]


def test_the_lists_own_labels(tmp_path):
    lines = [f"{path} {number // 3}" for number, path in enumerate(PATHS)]
    (tmp_path / "gallery").write_text("\n".join(lines[::3]))
    (tmp_path / "probes").write_text("\n".join([lines[8], lines[4]]))
    assert score(tmp_path, probes=tmp_path / "probes").rank1 == 0.5


def test_a_gallery_of_one_person_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not tell people apart"):
        score(tmp_path)


def test_numbers_give_way_to_folders_only_if_both_lists_have_them(tmp_path):
    paths = [f"{person}/{number}.png" for number, person in enumerate(PEOPLE)]
    stored = replace(STORED, paths=paths)
    (tmp_path / "gallery").write_text(f"{paths[0]} 0\n{paths[3]} 1\n")
    (tmp_path / "probes").write_text(f"{paths[4]} 0\n{paths[1]} 1\n")
    assert score(tmp_path, stored, probes=tmp_path / "probes").rank1 == 1

    stored = replace(STORED, paths=[*paths[:1], "x.png", *paths[2:]])
    (tmp_path / "probes").write_text(f"{paths[4]} 0\nx.png 1\n")
    assert score(tmp_path, stored, probes=tmp_path / "probes").rank1 == 0
