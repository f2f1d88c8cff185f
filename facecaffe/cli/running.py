"""Calls a command's function, prints its result, and turns an error into one message."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from face_io import calls
from face_io.errors import ArgumentError, Error, Stopped
from facecaffe import catalog
from facecaffe.cli.process import take_over_process


def run(name: str, arguments: dict[str, Any], parser: argparse.ArgumentParser) -> None:
    """Run the command to its end. `parser` reports arguments that do not go together."""
    take_over_process()
    try:
        with calls.entered(in_python=False, shows_progress=True):
            result = catalog.function_of(name)(**arguments)
            text = importlib.import_module(f"facecaffe.cli.text.{catalog.MODULE_OF_COMMAND[name]}")
            getattr(text, name)(result)
            sys.stdout.flush()
    except BrokenPipeError:  # A reader such as `head` has seen enough, and the work is done.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Exiting flushes again.
    except ArgumentError as error:
        parser.error(str(error))
    except (Error, OSError) as error:
        sys.exit(f"{parser.prog}: error: {error}")
    except Stopped as stop:
        with suppress(OSError):  # After SIGHUP, the terminal is gone.
            cause = signal.Signals(stop.signal_number).name
            print(f"{parser.prog}: stopped by {cause}", file=sys.stderr)
        sys.exit(128 + stop.signal_number)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
