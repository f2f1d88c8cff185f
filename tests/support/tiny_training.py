"""A net that trains in no time, for tests of what goes on around training."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import facecaffe

NET = """
layer { name: "d" type: "DummyData" top: "x" top: "label" dummy_data_param {
    shape { dim: 2 dim: 4 } shape { dim: 2 }
    data_filler { type: "constant" value: 0.5 } data_filler { type: "constant" value: 1 } } }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc"
    inner_product_param { num_output: 3 } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" }
"""


def tiny_solver(folder, settings="", steps=6, rate=0.1, net=NET):
    """Its snapshots have the prefix `s`. `settings` come first, so they may be a note."""
    folder.mkdir(exist_ok=True)
    (folder / "net.prototxt").write_text(net)
    solver = folder / "solver.prototxt"
    solver.write_text(
        f'{settings}\nnet: "{folder}/net.prototxt" base_lr: {rate} lr_policy: "fixed" '
        f'momentum: 0.5 max_iter: {steps} snapshot_prefix: "{folder}/s"\n'
    )
    return solver


def contents(folder, pattern="[!.]*"):
    """The bytes of each file, by name. A missing folder has none."""
    return {file.name: file.read_bytes() for file in sorted(folder.glob(pattern)) if file.is_file()}


def held_by_this_process(folder):
    """Its child processes, and the files under `folder` that it has open or mapped."""
    held = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # That process has ended meanwhile.
            if f"PPid:\t{os.getpid()}\n" in status.read_text(errors="replace"):
                held.add(f"process {status.parent.name}")
    files = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    files += [line.split(None, 5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    return held | {file for file in files if file.startswith(str(folder))}


def train_three_times_and_score(folder):
    """As a notebook might: once to the end, once into an error, and once from a thread.

    `folder` has `db`, `test` and `pairs.txt`. Returns what was seen, as plain values.
    """
    before = held_by_this_process(folder)
    recipe = facecaffe.make_prototxt(
        "center", data=folder / "db", out=folder / "run", net="small", max_iter=4, batch_size=8
    )
    seen = {"during": set()}

    def look(now):
        seen["during"] |= held_by_this_process(folder) - before

    runs = [facecaffe.train(recipe.solver, callback=look)]
    try:
        facecaffe.train(recipe.solver, callback=lambda now: 1 / (now.step - 2))
    except ZeroDivisionError:  # Here its traceback still holds the run's frames.
        seen["after an error"] = held_by_this_process(folder) - before
    thread = threading.Thread(target=lambda: runs.append(facecaffe.train(recipe.solver)))
    thread.start()
    thread.join()

    model = {"model": recipe.deploy, "weights": runs[-1].weights}
    scores = facecaffe.lfw_eval(folder / "pairs.txt", images=folder / "test", **model)
    seen["accuracy"] = scores.accuracy
    seen["losses"] = [run.losses for run in runs]
    seen["at the end"] = held_by_this_process(folder) - before
    return seen
