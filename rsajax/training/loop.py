"""The training loop: any task, any number of members, resumable."""

import collections
import dataclasses
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from typing import Any, NamedTuple

import jax
import numpy as np
from etils import epath

from rsajax.compiling import in_float32
from rsajax.config import Training
from rsajax.storage import files
from rsajax.training import checkpoints, devices, progress, steps
from rsajax.training.steps import Curves, Member, Params, State, Task

SECONDS_BETWEEN_SAVES = 30.0
_SHARE_SAVING = 0.04  # of the time, at most: slow storage gets fewer saves
_SECONDS_A_CALL = 4.0  # a compiled call cannot be interrupted, so a long epoch takes several

type Members = Mapping[epath.Path, tuple[Training, int]]  # a folder to its settings and seed
type Watcher = Callable[[epath.Path, int, Curves], None]  # a folder, an epoch from 1, its figures


class Trained(NamedTuple):
    params: Params  # of the best epoch on dev
    best_epoch: int  # from 0, or -1 if no epoch ended with finite figures
    curves: Curves

    @property
    def diverged(self) -> bool:
        return not np.isfinite(self.curves.dev_loss).all()


class _Stride(NamedTuple):
    steps: int
    epochs_done: int
    figures: dict[epath.Path, Curves]  # of each member, if the steps ended an epoch


def is_trained(folder: epath.Path) -> bool:
    return checkpoints.exists(folder / "weights")


def load(folder: epath.Path) -> Trained:
    stored = checkpoints.load(folder / "weights")
    return Trained(stored["params"], int(stored["best_epoch"]), Curves(**stored["curves"]))


@in_float32
def fit(task: Task, members: Members, *, title: str, watch: Watcher | None = None) -> None:
    """Trains the members into their folders, from wherever each got to.

    The members' settings may differ only in the numbers that a `Member` holds.
    """
    resumable = collections.defaultdict(list)
    for folder in members:
        if not is_trained(folder):
            step, saved = _latest(folder)
            resumable[step].append((folder, saved))
    if not resumable:
        return
    settings = [training for training, _ in members.values()]
    # The program needs dropout and averaging if any member does.
    training = settings[0].replace(
        dropout=max(s.dropout for s in settings), averaging=max(s.averaging for s in settings)
    )
    trainer = _Trainer(task, training, devices.Wave.fitting(len(members)), members, title)
    waves = [
        (step, group[start : start + trainer.wave.size])
        for step, group in sorted(resumable.items(), reverse=True)
        for start in range(0, len(group), trainer.wave.size)
    ]
    with progress.stage(title, sum(trainer.total - step for step, _ in waves)) as advance:
        runs, note = (trainer.run(step, group) for step, group in waves), ""
        for taken, epoch, figures in devices.interleave(runs, trainer.wave.at_once):
            if figures:
                loss = np.median([each.dev_loss for each in figures.values()])
                note = f"Epoch {epoch}, dev loss {loss:.3f}"
            for folder, own in figures.items():
                if watch:
                    watch(folder, epoch, own)
            advance(taken, note)


@dataclasses.dataclass
class _Trainer:
    task: Task
    training: Training
    wave: devices.Wave
    members: Members
    title: str
    steps_a_call: int = 16

    def __post_init__(self) -> None:
        self.task = self.wave.share(self.task)
        self.total = self.training.epochs * self.task.steps
        compile, index = self.wave.compile, np.int32(0)
        new = self.wave.stack([Member.of(self.training, seed=0)])
        start = compile(lambda task, new: steps.start(self.training, task, new))
        train = compile(lambda args, state: steps.train(self.training, *args, state=state))
        check = compile(lambda args, state: steps.check(*args, state=state))
        state = start.eval_shape(self.task, new)
        calls = (
            (train, (self.task, index, index), state),
            (start, self.task, new),
            (check, (self.task, index), state),
        )
        with futures.ThreadPoolExecutor() as pool:
            programs = [pool.submit(call.lower(*args).compile) for call, *args in calls]
        self.train, self.start, self.check = (program.result() for program in programs)

    def run(self, step: int, group: Sequence[tuple]) -> Iterator[_Stride]:
        folders, saved = zip(*group, strict=True)
        state = self.start(
            self.task, self.wave.stack([Member.of(*self.members[f]) for f in folders])
        )
        if step:
            structure, paths = jax.tree.structure(state), list(_by_path(state))
            state = self.wave.stack(
                [jax.tree.unflatten(structure, map(one.get, paths)) for one in saved]
            )
        next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
        while step < self.total:
            epoch = step // self.task.steps
            stop = min(step + self.steps_a_call, (epoch + 1) * self.task.steps)
            state, figures = self._take_steps(step, stop, state), {}
            if stop % self.task.steps == 0:
                with progress.timed(f"{self.title} check"):
                    state = jax.block_until_ready(self.check((self.task, np.int32(epoch)), state))
                rows = np.asarray(jax.device_get(state.curves))[..., epoch].T.tolist()
                figures = {folder: Curves(*row) for folder, row in zip(folders, rows, strict=False)}
            yield _Stride(stop - step, stop // self.task.steps, figures)
            step = stop
            if step < self.total and (started := time.monotonic()) >= next_save:
                _save(folders, f"step_{step}", _by_path(state))
                taken = time.monotonic() - started
                next_save = started + max(SECONDS_BETWEEN_SAVES, taken / _SHARE_SAVING)
        kept = {"params": state.best, "best_epoch": state.best_epoch}
        _save(folders, "weights", kept | {"curves": state.curves._asdict()})

    def _take_steps(self, first: int, stop: int, state: State) -> State:
        started = time.monotonic()
        whole = stop - first == self.task.steps
        with progress.timed(f"{self.title} {'epoch' if whole else 'steps'}"):
            state = self.train((self.task, np.int32(first), np.int32(stop)), state)
            jax.block_until_ready(state)
        pace = (stop - first) / (time.monotonic() - started)
        self.steps_a_call = max(1, int(pace * _SECONDS_A_CALL))
        return state


def _by_path(state: State) -> dict[str, jax.Array]:
    return {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(state)}


def _save(folders: Sequence[epath.Path], name: str, stacked: Any) -> None:
    """Saves each member apart, so that it can resume beside any others on any devices."""
    stacked = jax.device_get(stacked)

    def save(index: int, folder: epath.Path) -> None:
        checkpoints.save(folder / name, jax.tree.map(lambda array: array[index], stacked))
        for earlier in saves_in_progress(folder).values():
            if earlier.name != name:
                files.remove(earlier)

    with futures.ThreadPoolExecutor(32) as pool:  # a bucket's requests mostly wait
        list(pool.map(save, range(len(folders)), folders))


def saves_in_progress(folder: epath.Path) -> dict[int, epath.Path]:
    """By step, latest first."""
    names = (path.name.partition("step_") for path in files.entries(folder))
    found = sorted((int(step) for other, _, step in names if step.isdigit() and not other))
    return {step: folder / f"step_{step}" for step in reversed(found)}


def _latest(folder: epath.Path) -> tuple[int, dict[str, np.ndarray] | None]:
    """The step and the state of the last sound checkpoint, or 0 and None."""
    for step, path in saves_in_progress(folder).items():
        try:
            return step, checkpoints.load(path)
        except checkpoints.DamagedCheckpoint:
            logging.getLogger("rsajax").warning("%s is damaged, so its work is done again.", path)
            files.remove(path)
    return 0, None
