"""Many pieces of work, each of which leaves its result in the workdir."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

import jax

from rsajax import machine
from rsajax.training import checkpoints, devices, progress

_MOST_THREADS = 16


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """`work()` on all devices of all processes or, given items, `work(item)` on any one device."""

    title: str
    work: Callable[..., object]
    items: Sequence[Any] | None = None
    after: Sequence[Step] = ()


def run(steps: Sequence[Step], *, overlap: bool) -> None:
    """Takes the steps in order. Each must stand later than those it comes `after`.

    With `overlap`, threads compile and prepare some pieces while the devices run others. Several
    processes must meet in a fixed order, so they never overlap.
    """
    if overlap and jax.process_count() == 1:
        _overlap(steps)
        return
    for step in steps:
        if step.items is None:
            logging.getLogger("rsajax").info("%s", step.title)
            step.work()
        else:
            _share(step)


def _pieces(step: Step) -> list[tuple[str, Callable[[], object]]]:
    if step.items is None:
        return [(step.title, step.work)]
    return [(f"{step.title}, {item}", functools.partial(step.work, item)) for item in step.items]


def _do(title: str, work: Callable[[], object], after: Sequence[futures.Future] = ()) -> str:
    for earlier in after:
        earlier.result()
    with progress.timed(title):
        work()
    return title


def _share(step: Step) -> None:
    pieces = devices.own_share(_pieces(step))
    with progress.stage(step.title, len(pieces)) as advance:
        devices.map_over_devices(lambda piece: advance(1, _do(*piece)), pieces)
    checkpoints.await_other_processes()


def _overlap(steps: Sequence[Step]) -> None:
    log = logging.getLogger("rsajax")
    pool, level = futures.ThreadPoolExecutor(min(_MOST_THREADS, machine.cores())), log.level
    started: dict[Step, list[futures.Future]] = {}
    with progress.stage("Working", sum(len(_pieces(step)) for step in steps)) as advance:
        log.setLevel(max(level, logging.WARNING))  # the pieces' own bars would garble each other
        try:
            for step in steps:
                after = [future for earlier in step.after for future in started[earlier]]
                started[step] = [pool.submit(_do, *piece, after) for piece in _pieces(step)]
            for future in futures.as_completed(f for each in started.values() for f in each):
                advance(1, f"Last done: {future.result()}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            log.setLevel(level)
