"""What every tool's command line shares: argument types, and errors without a traceback."""

from __future__ import annotations

import argparse
import atexit
import functools
import gc
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterable

from face_io import inputs
from face_io.errors import InputError, Stopped


def _stop(signal_number: int, _frame: object) -> None:
    raise Stopped(signal_number)


def _signal_again(unraisable: Any) -> None:
    """Python drops an exception that is raised within a finaliser, and so would drop a stop."""
    error = unraisable.exc_value
    if isinstance(error, KeyboardInterrupt):
        number = error.signal_number if isinstance(error, Stopped) else signal.SIGINT
        threading.Timer(0.01, os.kill, [os.getpid(), number]).start()
    else:
        sys.__unraisablehook__(unraisable)


def command(main: Callable[[], None]) -> Callable[[], None]:
    """Decorate a tool's `main`, so that a user's mistake gives one message and exit status 1."""

    @functools.wraps(main)
    def run() -> None:
        os.environ.setdefault("GLOG_minloglevel", "2")  # Caffe's log of every layer it sets up.
        os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # face_io/h5.py looks for itself.
        # Collecting among PyTorch's objects would add a third to its import and its exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        # File names need not be UTF-8, nor the terminal able to show them.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, _stop)
        sys.unraisablehook = _signal_again
        name = os.path.basename(sys.argv[0])
        try:
            with inputs.tracking():
                main()
        except (InputError, OSError) as error:
            sys.exit(f"{name}: error: {error}")
        except UnicodeEncodeError as error:
            sys.exit(
                f"{name}: error: {error.object!a} cannot be written as {error.encoding}, which a "
                "prototxt or this locale needs. Rename that file or folder."
            )
        except Stopped as stop:
            with suppress(OSError):  # After SIGHUP, the terminal is gone.
                cause = signal.Signals(stop.signal_number).name
                print(f"{name}: stopped by {cause}", file=sys.stderr)
            sys.exit(128 + stop.signal_number)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)

    return run


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)


def output(text: str) -> Path:
    """The type of an argument that names an output. Every argument of type Path is an input."""
    return Path(text)


class _Parser(argparse.ArgumentParser):
    def parse_args(self, *arguments: Any, **options: Any) -> Any:
        flags = super().parse_args(*arguments, **options)
        outputs = self._paths(flags, output)
        places = [os.path.realpath(path) for path in outputs]
        for path, place in zip(outputs, places):
            if places.count(place) > 1:
                raise InputError(f"each output needs a name of its own, not {path} twice")
        for path in self._paths(flags, Path):
            inputs.note_input(path)
        for path in outputs:
            if path.is_file():
                inputs.note_output(Path(os.path.realpath(path)))
        return flags

    def _paths(self, flags: argparse.Namespace, kind: object) -> list[Path]:
        paths = []
        for action in self._actions:
            if action.type is kind and (value := getattr(flags, action.dest)):
                paths += value if isinstance(value, list) else [value]
        return paths


def new_parser(description: str | None) -> argparse.ArgumentParser:
    return _Parser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace existing output")


def add_result_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=output, metavar="OUT", help="also write the results as JSON")
    parser.add_argument("--csv", type=output, metavar="OUT", help="also write them as CSV")
    add_force(parser)


def add_allow_overlap(parser: argparse.ArgumentParser) -> None:
    help_text = "go on though images or people that should be unseen are trained on"
    parser.add_argument("--allow-overlap", action="store_true", help=help_text)


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole_number, default=0, help="of all that is random (0)")


def add_gpu(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--gpu", type=whole_number, metavar="ID", help="default: the CPU")


def add_sharing(parser: argparse.ArgumentParser, default_workers: str) -> None:
    def shard(text: str) -> tuple[int, int]:
        match = re.fullmatch(r"([1-9]\d*)/(\d+)", text)
        if not match or int(match[1]) > int(match[2]):
            raise argparse.ArgumentTypeError(f"{text!r} is not like 2/8, the second of eight")
        return int(match[1]), int(match[2])

    add = parser.add_argument
    add("--workers", type=positive_int, metavar="N", help=f"processes (default: {default_workers})")
    add("--shard", type=shard, metavar="I/N", help="do one part of N; merge_shards joins them")


def add_precision(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--precision", choices=["float32", "bf16"], default="float32", help="bf16: engine only"
    )


def add_input_shape(parser: argparse.ArgumentParser) -> None:
    def shape(text: str) -> tuple[int, ...]:
        if not re.fullmatch(r"([13]x)?[1-9]\d*x[1-9]\d*", text):
            raise argparse.ArgumentTypeError(f"{text!r} is not like 112x96, or 1x112x96 for grey")
        return (3, *map(int, text.split("x")))[-3:]

    help_text = "the images' size, for when the data is not at hand (1xHxW for grey)"
    parser.add_argument("--input", type=shape, metavar="HxW", help=help_text)


def image_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not HEIGHTxWIDTH, such as 112x96")
    return int(match[1]), int(match[2])


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def positive_float(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return float(text)


def numbers(text: str) -> tuple[float, ...]:
    if not re.fullmatch(r"(,[-+]?\d*\.?\d+)+", f",{text}".replace(" ", "")):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 127.5 or 104,117,123")
    return tuple(map(float, text.split(",")))


def weight(text: str) -> float:
    return positive_float(text) if float(text) else 0


def fraction(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and 1")
    return float(text)


def count_range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)(?:-(\d+))?", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number or a range, such as 80-160")
    return int(match[1]), int(match[2] or match[1])
