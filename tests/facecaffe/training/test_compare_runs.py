import csv
import json
import shutil

import pytest

import caffe
import facecaffe
from facecaffe.training.runs.differences import differing, flat_settings
from tests.support.tiny_training import NET, tiny_solver

CHECKED = "test_iter: 1 test_interval: 2"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folder of the runs `a` and `=b`, and what train returned for each."""
    folder = tmp_path_factory.mktemp("runs")
    wider = NET.replace("num_output: 3", "num_output: 4")
    first = facecaffe.train(tiny_solver(folder / "a", CHECKED))
    second = facecaffe.train(tiny_solver(folder / "=b", CHECKED, rate=-0.1, net=wider))
    return folder, first, second


def test_it_gives_scores_and_only_the_settings_that_differ(runs):
    folder, first, second = runs
    compared = facecaffe.compare_runs([first.solver, folder / "=b", second.solverstate])
    assert compared.runs == [str(folder / "a"), str(folder / "=b")]
    assert compared.differences == {
        "solver.base_lr": [0.1, -0.1],
        "layer fc: inner_product_param.num_output": [3, 4],
    }
    one, other = compared.rows()
    assert (one["step"], one["ended_by"], one["best_step"]) == (6, "max_iter", 6)
    assert one["loss"] == pytest.approx(first.losses[-1])
    assert other["test net loss start"] == pytest.approx(second.losses[0])
    assert other["test net loss best"] == pytest.approx(second.losses[2])
    assert other["test net loss last"] == pytest.approx(second.check.value)


def test_the_command_prints_and_writes_all_of_it(engine, runs, tmp_path):
    files = {name: tmp_path / f"runs.{name}" for name in ("svg", "json", "csv")}
    flags = ["--out", files["svg"], "--json", files["json"], "--csv", files["csv"]]
    shown = engine.tool("compare_runs", ".", *flags, cwd=runs[0]).stdout
    assert ["solver.base_lr", "-0.1", "0.1"] in [line.split() for line in shown.splitlines()]
    for label in ["a: train loss", "=b: test net loss", "a: train rate"]:
        assert label in files["svg"].read_text()
    assert json.loads(files["json"].read_text())["differences"]["solver.base_lr"] == [-0.1, 0.1]
    rows = list(csv.DictReader(files["csv"].read_text("utf-8-sig").splitlines()))
    assert [row["run"] for row in rows] == ["'=b", "a"]


def test_a_run_can_be_looked_at_while_it_trains(tmp_path):
    seen = []

    def look(now):
        [summary] = facecaffe.compare_runs(tmp_path).summaries
        seen.append((summary["step"], summary["ended_by"]))

    facecaffe.train(tiny_solver(tmp_path, steps=2), callback=look)
    assert seen == [(1, "unfinished"), (2, "unfinished")]


def test_two_prefixes_in_a_folder_are_two_runs(runs, tmp_path):
    for name in "xy":
        shutil.copy(runs[0] / "a/s_record.jsonl", tmp_path / f"{name}_record.jsonl")
    compared = facecaffe.compare_runs(tmp_path)
    assert (compared.runs, compared.differences) == ([f"{tmp_path}/x", f"{tmp_path}/y"], {})


def test_a_python_layers_options_differ_one_by_one_and_a_missing_layer_once():
    def settings(margin, *others):
        python = {"layer": "CosFace", "param_str": f"{{margin: {margin}, scale: 30}}"}
        return flat_settings(
            {"net": {"layer": [{"name": "head", "python_param": python}, *others]}}
        )

    drop = {"name": "drop", "type": "Dropout", "dropout_param": {"dropout_ratio": 0.5}}
    assert differing([settings(0.2), settings(0.35, drop)]) == {
        "layer head: margin": ["0.2", "0.35"],
        "layer drop": [None, "Dropout"],
    }


def test_a_run_without_a_record_is_sent_to_plot_log(tmp_path):
    solver = tiny_solver(tmp_path)
    with pytest.raises(facecaffe.MissingFile, match="been trained"):
        facecaffe.compare_runs(solver)
    caffe.get_solver(solver).solve()
    (tmp_path / "train.log").write_text("Iteration 0, loss = 2.5\n")
    for named in [tmp_path, solver, tmp_path / "train.log"]:
        with pytest.raises(facecaffe.InputError, match="plot_log"):
            facecaffe.compare_runs(named)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "from a newer facecaffe"),
        ('"format_version": 1, ', "", "not the record of a run"),
        ('"rate": 0.1', '"rate": "fast"', "line 3 is damaged .its rate is 'fast'"),
        ('"kind": "check"', '"kind": check', "line 2 is damaged"),
    ],
)
def test_a_damaged_record_is_refused_by_its_line(runs, tmp_path, old, new, message):
    text = (runs[0] / "a/s_record.jsonl").read_text()
    (tmp_path / "copy.jsonl").write_text(text.replace(old, new))
    with pytest.raises(facecaffe.InputError, match=message):
        facecaffe.compare_runs(tmp_path / "copy.jsonl")


def test_a_setting_with_several_values_goes_into_one_cell(small_lmdbs, tmp_path):
    for steps in 2, 4:
        options = {"net": "deepid2", "max_iter": steps, "batch_size": 2}
        out = tmp_path / f"{steps}"
        facecaffe.train(
            facecaffe.make_prototxt("softmax", data=small_lmdbs[0], out=out, **options).solver
        )
    facecaffe.compare_runs(tmp_path, csv=tmp_path / "runs.csv")
    rows = csv.DictReader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines())
    assert [row["solver.stepvalue"] for row in rows] == ["[1, 2]", "[2, 3]"]


def test_a_fresh_layer_keeps_its_name_beside_the_one_that_it_avoids():
    layers = [{"name": "fc", "type": "InnerProduct"}, {"name": "fc_new", "type": "Scale"}]
    settings = flat_settings({"net": {"layer": layers}})
    assert (settings["layer fc"], settings["layer fc_new"]) == ("InnerProduct", "Scale")
