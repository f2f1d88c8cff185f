"""The `caffe` command."""

from __future__ import annotations

import gc
import sys
import textwrap
from argparse import SUPPRESS

from caffe import glog, runtime
from caffe.cli import programs
from caffe.cli.gflags import Parser
from caffe.errors import CaffeError

_PROGRAMS = textwrap.fill(
    ", ".join(programs.MODULES), 78, initial_indent="  ", subsequent_indent="  "
)
_COMMANDS = f"""commands:
  train           train a model, resume (-snapshot) or fine-tune (-weights)
  test            average a model's outputs over some batches
  time            time each layer's forward and backward pass
  device_query    describe the GPUs
  make_root       lay out a folder that old scripts can use as $CAFFE_ROOT

Each of these has a -help of its own:
{_PROGRAMS}"""


def _parser() -> Parser:
    parser = Parser("caffe", "COMMAND [flags]", _COMMANDS)
    parser.add_argument("command", choices=["train", "test", "time", "device_query"], help=SUPPRESS)
    flag = parser.flag
    effects = ["stop", "snapshot", "none"]
    flag("solver", "the solver's prototxt")
    flag("model", "the net's prototxt")
    flag("weights", "caffemodels to load, separated by commas")
    flag("snapshot", "the solverstate to resume from")
    flag("gpu", "a GPU's number; to train, also 0,1 or all (default: the CPU)")
    flag("precision", "of convolutions and products", choices=runtime.PRECISIONS, default="float32")
    flag("iterations", "batches to test or time (default: 50)", type=int, default=50)
    flag("phase", "for time (default: TRAIN)", choices=["TRAIN", "TEST", ""], metavar="TRAIN|TEST")
    flag("level", "the net's level, for include rules", type=int, default=0)
    flag("stage", "the net's stages, separated by commas", default="")
    flag("sigint_effect", "what Ctrl-C does (default: stop)", choices=effects, default="stop")
    flag(
        "sighup_effect", "what SIGHUP does (default: snapshot)", choices=effects, default="snapshot"
    )
    return parser


def _run_command(words: list[str]) -> None:
    flags = _parser().start(words or ["-help"])

    # PyTorch is imported only now, since --help can do without it. Collecting garbage among its
    # objects would add a third to its import and its exit.
    gc.disable()
    from caffe.cli import commands

    gc.freeze()
    gc.enable()

    runtime.reuse_freed_memory()
    runtime.set_precision(flags.precision)
    command = getattr(commands, flags.command)
    with commands.memory_explained():
        command(flags)


def main() -> None:
    """Run the command in `sys.argv`. Bad input ends it with one line in the log and status 1."""
    words = sys.argv[1:]
    try:
        if words and words[0] in programs.MODULES:
            programs.run(words[0], words[1:])
        else:
            _run_command(words)
    except CaffeError as error:
        glog.fatal(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
