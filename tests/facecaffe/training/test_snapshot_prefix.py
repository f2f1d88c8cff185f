"""One writer for a prefix, and nothing of an earlier run destroyed."""

import json
import shutil

import pytest

import caffe
import facecaffe
from face_io.errors import InputError
from facecaffe_files import snapshot_sizes
from facecaffe_files.locks import sole_writer
from facecaffe_files.snapshot_names import Prefix
from facecaffe_files.snapshot_writer import writing
from tests.support.checks import assert_close, assert_refused, saved_weights
from tests.support.tiny_training import contents, tiny_solver


def touch(folder, *names):
    for name in names:
        (folder / name).write_text(name)


def snapshot(iteration, ending=""):
    return [f"s_iter_{iteration}.{kind}{ending}" for kind in ("caffemodel", "solverstate")]


def names_in(folder):
    return sorted(contents(folder))


def test_a_fresh_run_moves_its_own_prefix_only_and_not_before_it_writes(tmp_path):
    own = [*snapshot(5), *snapshot(10, ".h5"), "s_best.caffemodel", "s_best.json"]
    others = ["s2_iter_5.caffemodel", "s_iter_5_iter_1.caffemodel", "s_iter_5.caffemodel.bak"]
    touch(tmp_path, *own, *others)
    (tmp_path / "earlier-run-7").write_text("a user's file")
    said = []
    with writing(Prefix(f"{tmp_path}/s"), said.append) as writer:
        writer.start_afresh()
        assert not (tmp_path / "earlier-run-8").exists()
        writer.make_room()
    assert contents(tmp_path / "earlier-run-8") == {name: name.encode() for name in own}
    assert names_in(tmp_path) == sorted([*others, "earlier-run-7"])
    assert said == [f"Earlier files of {tmp_path}/s are kept in {tmp_path}/earlier-run-8"]


BEST = ["s_best.caffemodel", "s_best.json"]


@pytest.mark.parametrize(
    ("resumed", "best", "stay", "aside"),
    [
        (10, 12, [*snapshot(5), *snapshot(10), *BEST], []),
        (5, 8, snapshot(5), [*snapshot(10), *BEST]),
        (5, 4, [*snapshot(5), *BEST], [*snapshot(10), *BEST]),
    ],
)
def test_resuming_moves_only_what_came_later(tmp_path, resumed, best, stay, aside):
    touch(tmp_path, *snapshot(5), *snapshot(10), *BEST)
    record = {"format_version": 1, "iteration": best, "score": 0.5}
    (tmp_path / "s_best.json").write_text(json.dumps(record))
    with writing(Prefix(f"{tmp_path}/s"), print) as writer:
        writer.resume(tmp_path / f"s_iter_{resumed}.solverstate")
        writer.make_room()
    assert names_in(tmp_path) == sorted(stay)
    assert names_in(tmp_path / "earlier-run-1") == sorted(aside)


TRAINERS = ["caffe train", "tool on engine", "tool on stock"]


@pytest.fixture(params=TRAINERS)
def train(request, engine):
    def run(solver, *flags, check=True):
        if request.param == "caffe train":
            return engine.run("caffe", "train", "--solver", solver, *flags, check=check)
        one_caffe = request.getfixturevalue(request.param.split()[-1])
        return one_caffe.tool("train", "--solver", solver, *flags, check=check)

    return run


@pytest.mark.parametrize("ending", ["", ".h5"])
def test_a_moved_run_is_whole_and_resumes_with_its_own_weights(train, tmp_path, ending):
    settings = f"snapshot: 3 snapshot_format: {'HDF5' if ending else 'BINARYPROTO'}"
    solver = tiny_solver(tmp_path, settings)
    train(solver)
    first = contents(tmp_path, "s_*")
    done = train(tiny_solver(tmp_path, settings, rate=0.01))
    assert f"kept in {tmp_path}/earlier-run-1" in done.stdout + done.stderr
    assert contents(tmp_path / "earlier-run-1") == first
    second = contents(tmp_path, "s_*")
    assert list(second) == list(first)

    state = tmp_path / f"earlier-run-1/s_iter_3.solverstate{ending}"
    train(tiny_solver(tmp_path, settings), "--snapshot", state)
    assert contents(tmp_path / "earlier-run-2") == second
    final = []
    for folder in tmp_path, tmp_path / "earlier-run-1":
        weights = folder / f"s_iter_6.caffemodel{ending}"
        net = caffe.Net(tmp_path / "net.prototxt", caffe.TEST, weights=weights)
        final.append(net.params["fc"][0].data)
    assert_close(*final, 0)


