"""The README's commands, the docs' links and flags, and the tools under stock Caffe's Python."""

import re
import shutil
import subprocess

import pytest

from data_prep.synthetic import write_faces
from facecaffe import catalog
from facecaffe.calling.declaration import declaration_of
from facecaffe.cli.flags import parser_for
from tests.support.caffes import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FLAG = re.compile(r"--[\w-]+")
TOOLS = sorted(path.stem for path in CHECKOUT.glob("tools/[!_]*.py"))
MAKE, PHOTOS, WORKFLOW, REAL = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.S)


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
    """Nothing is fetched: the models are there, and some of the first fold stands in for LFW."""
    lines = (real_data / "lfw/pairs.txt").read_text().splitlines()
    lines = lines[1:21] + lines[301:321]
    for name in {word for line in lines for word in line.split() if not word.isdigit()}:
        shutil.copytree(real_data / "lfw/original_fold1" / name, tmp_path / "data/lfw/lfw" / name)
    (tmp_path / "data/lfw/pairs.txt").write_text("\n".join(lines))
    script = re.sub(r"(?m)^python tools/download.py .*", "", REAL)
    assert shell(engine, script, tmp_path) > 90


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in anchors, (target, anchor)


def flags_of(command):
    parser = parser_for(declaration_of(catalog.function_of(command)), command)
    return set(FLAG.findall(parser.format_usage())) | {"--help"}


def test_each_command_line_of_the_manual_has_only_that_commands_flags():
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    lines = re.findall(r"(?m)^(?:\$ )?(?:python tools/|facecaffe )(\w+)(?:\.py)?( [^#\n]*)", text)
    lines = [(name, rest) for name, rest in lines if name in TOOLS]
    assert len(lines) > 100
    for name, rest in lines:
        assert set(FLAG.findall(rest)) <= flags_of(name), (name, rest)


def test_each_flag_in_the_manuals_prose_exists():
    known = set().union(*map(flags_of, TOOLS))
    about_other_programs = ("accuracy", "performance", "installation", "contributing", "engine")
    for page in PAGES:
        if page.stem not in about_other_programs:
            named = set(re.findall(r"`(--[a-z][\w-]*)", page.read_text()))
            assert named <= known, page.name


def test_stock_caffes_python_takes_every_tool_and_module(stock):
    program = """
import contextlib, importlib, pkgutil, re, sys
for name in "caffe_layers data_prep face_eval face_io facecaffe".split():
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        needs_onnx = re.search("onnx_export|quantising|winograd|deploying|compiling", module.name)
        if not needs_onnx:
            importlib.import_module(module.name)
for tool in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        importlib.import_module("facecaffe.cli.main").run_command(tool, ["--help"], tool)
print("torch" in sys.modules)"""
    shown = stock.run("python", "-c", program, *TOOLS).stdout
    assert shown.count("usage:") == len(TOOLS)
    assert shown.endswith("False\n")
