"""The evaluators as functions: results agree with their files, and with what commands print."""

import csv
import json
import logging

import numpy as np
import pytest

import facecaffe
from face_eval import energy
from face_eval.verification.pairs import pairs_of
from face_io.errors import ArgumentError, OutputExists
from face_io.features import Features, write_features
from face_io.provenance.overlap import Overlaps
from facecaffe.cli.text import verification as text


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Forty pairs of noisy features, in pairs.txt and f.h5 of the current folder."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(size=(21, 8)), 2, axis=0)
    vectors, mirrors = np.float32(centres + random.normal(size=(2, 42, 8)))
    paths = [f"p{row // 2}/{row % 2}.jpg" for row in range(42)]
    write_features(tmp_path / "f.h5", [Features(paths, vectors, mirrors)], {}, False)
    lines = [f"{paths[row]} {paths[row + 1]} {1 - row % 2}" for row in range(40)]
    (tmp_path / "pairs.txt").write_text("\n".join(lines))
    return tmp_path


def test_the_result_is_what_the_files_and_the_command_say(folder, capsys):
    options = {"fusion": ["original", "concat"], "json": "out.json", "csv": "out.csv"}
    scores = facecaffe.lfw_eval(pairs="pairs.txt", features="f.h5", details=True, **options)
    assert capsys.readouterr() == ("", "")
    content = json.loads((folder / "out.json").read_text())
    assert content["headline"]["accuracy"] == scores.accuracy == np.mean(scores.fold_accuracies)
    assert scores.accuracy == pytest.approx(np.mean((scores.margins > 0) == scores.pairs.same))
    assert [row["accuracy"] for row in content["results"]] == [
        row["accuracy"] for row in scores.rows()
    ]
    with open(folder / "out.csv") as file:
        assert next(csv.reader(file)) == ["pairs", *scores.rows()[0]]
    text.lfw_eval(scores)
    assert f"Headline: {100 * scores.accuracy:.2f} ± " in capsys.readouterr().out
    with pytest.raises(OutputExists, match="force=True"):
        facecaffe.lfw_eval("pairs.txt", features="f.h5", **options)


def test_details_and_folds_add_to_the_rows(folder):
    def first_row(**options):
        return facecaffe.lfw_eval("pairs.txt", features="f.h5", **options).rows()[0]

    plain = first_row()
    details = {"eer", "auc", "tar_at_far_0.01", "tar_at_far_0.001"}
    assert set(first_row(details=True)) - set(plain) == details
    with_folds = first_row(show_folds=True)
    folds = [with_folds.pop(f"fold{number}") for number in range(1, 11)]
    assert with_folds == plain
    assert np.mean(folds) == plain["accuracy"]


def test_a_sweep_tries_every_fusion_and_notes_go_to_the_log(folder, caplog):
    scores = facecaffe.lfw_eval("pairs.txt", features="f.h5", sweep=range(2, 7, 2))
    assert [list(row.by_size) for row in scores.scored_rows] == [[None, 6, 4, 2]] * 8
    with caplog.at_level(logging.WARNING, "facecaffe"):
        facecaffe.lfw_eval("pairs.txt", features="f.h5", pca=[4, 99])
    assert caplog.messages == ["lfw_eval: f.h5, concat: PCA sizes above 16 are not possible."]


def test_a_plain_score_imports_nothing_slow(engine, folder):
    code = (
        "import sys, facecaffe; facecaffe.lfw_eval('pairs.txt', features='f.h5').rows(); "
        "print(*sorted({'sklearn', 'scipy', 'matplotlib', 'torch', 'numpy'} & set(sys.modules)))"
    )
    assert engine.run("python", "-c", code, cwd=folder).stdout == "numpy\n"


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("lfw_eval", {"pairs": "p"}, "give `features` or `images`"),
        ("lfw_eval", {"pairs": "p", "model": "m"}, "`images` go together"),
        ("lfw_eval", {"pairs": "p", "features": "f", "pca": 4, "sweep": 4}, "only one of `pca`"),
        ("energy", {"model": "m", "weights": "w", "out": "o", "pairs": "p"}, "go together"),
        ("gallery_eval", {"features": "f"}, "give `gallery` or `multi_pie`"),
        ("gallery_eval", {"gallery": "g"}, "give `features`"),
        ("gallery_eval", {"features": "f", "gallery": "g", "by": "pose"}, "`by` needs `labels`"),
        ("gallery_eval", {"features": "f", "multi_pie": True, "probes": "p"}, "only one of"),
        (
            "ijba_eval",
            {"protocol": "p", "features": "f", "fitted": "s", "scorer": "routing"},
            "only one of `fitted`",
        ),
    ],
)
def test_arguments_that_do_not_go_together(command, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        getattr(facecaffe, command)(**arguments)


def test_energy_keeps_the_dimensions_that_the_head_uses():
    head = np.array([[0.1, -3, 0, 2, 9], [0, 3, 0.2, 1, 9]])  # The last column holds the biases.
    assert energy.energy_of(head).tolist() == [0.1, 6, 0.2, 3]
    rows = [(f"p{n}/0", f"{'pq'[n % 2]}{n}/1", n % 2 == 0) for n in range(400)]
    pairs = pairs_of(None, rows, np.arange(400) // 40)
    random = np.random.default_rng(0)
    vectors = 9 * random.normal(size=(800, 4))
    vectors[:, [1, 3]] = random.normal(size=(800, 2))[pairs.people]  # Only these show the person.
    features = Features(pairs.images, vectors, vectors)
    two, four = energy.accuracies(features, pairs, head, [99, 2], Overlaps())
    assert (two.dimensions, four.dimensions) == (2, 4)
    assert two.feature_accuracy > 0.95
    assert four.feature_accuracy < 0.6
    assert four.output_accuracy > four.feature_accuracy + 0.1  # The head damps the noise.
