"""Runs a public function's example in the current folder, and holds the function to its promises.

usage: examples.py COMMAND. It prints nothing if all is well.
"""

import doctest
import gc
import logging
import os
import random
import signal
import sys

import numpy as np

import facecaffe


def process_settings():
    # These libraries set variables of their own as they load, which is none of our doing.
    import cv2
    import matplotlib
    import sklearn  # noqa: F401
    import threadpoolctl

    import caffe

    settings = {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "path": list(sys.path),
        "signals": [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)],
        "hooks": (sys.excepthook, sys.unraisablehook),
        "collection": gc.get_threshold(),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "numpy": (np.geterr(), np.get_printoptions()),
        "opencv": cv2.getNumThreads(),
        "threads": max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()),
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
    }
    if hasattr(caffe, "CaffeError"):
        import torch

        settings["precision"] = caffe.runtime.precision_in_use()
        settings["torch"] = (torch.get_num_threads(), torch.is_grad_enabled())
        settings["torch random"] = torch.get_rng_state().tolist()
    return settings


def main(command):
    function = getattr(facecaffe, command)
    names = {"facecaffe": facecaffe}
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, command, None, 0)
    assert any(f"facecaffe.{command}(" in step.source for step in example.examples)

    process_settings()
    before = process_settings()
    doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False)
    after = process_settings()
    changed = [name for name in before if before[name] != after[name]]
    assert not changed, f"changed: {changed}"

    from face_io.results import Result

    for result in example.globs.values():
        if isinstance(result, Result):
            assert repr(result).startswith(type(result).__name__)
            assert len(repr(result)) < 2000
            assert "<table>" in result._repr_html_()
            assert all(isinstance(row, dict) for row in result.rows())


if __name__ == "__main__":
    main(sys.argv[1])