def test_the_starting_weights_stay_until_their_name_is_needed(train, tmp_path):
    train(tiny_solver(tmp_path))
    start = tmp_path / "s_iter_6.caffemodel"
    original = start.read_bytes()
    (tmp_path / "link").symlink_to(start)
    solver = tiny_solver(tmp_path, steps=4)
    train(solver, "--weights", tmp_path / "link")
    assert start.read_bytes() == original
    assert list(contents(tmp_path, "s_iter*")) == [*snapshot(4), start.name]

    train(tiny_solver(tmp_path), "--weights", start)
    assert start.read_bytes() != original
    assert (tmp_path / "earlier-run-2" / start.name).read_bytes() == original
    assert not (tmp_path / "earlier-run-3").exists()


def test_a_second_writer_or_a_failed_start_changes_nothing(train, tmp_path):
    solver = tiny_solver(tmp_path)
    touch(tmp_path, *snapshot(6))
    before = contents(tmp_path)
    with writing(Prefix(f"{tmp_path}/./s"), print):
        done = train(solver, check=False)
    assert_refused(done, "is being written already")
    assert "Iteration" not in done.stdout + done.stderr
    assert_refused(train(solver, "--weights", tmp_path / snapshot(6)[0], check=False), "damaged")
    assert contents(tmp_path) == before
    assert not list(tmp_path.glob("earlier*"))


def test_resuming_a_finished_run_changes_nothing(train, tmp_path):
    solver = tiny_solver(tmp_path)
    train(solver)
    before = contents(tmp_path)
    train(solver, "--snapshot", tmp_path / "s_iter_6.solverstate")
    assert contents(tmp_path) == before
    assert not list(tmp_path.glob("earlier*"))


def test_a_scripts_solvers_share_a_prefix_and_move_only_what_they_would_overwrite(tmp_path):
    path = tiny_solver(tmp_path, "snapshot: 3")
    first = caffe.get_solver(path)
    first.step(6)
    first.snapshot()
    earlier = contents(tmp_path, "s_*")
    second = caffe.get_solver(tiny_solver(tmp_path, "snapshot: 3", rate=0.01))
    second.step(3)
    assert contents(tmp_path / "earlier-run-1") == {name: earlier[name] for name in snapshot(3)}
    assert contents(tmp_path, "s_iter_6*") == {name: earlier[name] for name in snapshot(6)}

    with pytest.raises(OSError, match="being written"), sole_writer(tmp_path / "s_iter_N"):
        pass
    del first, second
    with sole_writer(tmp_path / "s_iter_N"), pytest.raises(caffe.CaffeError, match="being written"):
        caffe.get_solver(path).step(1)


def test_the_best_weights_can_start_a_run_and_are_kept(tmp_path):
    solver = tiny_solver(tmp_path, "test_iter: 1 test_interval: 2")
    facecaffe.train(solver)
    earlier = contents(tmp_path, "s_*")
    facecaffe.train(solver, weights=tmp_path / "s_best.caffemodel")
    assert contents(tmp_path / "earlier-run-1") == earlier
    assert (tmp_path / "s_best.caffemodel").read_bytes() != earlier["s_best.caffemodel"]
    assert not (tmp_path / "earlier-run-2").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"iteration": 2, "score": 1}', "has no format_version"),
        ('{"format_version": 2}', "from a newer facecaffe"),
        ('{"format_version": 1, "iteration": 2, "score": "x"}', "its score is 'x'"),
        ('{"format_version": 1, "iteration": 2, "score": NaN}', "its score is nan"),
        ('{"format_', "is damaged"),
    ],
)
def test_a_bad_record_of_the_best_is_refused(tmp_path, text, message):
    solver = tiny_solver(tmp_path, "test_iter: 1 test_interval: 2")
    facecaffe.train(solver)
    (tmp_path / "s_best.json").write_text(text)
    with pytest.raises(InputError, match=f"s_best.json .*{message}"):
        facecaffe.train(solver, snapshot=tmp_path / "s_iter_6.solverstate")


@pytest.mark.parametrize(("measure", "iteration"), [({}, 1), ({"measure": "accuracy"}, 8)])
def test_a_resumed_run_must_beat_a_best_of_the_same_measure(tmp_path, measure, iteration):
    settings = "test_iter: 1 test_interval: 2"
    facecaffe.train(tiny_solver(tmp_path, settings))
    record = {"iteration": 1, "score": 9.0, "checks_since": 0, "format_version": 1, **measure}
    (tmp_path / "s_best.json").write_text(json.dumps(record))
    best = (tmp_path / "s_best.caffemodel").read_bytes()
    solver = tiny_solver(tmp_path, settings, steps=8)
    facecaffe.train(solver, snapshot=tmp_path / "s_iter_6.solverstate")
    assert json.loads((tmp_path / "s_best.json").read_text())["iteration"] == iteration
    assert best in [file.read_bytes() for file in tmp_path.rglob("s_best.caffemodel")]


def recipe(data, out, name="softmax", **options):
    options = {"max_iter": 2, "batch_size": 4, "force": True, **options}
    return facecaffe.make_prototxt(name, data=data, out=out, net="small", **options)


