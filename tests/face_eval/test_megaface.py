import json
import struct
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import facecaffe
from face_eval.megaface import devkit, screens
from face_eval.scorers.base import unit_rows
from face_io.errors import InputError
from face_io.features import Features, read_features, write_features
from face_io.lists.listing import person_of
from tests.support.checks import assert_refused


def save(path, stored, **origin):
    write_features(path, [stored], origin, force=True)
    return path


def brute_force(probes, people, distractors, fars):
    """Every genuine pair's rank, and the TARs, from all the scores at once."""
    everyone = unit_rows(np.vstack([probes, distractors]).astype(np.float32))
    # Row by row, so that equal vectors get equal scores.
    scores = np.array(
        [
            np.einsum("ij,ij->i", np.tile(p, (len(everyone), 1)), everyone)
            for p in everyone[: len(probes)]
        ]
    )
    mates, impostors = scores[:, : len(probes)], scores[:, len(probes) :]
    pairs = [
        (p, g) for p in range(len(probes)) for g in np.flatnonzero(people == people[p]) if p != g
    ]
    ranks = np.array([1 + np.sum(impostors[p] >= mates[p, g]) for p, g in pairs])
    ranked, genuine = np.sort(impostors, axis=None)[::-1], np.array([mates[pair] for pair in pairs])
    allowed = [int(far * ranked.size) for far in fars]
    return ranks, [np.mean(genuine > ranked[n]) if n else None for n in allowed]


@pytest.fixture
def real_faces(lfw_features):
    """LFW's people with 20 to 29 photos as the probes, and those with one as the distractors."""
    stored = replace(read_features(lfw_features), mirror_features=None)
    people = list(map(person_of, stored.paths))
    photos = np.array(list(map(Counter(people).get, people)))
    probes = stored.take(np.flatnonzero((photos >= 20) & (photos < 30)))
    return probes, stored.take(np.flatnonzero(photos == 1))


@pytest.fixture
def made_up_faces():
    """Most probes lie near their person's centre, and a few far from it."""
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(20), 12)
    noise = 0.4 * random.normal(size=(240, 64))
    noise[20::80] *= 10
    vectors = np.float32(random.normal(size=(20, 64))[people] + noise)
    probes = Features([f"p{person:02}/{n}" for n, person in enumerate(people)], vectors, None)
    strangers = random.standard_normal((4069, 64), np.float32)
    return probes, Features([f"a/b/{n}" for n in range(4069)], strangers, None)


@pytest.mark.parametrize("coarse", [False, True])
def test_real_features_give_the_brute_force_figures(real_faces, tmp_path, monkeypatch, coarse):
    check_against_brute_force(*real_faces, tmp_path, monkeypatch, coarse)


@pytest.mark.parametrize("coarse", [False, True])
def test_made_up_features_do_too(made_up_faces, tmp_path, monkeypatch, coarse):
    check_against_brute_force(*made_up_faces, tmp_path, monkeypatch, coarse)


def check_against_brute_force(probes, distractors, tmp_path, monkeypatch, coarse):
    if coarse:
        monkeypatch.setattr(screens, "_FEWEST_MULTIPLICATIONS", 0)
        monkeypatch.setattr(screens, "_MOST_PASSED", 1)  # Or float32 would take over.
    distractors.features[::400] = probes.features[:11]  # These tie with mates.
    people = np.array(list(map(person_of, probes.paths)))

    fars = [1e-7, 1e-6, 1e-5, 1e-3]
    results = facecaffe.megaface_eval(
        probes=save(tmp_path / "p", probes),
        distractors=save(tmp_path / "d", distractors),
        max_rank=30,
        far=fars,
    ).by_size
    assert [one.distractors for one in results] == [10, 100, 1000, 4069]
    places = np.random.default_rng(0).permutation(4069)
    for result in results:
        subset = distractors.features[places < result.distractors]
        ranks, tars = brute_force(probes.features, people, subset, fars)
        assert np.array_equal(result.ranks, np.minimum(ranks, 31))
        assert result.cmc == [np.mean(ranks <= k) for k in range(1, 31)]
        assert [result.tar_at_far[far] for far in fars] == tars
    assert ranks.max() > 30
    assert 0.9 < results[-1].cmc[0] < results[0].cmc[0]


@pytest.fixture
def tiny(tmp_path):
    """The second distractor lies between Ann's two faces. Bo's third is noise."""
    probes = ["Ann A/Ann A_1.png", "Ann A/Ann A_2.png", "Bo/Bo_1.png", "Bo/Bo_2.png", "Bo/Bo 3.png"]
    degrees = np.radians([0, 20, 90, 100, 200, 170, 10, 300])
    points = np.column_stack([np.cos(degrees), np.sin(degrees)]).astype(np.float32)
    save(tmp_path / "p.h5", Features(probes, 2 * points[:5], None), aligner="one", blob="f")
    save(
        tmp_path / "d.h5",
        Features([f"a/b/{n}.jpg" for n in range(3)], points[5:], None),
        aligner="one",
        blob="f",
    )
    return tmp_path


