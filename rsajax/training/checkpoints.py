"""Trees of NumPy arrays on disk, through Orbax. They belong to no device, so any can open them."""

import itertools
import zlib
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath

from rsajax.errors import UserError

_A_WEEK = 7 * 24 * 3600
_meetings = itertools.count()


class DamagedCheckpoint(UserError):
    pass


def save(path: epath.Path, tree: Any) -> None:
    """Writes beside `path` and then renames, so that whatever is at `path` is whole."""
    tree = jax.tree.map(np.asarray, tree)
    try:
        _checkpointer().save(path, {"tree": tree, "checksum": _checksum(tree)})
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
        cause = "the disk is full" if "No space left" in str(error) else f"{error!s:.80}"
        raise UserError(
            f"Cannot save {path} ({cause}); make room and run the same command to resume."
        ) from error


def load(path: epath.Path) -> Any:
    try:
        stored = _checkpointer().restore(path)
        if stored["checksum"] != _checksum(stored["tree"]):
            raise ValueError("The checksum does not match.")
    except Exception as error:  # Orbax's errors for missing and garbled files share no other base
        raise DamagedCheckpoint(
            f"{path} is missing or damaged; delete it and run the training command again, "
            "which rebuilds that part alone."
        ) from error
    return stored["tree"]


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


def _checksum(tree: Any) -> int:
    checksum = 0
    for array in jax.tree.leaves(tree):
        checksum = zlib.crc32(np.asarray(array).tobytes(), checksum)
    return checksum


def _checkpointer() -> ocp.Checkpointer:
    """One for this process alone. Orbax's v1 API insists that all processes save together."""
    process = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=process, active_processes={process})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)
