"""Features and pairs in memory score as they do in files, and unclear ones are refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import facecaffe
from face_eval.embeddings import Embeddings
from face_eval.verification.drawing import write_random_pairs
from face_eval.verification.pairs import read_pairs
from face_io.errors import ArgumentError, InputError
from face_io.features import Features, read_features, write_features

random = np.random.default_rng(0)
PEOPLE = np.repeat(np.arange(100), 4)
NAMES = [f"p{person}/{row}.jpg" for row, person in enumerate(PEOPLE)]
CENTRES = random.normal(size=(100, 12))[PEOPLE]
VECTORS = CENTRES + random.normal(size=CENTRES.shape)
MIRRORS = CENTRES + random.normal(size=CENTRES.shape)
STRANGERS = random.normal(size=(300, 12))


def save(path, names, vectors, mirrors=None):
    if mirrors is not None:
        mirrors = np.float32(mirrors)
    write_features(path, [Features(names, np.float32(vectors), mirrors)], {}, force=True)
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrays")
    write_random_pairs(folder / "pairs.txt", NAMES, PEOPLE, per_kind=200, seed=0)
    save(folder / "plain.h5", NAMES, VECTORS)
    save(folder / "mirrored.h5", NAMES, VECTORS, MIRRORS)
    return folder


@pytest.fixture(scope="module")
def numbered(files):
    """The pairs file as an array of (first row, second row, same)."""
    pairs = read_pairs(files / "pairs.txt")
    return np.column_stack([pairs.locate(NAMES, "")[pairs.members], pairs.same])


@pytest.fixture(scope="module")
def expected(files):
    scores = facecaffe.lfw_eval(files / "pairs.txt", features=files / "plain.h5", pca=6)
    assert 0.6 < scores.accuracy < 0.9  # So that a wrong order of rows or folds would show.
    return scores


def by_name(numbered):
    return [(NAMES[first], NAMES[second], bool(same)) for first, second, same in numbered]


@pytest.mark.parametrize(
    "features",
    [
        Embeddings(VECTORS, names=NAMES),
        Embeddings(VECTORS[::-1], names=map(Path, NAMES[::-1])),
        Embeddings(VECTORS, names=np.array(NAMES, "S")),
        dict(zip(NAMES, VECTORS)),
        dict(zip(NAMES, torch.tensor(VECTORS)[:, None])),
        pd.DataFrame(VECTORS, index=NAMES).sample(frac=1, random_state=0),
        pd.Series(list(VECTORS), index=NAMES),
    ],
)
def test_named_vectors_score_as_their_file(files, numbered, expected, features):
    for pairs in (str(files / "pairs.txt"), by_name(numbered), np.array(by_name(numbered))):
        scores = facecaffe.lfw_eval(pairs, features=features, pca=6)
        assert np.array_equal(scores.margins, expected.margins)


@pytest.mark.parametrize(
    "as_given",
    [
        np.asarray,
        np.asfortranarray,
        np.ndarray.tolist,
        list,
        pd.DataFrame,
        torch.tensor,
        lambda array: list(torch.tensor(array)),
        lambda array: zip(*torch.tensor(array).T) if array.dtype == int else array[..., None, None],
        lambda array: array.astype(np.float32),
    ],
)
def test_row_numbers_score_as_the_pairs_file(numbered, expected, as_given):
    scores = facecaffe.lfw_eval(as_given(numbered), features=as_given(VECTORS), pca=6)
    assert np.array_equal(scores.margins, expected.margins)
    assert scores.rows() == [{**expected.rows()[0], "model": "features"}]


def test_a_fourth_value_gives_the_fold(numbered, expected):
    folds = 7 + 2 * expected.pairs.folds
    by_kind = np.argsort(numbered[:, 2], kind="stable")
    pairs = np.column_stack([numbered, folds])[by_kind]
    scores = facecaffe.lfw_eval(pairs, features=VECTORS, pca=6)
    assert scores.fold_accuracies == expected.fold_accuracies


def test_mirrors_several_models_and_people(files, numbered):
    options = {"row": ["concat(a, a.mirror)", "svm(a, b)"], "scorer": "joint-bayesian", "pca": 6}
    stored = [files / "mirrored.h5", files / "plain.h5"]
    expected = facecaffe.lfw_eval(files / "pairs.txt", features=stored, **options)
    mirrors = dict(zip(NAMES[::-1], MIRRORS[::-1]))
    named = [Embeddings(dict(zip(NAMES, VECTORS)), mirrors=mirrors), str(stored[1])]
    unnamed = [Embeddings(VECTORS, people=PEOPLE, mirrors=MIRRORS), Embeddings(VECTORS)]
    for features in (named, unnamed):
        scores = facecaffe.lfw_eval(numbered, features=features, **options)
        for row, expected_row in zip(scores.scored_rows, expected.scored_rows, strict=True):
            assert row.result.margins == pytest.approx(expected_row.result.margins)


def test_fitting_on_arrays_leaves_out_the_people_in_the_pairs(numbered):
    outside = Embeddings(MIRRORS, people=PEOPLE + 90)
    tested = Embeddings(VECTORS, people=PEOPLE)
    (note,) = facecaffe.lfw_eval(numbered, features=tested, fit_on=outside).notes
    assert note == "Fitted on 360 outside faces; 40 of people in the pairs were left out."
    assert "unchecked" in facecaffe.lfw_eval(numbered, features=VECTORS, fit_on=outside).notes[1]
    with pytest.raises(InputError, match="nothing says whom the rows of fit_on show"):
        facecaffe.lfw_eval(numbered, features=tested, fit_on=MIRRORS)
    with pytest.raises(InputError, match="features has 12 dimensions, and fit_on 5"):
        narrow = Embeddings(MIRRORS[:, :5], people=PEOPLE + 100)
        facecaffe.lfw_eval(numbered, features=tested, fit_on=narrow)


def changed(array, index, value):
    copy = np.array(array, float)
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (VECTORS[0], r"must be N x D.*\(12,\)"),
        (VECTORS[:, :1], "two or more numbers"),
        (VECTORS[:0], r"shape \(0, 12\)"),
        ([VECTORS, MIRRORS], "give several models as a list of Embeddings"),
        (VECTORS[None], r"shape \(1, 400, 12\)"),
        ([Embeddings(VECTORS), MIRRORS], "give each array in it as"),
        ([[1, 2], [3]], "All rows must have one length"),
        (pd.DataFrame({"name": NAMES, "x": VECTORS[:, 0]}), "must all be numbers"),
        (VECTORS + 1j, "must all be numbers"),
        (changed(VECTORS, (7, 3), np.nan), "`features`: .*NaN or infinite values in row 7"),
        (changed(VECTORS, [7, 9], 1e300), "rows 7, 9 are too long or too short"),
        (VECTORS * 1e-30, "too long or too short"),
        (np.ma.masked_greater(VECTORS, 3), "are masked"),
        (torch.tensor(VECTORS, requires_grad=True), r"\.detach\(\)"),
        (dict(enumerate(VECTORS)), "must be text or a path, not 0"),
        (pd.DataFrame(VECTORS).iloc[::-1], "could be positions or labels"),
        ([Embeddings(VECTORS), Embeddings(VECTORS[:-1])], "differ in their rows or their names"),
        (VECTORS.T, "the rows of features run from 0 to 11"),
        (Embeddings(VECTORS, people=np.roll(PEOPLE, 1)), "Do rows count from 0"),
    ],
)
def test_faulty_features_are_refused(numbered, features, message):
    with pytest.raises(InputError, match=message):
        facecaffe.lfw_eval(numbered, features=features)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": NAMES[1:]}, r"`names` must have one entry for each of the 400 vectors"),
        ({"names": PEOPLE.astype(str)}, "several vectors have the name 0, 1"),
        ({"people": PEOPLE[1:]}, r"`people` must .* shape \(399,\)"),
        ({"people": VECTORS[:, 0]}, "must hold text or whole numbers"),
        ({"people": {"a": 1}}, "the vectors have no names"),
        ({"names": NAMES, "people": {NAMES[0]: 1}}, "no entry for p0/1.jpg"),
        ({"mirrors": MIRRORS[1:]}, r"the mirrors have the shape \(399, 12\)"),
        ({"mirrors": changed(MIRRORS, 2, np.inf)}, "the mirrors have NaN or infinite"),
        ({"names": pd.Series(NAMES), "people": pd.Series(PEOPLE)[::-1]}, "different pandas index"),
        ({"vectors": dict(zip(NAMES, VECTORS)), "names": NAMES}, "leave out `names`"),
        ({"vectors": pd.DataFrame(VECTORS, NAMES), "names": NAMES[::-1]}, "in another order"),
    ],
)
def test_parts_that_do_not_go_together_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Embeddings(**{"vectors": VECTORS, **arguments})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pairs: pairs.T, r"have the shape \(3, 400\)"),
        (lambda pairs: pairs[:, :2], r"have the shape \(400, 2\)"),
        (lambda pairs: pairs[:9], "10 or more rows"),
        (lambda pairs: [*pairs.tolist(), (1, 2)], r"have the shape \(401,\)"),
        (lambda pairs: changed(pairs, (5, 0), -1), "pair 5 has the row -1"),
        (lambda pairs: changed(pairs, (5, 1), 400), "pair 5 has the row 400"),
        (lambda pairs: changed(pairs, (5, 1), 2.5), "pair 5 has 2.5 for an image"),
        (lambda pairs: changed(pairs, (5, 2), np.nan), "pair 5 has nan for `same`"),
        (lambda pairs: pairs[:, ::-1], r"pair 0 has \d+ for `same`"),
        (lambda pairs: [(NAMES[0], 1, True), *pairs.tolist()], "all names or all row numbers"),
        (lambda pairs: pairs[np.argsort(pairs[:, 2])], "pairs 0 to 39 all show different people"),
        (lambda pairs: pairs[pairs[:, 2] == 1], "must be of both kinds"),
        (lambda pairs: pairs[:, [0, 1, 2, 2]], "the fold of pair 20 has only pairs of different"),
        (lambda pairs: np.column_stack([pairs, np.ones(400)]), "all the pairs are in one fold"),
        (lambda pairs: np.column_stack([pairs, VECTORS[:, 0]]), "for its fold"),
        (lambda pairs: changed(pairs, 5, (3, 3, 0)), "pair 5 has one image twice"),
        (by_name, "needs the images' names"),
    ],
)
def test_faulty_pairs_are_refused(numbered, spoil, message):
    with pytest.raises(InputError, match=message):
        facecaffe.lfw_eval(spoil(numbered), features=VECTORS)


def test_reversed_labels_are_refused_where_anything_shows_it(numbered):
    reversed_pairs = np.column_stack([numbered[:, :2], 1 - numbered[:, 2]])
    with pytest.raises(InputError, match="are reversed"):
        facecaffe.lfw_eval(reversed_pairs, features=Embeddings(VECTORS, names=NAMES))
    with pytest.raises(InputError, match="does True mean the same person"):
        facecaffe.lfw_eval(reversed_pairs, features=Embeddings(VECTORS, people=PEOPLE))


def test_row_numbers_cannot_name_images_for_a_model(numbered):
    with pytest.raises(InputError, match="cannot name images for a model"):
        facecaffe.lfw_eval(numbered, model="deploy.prototxt", weights="w", images="faces")


def test_the_callers_arrays_stay_as_they_were(numbered, tmp_path):
    vectors = np.float32(VECTORS)  # This type is used where it lies, without a copy.
    pairs = numbered.copy()
    embeddings = Embeddings(vectors, names=NAMES, mirrors=vectors)
    assert np.shares_memory(embeddings.vectors, vectors)
    (tmp_path / "noise").write_text("0.jpg\n")
    facecaffe.lfw_eval(pairs, features=embeddings, fusion="all", row="select(1)")
    facecaffe.megaface_eval(probes=embeddings, distractors=vectors, probe_noise=tmp_path / "noise")
    assert np.array_equal(vectors, np.float32(VECTORS))
    assert np.array_equal(pairs, numbered)
    assert vectors.flags.writeable


def test_cfp_takes_both_lists_of_pairs(numbered, tmp_path):
    harder = numbered.copy()
    harder[::5, 2] = 1 - harder[::5, 2]
    protocol = {"FP": harder, "FF": numbered}
    scores = facecaffe.cfp_eval(protocol, features=VECTORS, json=tmp_path / "out")
    assert scores.frontal_accuracy == facecaffe.lfw_eval(numbered, features=VECTORS).accuracy
    assert scores.accuracy == facecaffe.lfw_eval(harder, features=VECTORS).accuracy
    assert scores.accuracy < scores.frontal_accuracy
    assert [(row["protocol"], "eer" in row) for row in scores.rows()] == [("FF", 1), ("FP", 1)]
    assert list(json.loads((tmp_path / "out").read_text())) == ["FF", "FP"]
    with pytest.raises(ArgumentError, match="keys 'FF' and 'FP'"):
        facecaffe.cfp_eval(numbered, features=VECTORS)


def test_megaface_scores_arrays_as_their_files(files, tmp_path, monkeypatch):
    monkeypatch.setattr("face_eval.megaface.evaluation._ROWS_AT_ONCE", 128)
    distractors = save(tmp_path / "d.h5", [f"a/b/{row}" for row in range(300)], STRANGERS)
    expected = facecaffe.megaface_eval(probes=files / "plain.h5", distractors=distractors, far=0.01)
    probes = Embeddings(torch.tensor(VECTORS), people=torch.tensor(PEOPLE))
    scores = facecaffe.megaface_eval(probes=probes, distractors=STRANGERS, far=0.01)
    assert 0 < scores.rank1 < 1
    assert scores.rows() == expected.rows()
    assert scores.cmc == expected.cmc


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"probes": VECTORS}, "nothing says whom the rows of probes show"),
        ({"probes": Embeddings(VECTORS, people=[None, *PEOPLE[1:]])}, "no person for probes row 0"),
        ({"distractors": STRANGERS[:, :5]}, "the probes have 12 dimensions, the distractors 5"),
        ({"distractors": changed(STRANGERS, 4, 0)}, "all zeros for distractors row 4"),
        ({"distractor_noise": "noise.txt"}, "noise.txt needs the images' names"),
        ({"far": []}, "`far` is empty"),
    ],
)
def test_faulty_arrays_for_megaface_are_refused(arguments, message):
    sound = {"probes": Embeddings(VECTORS, people=PEOPLE), "distractors": STRANGERS}
    with pytest.raises(InputError, match=message):
        facecaffe.megaface_eval(**{**sound, **arguments})


def test_bin_files_follow_the_arrays(tmp_path):
    for vectors in (VECTORS[:3], MIRRORS[:3]):  # The second call must replace the first's files.
        facecaffe.megaface_bin(dict(zip(NAMES, vectors)), tmp_path / "bins", ending=".bin")
        back = facecaffe.megaface_bin(tmp_path / "bins", tmp_path / "f", ending=".bin", force=True)
        stored = read_features(back.out)
        assert stored.paths == NAMES[:3]
        assert stored.features == pytest.approx(vectors / np.linalg.norm(vectors, axis=1)[:, None])
    with pytest.raises(InputError, match="megaface_bin needs the images' names"):
        facecaffe.megaface_bin(VECTORS, tmp_path / "other", ending=".bin")


IS_ENROLLED = np.arange(400) % 4 == 0
GALLERY = Embeddings(VECTORS[IS_ENROLLED], people=PEOPLE[IS_ENROLLED])
PROBES = Embeddings(VECTORS[~IS_ENROLLED], people=PEOPLE[~IS_ENROLLED].astype(float))


def test_a_gallery_of_arrays_scores_as_its_lists(files, tmp_path):
    poses = np.arange(400) % 3 * 22.5
    (tmp_path / "gallery").write_text("\n".join(NAMES[::4]))
    pd.DataFrame({"path": NAMES, "pose": [f"{pose:g}" for pose in poses]}).to_csv(
        tmp_path / "labels.csv", index=False
    )
    lists = {"gallery": tmp_path / "gallery", "labels": tmp_path / "labels.csv", "by": "pose"}
    expected = facecaffe.gallery_eval(features=files / "plain.h5", **lists)
    assert 0 < expected.rank1 < 1
    assert [group.group for group in expected.groups] == ["all", "0", "22.5", "45"]
    assert facecaffe.gallery_eval(features=dict(zip(NAMES, VECTORS)), **lists) == expected
    assert (
        facecaffe.gallery_eval(gallery=GALLERY, probes=PROBES, by=poses[~IS_ENROLLED]) == expected
    )


def test_probes_that_equal_the_gallery_are_remarked_on():
    (note,) = facecaffe.gallery_eval(gallery=GALLERY, probes=GALLERY).notes
    assert note.startswith("100 of the 100 probes equal a vector in the gallery")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"probes": VECTORS}, "must both say who is who"),
        ({"gallery": VECTORS, "probes": MIRRORS}, "must both say who is who"),
        ({"probes": Embeddings(VECTORS[:, :5], people=PEOPLE)}, "12 dimensions, the probes 5"),
        ({"probes": Embeddings(VECTORS, people=PEOPLE, mirrors=MIRRORS)}, "mirrors for both"),
        ({"probes": Embeddings(VECTORS, people=PEOPLE + 100)}, "no probe shows a person"),
        ({"gallery": {"a/1": [1, 2]}, "probes": {"a/1": [1, 2]}}, "in the gallery too: a/1"),
        ({"probes": None}, "are both vectors"),
        ({"features": VECTORS}, "are both vectors"),
        ({"by": "pose"}, "a label for each probe as `by`"),
        ({"by": PEOPLE}, "`by` must have one entry for each of the 300"),
    ],
)
def test_faulty_arrays_for_a_gallery_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        facecaffe.gallery_eval(**{"gallery": GALLERY, "probes": PROBES, **arguments})