def scored(one_caffe, folder, *flags):
    one_caffe.tool(
        "megaface_eval",
        "--probes",
        "p.h5",
        "--distractors",
        "d.h5",
        "--json",
        "out",
        "--force",
        *flags,
        cwd=folder,
    )
    return json.loads((folder / "out").read_text())


def test_noise_lists_and_the_devkits_lists(any_caffe, tiny):
    result = scored(any_caffe, tiny)
    assert (result["rank1"], result["tar_at_far_1e-06"]) == (2 / 8, None)
    (tiny / "pn").write_text("# A comment\nBo_3.jpg\n")
    (tiny / "dn").write_text("7\ta/b/1.jpg\n")
    result = scored(any_caffe, tiny, "--probe-noise", "pn", "--distractor-noise", "dn")
    assert (result["rank1"], result["distractors"]) == (1, 2)

    (tiny / "pl").write_text(
        json.dumps({"path": ["Ann A/Ann A_1", "Ann A/Ann A_2.gif"], "id": [7, 7]})
    )
    for name, numbers in [("small", [2]), ("large", [0, 1])]:
        (tiny / name).write_text(json.dumps({"path": [f"a/b/{n}.jpg" for n in numbers]}))
    result = scored(any_caffe, tiny, "--probe-list", "pl", "--distractor-lists", "large", "small")
    assert [(one["distractors"], one["rank1"]) for one in result["by_size"]] == [(1, 1), (2, 0)]
    (tiny / "large").write_text(json.dumps({"path": ["a/b/9.jpg"]}))
    with pytest.raises(InputError, match=r"lacks 1 of the 1 images .* a/b/9\.jpg"):
        facecaffe.megaface_eval(
            probes=tiny / "p.h5", distractors=tiny / "d.h5", distractor_lists=[tiny / "large"]
        )


@pytest.mark.parametrize("origin", [{"aligner": "two"}, {}, {"aligner": "one", "blob": "g"}])
def test_sets_that_were_not_made_alike_are_refused(engine, tiny, origin):
    save(tiny / "d.h5", read_features(tiny / "d.h5"), **origin)
    done = engine.tool(
        "megaface_eval", "--probes", "p.h5", "--distractors", "d.h5", cwd=tiny, check=False
    )
    assert_refused(done, "differ in their", "--allow-mixed")
    assert "inflates" in scored(engine, tiny, "--allow-mixed")["notes"][0]


def test_bin_files_both_ways(any_caffe, tiny):
    any_caffe.tool("megaface_bin", "p.h5", "bins", "--ending", "_x.bin", cwd=tiny)
    assert (tiny / "bins/Ann A/Ann A_1.png_x.bin").read_bytes() == struct.pack(
        "<4i2f", 2, 1, 4, 5, 1, 0
    )
    any_caffe.tool("megaface_bin", "bins", "back.h5", "--ending", "_x.bin", cwd=tiny)
    before, after = read_features(tiny / "p.h5"), read_features(tiny / "back.h5")
    assert (after.paths, after.origin) == (sorted(before.paths), before.origin)
    assert after.features == pytest.approx(before.features[np.argsort(before.paths)] / 2)


def test_bin_files_of_doubles_and_cut_off_ones(tmp_path):
    content = struct.pack("<4i3d", 3, 1, 4, 6, 1, 2, 3)
    (tmp_path / "a").write_bytes(content)
    assert devkit.read_bin(tmp_path / "a").tolist() == [1, 2, 3]
    for length in [0, 20]:
        (tmp_path / "a").write_bytes(content[:length])
        with pytest.raises(InputError, match="is not a whole feature file"):
            devkit.read_bin(tmp_path / "a")


def test_distractors_are_streamed(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((100_000, 256), np.float32)
    save(tmp_path / "d", Features(["x"] * len(vectors), vectors, None))
    save(tmp_path / "p", Features(["a/1", "a/2", "b/1"], vectors[:3], None))
    tracemalloc.start()
    facecaffe.megaface_eval(probes=tmp_path / "p", distractors=tmp_path / "d")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.nbytes / 2


def test_blank_distractors_are_refused(tiny):
    blank = Features(["a/b/0.jpg"], np.zeros((1, 2), np.float32), None)
    save(tiny / "d.h5", blank, aligner="one", blob="f")
    with pytest.raises(InputError, match="all zeros for a/b/0"):
        facecaffe.megaface_eval(probes=tiny / "p.h5", distractors=tiny / "d.h5")
