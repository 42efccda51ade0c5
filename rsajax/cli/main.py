"""The `rsajax` command, and what all its subcommands do about errors and signals."""

import contextlib
import gc
import importlib
import io
import logging
import os
import signal
import stat
import sys
from collections.abc import Sequence
from types import FrameType
from typing import TYPE_CHECKING, NoReturn, TextIO

from rsajax.errors import UserError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

COMMANDS = {
    "train": "Train and score a model.",
    "evaluate": "Score a finished run, on its own data or on a file.",
    "sweep": "Search a grid of optimizers and rates.",
    "reproduce": "Reproduce a paper, and write a report.",
    "play": "Play the game, with the package's run or one of yours.",
}


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs a subcommand and ends the process."""
    name, *flags = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    gc.set_threshold(20_000)  # by default, collecting takes a sixth of the start-up
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # its encoding may lack ± or the users' words
    log = logging.getLogger("rsajax")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # gcsfs logs a traceback for each failure that it also raises.
    logging.getLogger("gcsfs").addFilter(lambda record: not record.exc_info)
    try:
        if name in ("-h", "--help"):
            print("Usage: rsajax COMMAND [--help] [FLAGS]\n")
            print("\n".join(f"  {command:<11}{about}" for command, about in COMMANDS.items()))
        elif name in COMMANDS:
            importlib.import_module(f"rsajax.cli.{name}").main(flags)
        else:
            raise UserError(f"There is no command {name!r}; choose from {', '.join(COMMANDS)}.")
    except UserError as error:
        _leave(1, f"Error: {error}")
    except OSError as error:
        _leave(1, f"Error: {error}; mend that and run the same command again.")
    except _Stopped as stop:
        hint = " The same command resumes." if name in ("train", "sweep", "reproduce") else ""
        _leave(128 + stop.args[0], f"Stopped.{hint}")
    sys.exit(0)


class _Pipe(io.FileIO):
    def write(self, content: ReadableBuffer) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return memoryview(content).nbytes


def _forgiving(stream: TextIO) -> TextIO:
    """A reader such as `head` may leave early, and the command still has its files to write."""
    with contextlib.suppress(AttributeError, OSError):  # as where it has no descriptor
        if stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
    return stream


class _Stopped(KeyboardInterrupt):
    pass


def _stop(number: int, frame: FrameType | None) -> None:
    raise _Stopped(number)


def _leave(status: int, message: str) -> NoReturn:
    """Exits without waiting for worker threads or other processes. Every write is atomic."""
    print(message, file=sys.stderr, flush=True)
    os._exit(status)
