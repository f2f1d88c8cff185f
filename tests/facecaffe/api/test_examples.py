"""Each function's example runs on both Caffes, prints nothing, and leaves the process as it was."""

import shutil

import pytest

from facecaffe import catalog
from tests.support.caffes import CHECKOUT


@pytest.mark.parametrize("command", catalog.MODULE_OF_COMMAND)
def test_the_example(any_caffe, examples_folder, command, tmp_path):
    folder = shutil.copytree(examples_folder, tmp_path / "work")
    done = any_caffe.run("python", CHECKOUT / "tests/support/examples.py", command, cwd=folder)
    assert done.stdout + done.stderr == ""