@pytest.mark.parametrize(
    ("options", "fits"),
    [
        ({"max_iter": 9, "lr": 0.001, "dropout": 0.1, "jitter": False}, True),
        ({"mean": (100,)}, False),
        ({"feature_size": 32}, False),
        ({"center_weight": 0.01}, False),
    ],
)
def test_new_prototxts_keep_only_snapshots_that_fit(small_lmdbs, tmp_path, options, fits):
    recipe(small_lmdbs[0], tmp_path)
    touch(tmp_path, "snapshot_iter_2.caffemodel", "snapshot_best.caffemodel")
    before = contents(tmp_path)
    written = recipe(small_lmdbs[0], tmp_path, val=small_lmdbs[1], **options)
    assert len(contents(tmp_path, "snapshot*")) == (2 if fits else 0)
    assert contents(tmp_path / "earlier-run-1") == ({} if fits else before)
    assert written.kept == ([] if fits else [tmp_path / "earlier-run-1"])


def test_another_number_of_people_does_not_fit(faces, tmp_path):
    for person in sorted(faces.glob("synthetic*"))[:3]:
        shutil.copytree(person, tmp_path / "few" / person.name)
    recipe(faces, tmp_path / "out", "cosface")
    touch(tmp_path / "out", "snapshot_iter_2.caffemodel")
    recipe(tmp_path / "few", tmp_path / "out", "cosface")
    assert (tmp_path / "out/earlier-run-1/snapshot_iter_2.caffemodel").exists()


def test_prototxts_are_not_replaced_during_training_nor_without_force(small_lmdbs, tmp_path):
    recipe(small_lmdbs[0], tmp_path)
    touch(tmp_path, "snapshot_iter_2.caffemodel")
    before = contents(tmp_path)
    with sole_writer(tmp_path / "snapshot_iter_N"), pytest.raises(InputError, match="being writ"):
        recipe(small_lmdbs[0], tmp_path, feature_size=32)
    with pytest.raises(InputError, match=r"exists.*force=True"):
        recipe(small_lmdbs[0], tmp_path, feature_size=32, force=False)
    assert contents(tmp_path) == before


def test_fine_tuning_in_place_always_starts_from_the_same_weights(small_lmdbs, tmp_path):
    recipe(small_lmdbs[0], tmp_path)
    facecaffe.train(tmp_path / "solver.prototxt")
    final = tmp_path / "snapshot_iter_2.caffemodel"
    recipe(small_lmdbs[0], tmp_path, finetune=final, lr=0.1)
    results = []
    for _ in range(2):
        facecaffe.train(tmp_path / "solver.prototxt")
        results.append(saved_weights(final))
    assert_close(*results, 0)


@pytest.mark.parametrize(
    ("settings", "fits"), [("", True), ('type: "Adam"', False), ("snapshot_diff: true", False)]
)
def test_a_net_too_large_for_protobuf_is_refused_before_a_step(
    tmp_path, monkeypatch, settings, fits
):
    monkeypatch.setattr(snapshot_sizes, "MOST_BYTES", 4 * 15)  # The net has 15 parameters.
    path = tiny_solver(tmp_path, settings)
    solver = caffe.get_solver(path)
    if fits:
        solver.solve()
        assert list(contents(tmp_path, "s_*")) == snapshot(6)
        return
    with pytest.raises(caffe.CaffeError, match="snapshot_format: HDF5"):
        solver.solve()
    assert solver.iter == 0
    with pytest.raises(InputError, match="snapshot_format: HDF5"):
        facecaffe.train(path)


def test_a_recipe_too_large_for_protobuf_is_saved_as_h5(small_lmdbs, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot_sizes, "MOST_BYTES", 10_000)
    written = recipe(small_lmdbs[0], tmp_path, "center", val=small_lmdbs[1])
    assert written.final_weights == tmp_path / "snapshot_iter_2.caffemodel.h5"
    facecaffe.train(tmp_path / "solver.prototxt", patience=5)
    nets = [
        caffe.Net(tmp_path / "deploy.prototxt", caffe.TEST, weights=tmp_path / name)
        for name in ("snapshot_iter_2.caffemodel.h5", "snapshot_best.caffemodel.h5")
    ]
    assert_close(*(net.params["feature"][0].data for net in nets), 0)
    with pytest.raises(caffe.CaffeError, match="save_hdf5"):
        nets[0].save(tmp_path / "w.caffemodel")


def test_stock_caffe_is_not_left_to_abort_at_an_h5_snapshot(stock, tmp_path):
    solver = tiny_solver(tmp_path, "snapshot_format: HDF5")
    net = tmp_path / "net.prototxt"
    net.write_text(net.read_text().replace('name: "fc"', 'name: "head/fc"'))
    assert_refused(stock.tool("train", "--solver", solver, check=False), "'head/fc'", "slashes")
