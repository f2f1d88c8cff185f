"""The `caffe` command."""

from __future__ import annotations

import argparse
import gc
import importlib.metadata
import os
import sys

import caffe
from caffe import glog, runtime
from caffe.errors import CaffeError

_COMMANDS = """commands:
  train           train a model, resume (-snapshot) or fine-tune (-weights)
  test            average a model's outputs over some batches
  time            time each layer's forward and backward pass
  device_query    describe the GPUs"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="caffe",
        usage="caffe COMMAND [flags]",
        description=_COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument(
        "command", choices=["train", "test", "time", "device_query"], help=argparse.SUPPRESS
    )

    def flag(name: str, help: str, **options: object) -> None:
        parser.add_argument(f"-{name}", f"--{name}", help=help, **options)  # type: ignore[arg-type]

    effects = ["stop", "snapshot", "none"]
    flag("solver", "the solver's prototxt")
    flag("model", "the net's prototxt")
    flag("weights", "caffemodels to load, separated by commas")
    flag("snapshot", "the solverstate to resume from")
    flag("gpu", "a GPU's number; to train, also 0,1 or all (default: the CPU)")
    flag("precision", "of convolutions and products", choices=runtime.PRECISIONS, default="float32")
    flag("iterations", "batches to test or time (default: 50)", type=int, default=50)
    flag("phase", "for time (default: TRAIN)", choices=["TRAIN", "TEST"], default="TRAIN")
    flag("level", "the net's level, for include rules", type=int, default=0)
    flag("stage", "the net's stages, separated by commas", default="")
    flag("sigint_effect", "what Ctrl-C does (default: stop)", choices=effects, default="stop")
    flag("sighup_effect", "(default: snapshot)", choices=effects, default="snapshot")
    flag("log_dir", "also write the log to a file in this folder")
    flag("minloglevel", "1 hides info lines, and 2 warnings too", choices=["0", "1", "2", "3"])
    for name in ("logtostderr", "alsologtostderr", "colorlogtostderr", "stderrthreshold", "v"):
        flag(name, argparse.SUPPRESS)  # The log always goes to stderr, as on stock.
    release = importlib.metadata.version("facecaffe")
    version = f"caffe version {caffe.__version__} (facecaffe {release}, on PyTorch)"
    flag("version", "say which Caffe this is", action="version", version=version)
    parser.add_argument("-h", "-help", "--help", action="help", help="show this text")
    return parser


def main() -> None:
    # A flag without a value must not take the command for one.
    words = [
        f"{word}=1" if word.lstrip("-").endswith("logtostderr") and word[0] == "-" else word
        for word in sys.argv[1:]
    ]
    flags = _parser().parse_args(words or ["--help"])
    gc.disable()  # Collecting among PyTorch's objects would add a third to its import and its exit.
    import torch  # Only now, since --help can do without it.

    from caffe.cli import commands

    gc.freeze()
    gc.enable()
    for name in ("log_dir", "minloglevel"):
        if getattr(flags, name):
            os.environ[f"GLOG_{name}"] = getattr(flags, name)
    try:
        glog.open_log_file()
    except OSError as error:
        sys.exit(f"caffe: cannot write a log file in -log_dir: {error}")
    try:
        runtime.reuse_freed_memory()
        runtime.set_precision(flags.precision)
        getattr(commands, flags.command)(flags)
    except CaffeError as error:
        glog.fatal(str(error))
        sys.exit(1)
    except torch.OutOfMemoryError:
        glog.fatal("the GPU is out of memory. Lower batch_size, and raise iter_size to make up.")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
