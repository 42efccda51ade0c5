"""Progress on standard error: a bar on a terminal, and plain lines elsewhere.

Raising the level of the "rsajax" logger above INFO silences it.
"""

import contextlib
import datetime
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console

type Advance = Callable[[float, str], None]  # takes the work just done, and a note on how it goes

_SECONDS_BETWEEN_LINES = 20


@contextlib.contextmanager
def stage(title: str, total: float) -> Iterator[Advance]:
    # A notebook gets plain lines too: rich's bar needs ipywidgets there.
    live = sys.stderr.isatty()
    plain = {"markup": False, "highlight": False, "soft_wrap": True, "force_jupyter": False}
    console = Console(stderr=True, force_terminal=live, **plain)  # type: ignore[arg-type]
    console.quiet = logging.getLogger("rsajax").level > logging.INFO or not total
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    bar = progress.Progress(
        *columns, console=console, transient=True, disable=not live, speed_estimate_period=300
    )
    task = bar.add_task(title, total=total, note="")
    started = printed = time.monotonic()
    lock = threading.Lock()

    def advance(amount: float, note: str) -> None:
        nonlocal printed
        with lock:
            bar.update(task, advance=amount, note=note)
            now, share = time.monotonic(), bar.tasks[0].completed / total
            if not live and now - printed > _SECONDS_BETWEEN_LINES and 0 < share < 1:
                left = _clock((now - started) * (1 - share) / share)
                console.print(f"{title}: {share:.0%}, {left} left. {note}".rstrip())
                printed = now

    with bar if live else contextlib.nullcontext():
        yield advance
    console.print(f"{title}: done in {_clock(time.monotonic() - started)}.")


@contextlib.contextmanager
def timed(name: str) -> Iterator[None]:
    """Logs a piece of work's seconds to "rsajax.timing", which is silent unless set to DEBUG."""
    started = time.perf_counter()
    yield
    logging.getLogger("rsajax.timing").debug(
        "timing: %s: %.4f", name, time.perf_counter() - started
    )


def _clock(seconds: float) -> datetime.timedelta:
    return datetime.timedelta(seconds=round(seconds))
