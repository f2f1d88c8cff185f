"""Every Python example of the manual runs, and gives the output that is shown."""

import shutil

import pytest

from tests.support.caffes import CHECKOUT
from tests.support.pages import BLOCK

# The reference holds the functions' own examples, and the tutorial makes its own files.
TESTED_ELSEWHERE = ("python-reference.md", "tutorial.md")
PAGES = [
    page
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text()) and page.name not in TESTED_ELSEWHERE
]


def run_page(caffe, page, examples_folder, tmp_path):
    folder = shutil.copytree(examples_folder, tmp_path / "work")
    return caffe.run("python", CHECKOUT / "tests/support/pages.py", page, cwd=folder, check=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(engine, page, examples_folder, tmp_path):
    done = run_page(engine, page, examples_folder, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("block", ["pycon\n>>> 1 + 1\n3", "python\nimport no_such", "pycon\n1 + 1"])
def test_a_wrong_example_fails(engine, block, tmp_path):
    (tmp_path / "page.md").write_text(f"```{block}\n```\n")
    script = CHECKOUT / "tests/support/pages.py"
    assert engine.run("python", script, tmp_path / "page.md", check=False).returncode == 1
