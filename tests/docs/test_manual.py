"""The README's commands, the docs' links and flags, and the tools under stock Caffe's Python."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from data_prep.synthetic import write_faces
from tests.support.caffes import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FLAG = re.compile(r"--[\w-]+")
TOOLS = sorted(path.stem for path in CHECKOUT.glob("tools/[!_]*.py"))
MAKE, WORKFLOW, REAL = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.S)


def shell(engine, script, folder):
    (folder / "tools").symlink_to(CHECKOUT / "tools")
    (folder / ".venv").symlink_to(engine.bin.parent)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=engine.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return float(re.search(r"(\d+\.\d\d) +(± )?\d+\.\d\d", done.stdout)[1])


def test_the_make_commands_exist():
    done = subprocess.run(
        ["bash", "-ec", MAKE.replace("make ", "make -n ")],
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert "facecaffe demo" in done.stdout
    assert "pytest" in done.stdout


def test_the_classic_workflow(engine, faces, tmp_path):
    (tmp_path / "FACES").symlink_to(faces)
    write_faces(tmp_path / "LFW", people=10, images_each=5, seed=1)
    engine.tool("make_pairs", tmp_path / "LFW", tmp_path / "pairs.txt")
    assert shell(engine, WORKFLOW.replace("4000", "12"), tmp_path) > 55


def test_real_lfw(engine, real_data, tmp_path):
    """Nothing is fetched: the models are copied, and some of the first fold stands in for LFW."""
    for name in "mtcnn", "mobilefacenet":  # download.py leaves files alone whose checksum is right.
        shutil.copytree(
            real_data / "models" / name, tmp_path / "data" / name, copy_function=shutil.copyfile
        )
    mobile = tmp_path / "data/mobilefacenet"
    mobile.chmod(0o755)
    (mobile / "deploy.prototxt").unlink()
    (mobile / "deploy_as_published.prototxt").rename(mobile / "mobilefacenet_deploy.prototxt")
    lines = (real_data / "lfw/pairs.txt").read_text().splitlines()
    lines = lines[1:21] + lines[301:321]
    for name in {word for line in lines for word in line.split() if not word.isdigit()}:
        shutil.copytree(real_data / "lfw/original_fold1" / name, tmp_path / "data/lfw/lfw" / name)
    (tmp_path / "data/lfw/pairs.txt").write_text("\n".join(lines))
    assert "for name in lfw " in REAL
    assert shell(engine, REAL.replace("for name in lfw ", "for name in "), tmp_path) > 90


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_flags_exist(engine, page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        titles = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
        ]
    for tool, rest in re.findall(r"(?m)^python tools/(\w+)\.py(.*)", text.replace("\\\n", "")):
        usage = engine.tool(tool, "--help").stdout.partition("\n\n")[0]
        assert set(FLAG.findall(rest)) <= set(FLAG.findall(usage)), (tool, rest)


def test_the_python_examples_of_scorers_run():
    (example,) = re.findall(
        r"```python\n(.*?)```", (CHECKOUT / "docs/evaluation.md").read_text(), re.S
    )
    people = np.arange(800) // 4
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 256))[people] + random.normal(size=(800, 256)) / 4
    names = {
        "features": features,
        "people": people,
        "probes": features[1:40:4],
        "gallery": features[:40:4],
    }
    exec(example, names)
    assert names["scores"].argmax(1).tolist() == list(range(10))


def test_every_tool_is_in_the_manual():
    assert (
        sorted(re.findall(r"(?m)^\| \[?`(\w+)`", (CHECKOUT / "docs/tools.md").read_text())) == TOOLS
    )


def test_stock_caffes_python_takes_every_tool_and_module(stock):
    program = """
import contextlib, importlib, pkgutil, sys
for name in "caffe_layers data_prep face_eval face_io facecaffe".split():
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        if "onnx_export" not in module.name:
            importlib.import_module(module.name)
for tool in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        importlib.import_module("facecaffe.cli.main").run_command(tool, ["--help"], tool)
print("torch" in sys.modules)"""
    shown = stock.run("python", "-c", program, *TOOLS).stdout
    assert shown.count("usage:") == len(TOOLS)
    assert shown.endswith("False\n")
