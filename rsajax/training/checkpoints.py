"""Nested dicts of arrays on disk, through Orbax. They belong to no device, so any can open them."""

import dataclasses
import itertools
import threading
from typing import Any

import jax
import orbax.checkpoint as ocp
from etils import epath
from flax import traverse_util

from rsajax.data import archive
from rsajax.errors import UserError

_A_WEEK = 7 * 24 * 3600
_meetings = itertools.count()
_one_save_at_a_time = threading.Lock()  # Orbax keeps the save in progress in a global


class DamagedCheckpoint(UserError):
    pass


class _Handler(ocp.CheckpointHandler):
    """Orbax's own handlers write a host's arrays only from process 0, and every process saves."""

    def save(self, directory: epath.Path, args: "_Save") -> None:  # type: ignore[override]
        flat = traverse_util.flatten_dict(args.tree, sep="/")
        (directory / "arrays.npz").write_bytes(archive.pack(flat))

    def restore(self, directory: epath.Path, args: "_Restore") -> Any:  # type: ignore[override]
        flat = archive.unpack((directory / "arrays.npz").read_bytes())
        return traverse_util.unflatten_dict(flat, sep="/")


@ocp.args.register_with_handler(_Handler, for_save=True)
@dataclasses.dataclass
class _Save(ocp.args.CheckpointArgs):
    tree: dict[str, Any]


@ocp.args.register_with_handler(_Handler, for_restore=True)
class _Restore(ocp.args.CheckpointArgs):
    pass


def save(path: epath.Path, tree: dict[str, Any]) -> None:
    """Writes beside `path` and then renames, so that whatever is at `path` is whole."""
    try:
        with _one_save_at_a_time:
            _checkpointer().save(path, args=_Save(tree))
    except OSError as error:
        raise UserError(
            f"Cannot save {path} ({error.strerror}); mend that and run the same command to resume."
        ) from error


def load(path: epath.Path) -> dict[str, Any]:
    try:
        return _checkpointer().restore(path, args=_Restore())
    except (OSError, ValueError) as error:
        raise DamagedCheckpoint(
            f"{path} is missing or damaged; delete it and run the training command again, "
            "which rebuilds that part alone."
        ) from error


def await_other_processes() -> None:
    """Returns once every process of the job has come here, and so has saved its share."""
    if jax.process_count() == 1:
        return
    barrier = ocp.multihost.get_barrier_sync_fn()
    try:
        barrier(key=f"rsajax_{next(_meetings)}", timeout_ms=1000 * _A_WEEK)
    except (RuntimeError, TimeoutError) as error:
        raise UserError(
            "Another process of this job has stopped; start them all again to resume."
        ) from error


def _checkpointer() -> ocp.Checkpointer:
    """One for this process alone. Orbax's v1 API insists that all processes save together."""
    process = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=process, active_processes={process})
    return ocp.Checkpointer(_Handler(), multiprocessing_options=alone)
