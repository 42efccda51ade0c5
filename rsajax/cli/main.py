"""The `rsajax` command, and what all its subcommands do about errors and signals."""

import contextlib
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from rsajax.errors import UserError

COMMANDS = {
    "train": "Train and score a model.",
    "evaluate": "Score a finished run, on its own data or on a file.",
    "sweep": "Search a grid of optimizers and rates.",
    "reproduce": "Reproduce a paper, and write a report.",
    "play": "Play the game against a finished run.",
}
_STATUS_OF_SIGPIPE = 141


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs a subcommand and ends the process."""
    name, *flags = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # its encoding may lack ± or the users' words
    log = logging.getLogger("rsajax")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # gcsfs logs a traceback for each failure that it also raises.
    logging.getLogger("gcsfs").addFilter(lambda record: not record.exc_info)
    try:
        _run(name, flags)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os._exit(_STATUS_OF_SIGPIPE)
    except UserError as error:
        _leave(1, f"Error: {error}")
    except OSError as error:
        _leave(1, f"Error: {error}; mend that and run the same command again.")
    except _Stopped as stop:
        hint = " The same command resumes." if name in ("train", "sweep", "reproduce") else ""
        _leave(128 + stop.args[0], f"Stopped.{hint}")
    sys.exit(0)


def _run(name: str, flags: Sequence[str]) -> None:
    try:
        if name in ("-h", "--help"):
            print("Usage: rsajax COMMAND [--help] [FLAGS]\n")
            print("\n".join(f"  {command:<11}{about}" for command, about in COMMANDS.items()))
        elif name in COMMANDS:
            importlib.import_module(f"rsajax.cli.{name}").main(flags)
        else:
            raise UserError(f"There is no command {name!r}; choose from {', '.join(COMMANDS)}.")
    except SystemExit as ending:  # as after --help
        if ending.code:
            raise
    print(end="", flush=True)  # if left until Python exits, a closed pipe would be reported


class _Stopped(KeyboardInterrupt):
    pass


def _stop(number: int, frame: FrameType | None) -> None:
    raise _Stopped(number)


def _leave(status: int, message: str) -> NoReturn:
    """Exits without waiting for worker threads or other processes. Every write is atomic."""
    with contextlib.suppress(OSError):
        print(end="", flush=True)
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)
    os._exit(status)
