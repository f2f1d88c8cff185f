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
    flag(
        "sighup_effect", "what SIGHUP does (default: snapshot)", choices=effects, default="snapshot"
    )
    flag("log_dir", "also write the log to a file in this folder")
    flag("minloglevel", "1 hides info lines, and 2 warnings too", choices=["0", "1", "2", "3"])
    for name in ("logtostderr", "alsologtostderr", "colorlogtostderr", "stderrthreshold", "v"):
        flag(name, argparse.SUPPRESS)  # The log always goes to stderr, as on stock.
    release = importlib.metadata.version("facecaffe")
    version = f"caffe version {caffe.__version__} (facecaffe {release}, on PyTorch)"
    flag("version", "say which Caffe this is", action="version", version=version)
    parser.add_argument("-h", "-help", "--help", action="help", help="show this text")
    return parser


def _parse(arguments: list[str]) -> argparse.Namespace:
    words = []
    for word in arguments:
        # glog's switches may come without a value, and must then not take the command for one.
        is_bare_switch = word.startswith("-") and word.endswith("logtostderr")
        words.append(f"{word}=1" if is_bare_switch else word)
    return _parser().parse_args(words or ["--help"])


def _start_log(flags: argparse.Namespace) -> None:
    if flags.log_dir:
        os.environ[glog.FOLDER_VARIABLE] = flags.log_dir
    if flags.minloglevel:
        os.environ[glog.LEVEL_VARIABLE] = flags.minloglevel
    try:
        glog.open_log_file()
    except OSError as error:
        sys.exit(f"caffe: cannot write a log file in -log_dir: {error}")


def main() -> None:
    """Run the command in `sys.argv`. Bad input ends it with one line in the log and status 1."""
    flags = _parse(sys.argv[1:])

    # PyTorch is imported only now, since --help can do without it. Collecting garbage among its
    # objects would add a third to its import and its exit.
    gc.disable()
    import torch

    from caffe.cli import commands

    gc.freeze()
    gc.enable()

    _start_log(flags)
    try:
        runtime.reuse_freed_memory()
        runtime.set_precision(flags.precision)
        command = getattr(commands, flags.command)
        command(flags)
    except CaffeError as error:
        glog.fatal(str(error))
        sys.exit(1)
    except torch.OutOfMemoryError:
        glog.fatal("the GPU is out of memory. Lower batch_size, and raise iter_size to make up.")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
