"""The same jobs through the Python functions and through the commands, each as a whole process."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import ENGINE, Finished, mobilefacenet, real_data, run, tool
from benchmarks.speed.race import Contender, Race

_KEEP_MEMORY = "import caffe; caffe.reuse_freed_memory(); "


def _script(statement: str) -> Contender:
    """The statement finds a fresh name to write to in `out`."""

    def contender(out: Path) -> Finished:
        return run(ENGINE, "python", "-c", f"import facecaffe; out = {str(out)!r}; {statement}")

    return contender


def _building(race: Race) -> None:
    faces = real_data() / "lfw/aligned"
    function = _script(f"facecaffe.build_lmdb({str(faces)!r}, out)")
    command = {"command": lambda out: tool("build_lmdb", faces, out)}
    race.run("build_lmdb, all of LFW", {"function": function}, command)


def _extraction(race: Race) -> None:
    faces = race.lfw_faces(1000)
    model = mobilefacenet()
    files = {"model": str(model.deploy), "weights": str(model.weights), "images": str(faces)}
    call = f"facecaffe.extract_features(**{files!r}, out=out)"
    race.run(
        "extract_features, MobileFaceNet, 1,000 files",
        {"function": _script(call), "function, keeping memory": _script(_KEEP_MEMORY + call)},
        {"command": lambda out: tool("extract_features", *model.flags, images=faces, out=out)},
    )


def _training(race: Race) -> None:
    data = race.folder / "db"
    tool("build_lmdb", race.lfw_faces(1000), data)
    folder = race.folder / "run"
    tool(
        "make_prototxt", "center", data=data, out=folder, net="small", max_iter=100, batch_size=128
    )
    solver = folder / "solver.prototxt"
    call = f"facecaffe.train({str(solver)!r})"
    race.run(
        "train, the small net, 100 steps",
        {"function": _script(call), "function, keeping memory": _script(_KEEP_MEMORY + call)},
        {"command": lambda _: tool("train", solver=solver)},
    )


def measure(race: Race) -> None:
    _building(race)
    _extraction(race)
    _training(race)
