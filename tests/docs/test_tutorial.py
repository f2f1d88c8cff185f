"""The tutorial's commands run in an empty folder, and print what it shows."""

import doctest
import re
import subprocess

import pytest

from tests.support.caffes import CHECKOUT

PAGE = CHECKOUT / "docs/tutorial.md"
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ACCURACY = re.compile(r"concat +none +\S+ +(\S+)")


def steps():
    """Each command, with the output that is shown for it."""
    blocks = re.findall(r"```console\n(.*?)```", PAGE.read_text(), re.DOTALL)
    return STEP.findall("".join(blocks).replace("\\\n", ""))


def is_alike(shown, printed):
    """Whole numbers and words must be equal. Decimals depend on the processor."""
    shown, printed = (re.sub(r"-?\d+\.\d+", "0.0", text) for text in (shown, printed))
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, options)


def test_the_tutorial(engine, tmp_path):
    assert len(steps()) == 9
    everything = ""
    for command, shown in steps():
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=engine.env, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, ""), command
        assert is_alike(shown, done.stdout), f"{command}\n{done.stdout}"
        everything += done.stdout

    promised = float(ACCURACY.search(PAGE.read_text())[1])
    assert float(ACCURACY.search(everything)[1]) == pytest.approx(promised, abs=1.5)
    engine.run("python", CHECKOUT / "tests/support/pages.py", PAGE, cwd=tmp_path)


def test_other_counts_or_words_are_not_alike():
    assert is_alike("db: 840 images, loss 0.35\n", "db: 840 images, loss 1.2\n")
    assert not is_alike("db: 840 images\n", "db: 841 images\n")
    assert not is_alike("db: 840 images\n", "db: 840 images\nand a warning\n")
